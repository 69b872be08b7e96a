"""Parts as JSON data and back. A part is found by its registered name, so no code is stored."""

from typing import Any

import numpy as np

from fisplug.interfaces.component import Component
from fisplug.registry import Registry


def to_config(value: Any, known: Registry) -> Any:
    """A part, or one of its hyperparameters, as data that `json` can write."""
    if isinstance(value, Component):
        name, package = _registration(value, known)
        params = {key: to_config(field, known) for key, field in value.hyperparameters().items()}
        return {"kind": value.kind, "name": name, "package": package, "params": params}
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
    raise ValueError(
        f"{value!r} cannot be stored. A part's fields may hold numbers, text, other parts, and "
        "tuples, lists, dicts and arrays of those."
    )


def from_config(config: Any, known: Registry) -> Any:
    match config:
        case {"kind": kind, "name": name, "package": package, "params": params}:
            if name not in known.entries[kind]:
                raise MissingPluginError(kind, name, package, known)
            fields = {key: from_config(field, known) for key, field in params.items()}
            return type(known.find(kind, name))(**fields).checked()
        case list():
            return tuple(from_config(item, known) for item in config)
        case {"list": items}:
            return list(from_config(items, known))
        case {"dict": pairs}:
            return dict(from_config(pairs, known))
        case {"array": cells, "dtype": dtype}:
            if np.dtype(dtype).kind not in "biuf" and dtype != "U":
                raise ValueError(f"An array of {dtype} is not allowed.")
            return np.array(cells, dtype)
    return config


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
