"""Parts as JSON data and back. A part is found by its registered name, so no code is stored."""

from dataclasses import fields
from typing import Any

import numpy as np

from fisplug.interfaces.component import Component
from fisplug.presets import Choice, Phase, Preset
from fisplug.registry import Registry
from fisplug.written.system import RuleSystem
from fisplug.written.vocabulary import FuzzySet, Linear, Rule

RECORDS = {c.__name__: c for c in (Preset, Phase, Choice, RuleSystem, Rule, Linear, FuzzySet)}


def to_config(value: Any, known: Registry) -> Any:
    """A part, or one of its hyperparameters, as data that `json` can write."""
    if isinstance(value, Component):
        name, package = _registration(value, known)
        params = {key: to_config(field, known) for key, field in value.hyperparameters().items()}
        return {"kind": value.kind, "name": name, "package": package, "params": params}
    if type(value) in RECORDS.values():
        own = {entry.name: getattr(value, entry.name) for entry in fields(value)}
        return {
            "record": type(value).__name__,
            "fields": {k: to_config(v, known) for k, v in own.items()},
        }
    if isinstance(value, np.generic):
        return to_config(value.item(), known)
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, tuple):
        return [to_config(item, known) for item in value]
    if isinstance(value, list):
        return {"list": to_config(tuple(value), known)}
    if isinstance(value, dict):
        return {"dict": to_config(tuple(value.items()), known)}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufU":
        return {
            "array": value.tolist(),
            "dtype": value.dtype.str if value.dtype.kind != "U" else "U",
        }
    raise UnstorableError(
        f"{value!r} cannot be stored. A part's fields may hold numbers, text, other parts, and "
        "tuples, lists, dicts and arrays of those."
    )


def from_config(config: Any, known: Registry) -> Any:
    match config:
        case {"kind": kind, "name": name, "package": package, "params": params}:
            if name not in known.entries[kind]:
                raise MissingPluginError(kind, name, package, known)
            own = {key: from_config(field, known) for key, field in params.items()}
            return type(known.find(kind, name))(**own).checked()
        case {"record": name, "fields": own}:
            return RECORDS[name](**{key: from_config(field, known) for key, field in own.items()})
        case list():
            return tuple(from_config(item, known) for item in config)
        case {"list": items}:
            return list(from_config(items, known))
        case {"dict": pairs}:
            return dict(from_config(pairs, known))
        case {"array": cells, "dtype": dtype}:
            if dtype != "U" and np.dtype(dtype).kind not in "biuf":
                raise ValueError(f"An array of {dtype} is not allowed.")
            return np.array(cells, dtype)
    return config


class UnstorableError(ValueError):
    pass


class MissingPluginError(ValueError):
    def __init__(self, kind: str, name: str, package: str, known: Registry) -> None:
        fix = f"Install the plugin package {package}."
        if package.startswith("("):
            fix = f"Define it and call fisplug.register({name!r}, ...) first."
        super().__init__(" ".join([f"The {kind} {name!r} is not installed.", fix, *known.faults]))


def _registration(part: Component, known: Registry) -> tuple[str, str]:
    for name, entry in known.entries[part.kind].items():
        if type(entry.value) is type(part):
            return name, entry.package
    raise ValueError(
        f"The {part.kind} {part} is not registered, so it could not be found again. Call "
        f"fisplug.register({type(part).__name__.lower()!r}, {part!r}) first, here and wherever "
        "the model is loaded."
    )
