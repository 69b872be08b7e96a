"""From a preset and the user's overrides to checked, concrete settings for one data set."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from fisplug.arrays import HostArray
from fisplug.interfaces import KINDS
from fisplug.interfaces.columns import Columns, is_by_column
from fisplug.interfaces.component import Range, check_flag
from fisplug.interfaces.learning import Loss, Optimizer
from fisplug.interfaces.stages import Consequent, Defuzzifier, Membership, TNorm
from fisplug.interfaces.structure import MAX_RULES, Initializer, RuleBase, Scaling
from fisplug.presets import Preset, Shape
from fisplug.registry import registry
from fisplug.standard.memberships.mixed import Mixed

SETTINGS = tuple(entry.name for entry in fields(Preset) if entry.name != "description")
RANGES = {
    "n_sets": Range(at_least=1, below=MAX_RULES, whole=True),
    "learning_rate": Range(above=0),
    "epochs": Range(at_least=0, whole=True),
}


@dataclass(frozen=True)
class Recipe:
    scaling: Scaling
    membership: Membership
    rule_base: RuleBase
    tnorm: TNorm
    defuzzifier: Defuzzifier
    consequent: Consequent
    n_sets: HostArray
    """For each feature."""
    init: Initializer
    loss: Loss
    optimizer: Optimizer
    learning_rate: float
    epochs: int
    batch_size: int | None
    """None for the full batch."""
    train_antecedents: bool
    overridden: frozenset[str]
    """The settings that the user gave."""


def resolve(preset: Preset, overrides: Mapping[str, Any], shape: Shape, columns: Columns) -> Recipe:
    """An override of None means as the preset says."""
    overridden = frozenset(name for name in SETTINGS if overrides[name] is not None)

    def for_shape(setting: Any) -> Any:
        return setting(shape) if depends_on_shape(setting) else setting

    values = {}
    for name in SETTINGS:
        default = getattr(preset, name)
        value = for_shape(overrides[name] if name in overridden else default)
        if name in ("n_sets", "membership") and is_by_column(value):
            value = _by_column(name, columns.spread(name, value, for_shape(default)))
        else:
            value = _checked(name, value)
            value = value.for_columns(columns) if name in KINDS else value
        values[name] = value
    values["n_sets"] = np.broadcast_to(values["n_sets"], shape.n_features)
    values |= _own_sets(values, overridden, shape)
    values["tnorm"] = values["tnorm"].adapt(values["membership"], shape.n_features)
    if values["batch_size"] is not None and values["batch_size"] >= shape.n_rows:
        values["batch_size"] = None
    return Recipe(**values, overridden=overridden)


def _by_column(name: str, entries: list[Any]) -> Any:
    if name == "n_sets":
        return np.array([_checked(name, entry) for entry in entries])
    by_set = (entry if isinstance(entry, list | tuple) else [entry] for entry in entries)
    mixed = Mixed(tuple(tuple(_checked(name, shape) for shape in sets) for sets in by_set))
    return mixed.members[0] if len(mixed.members) == 1 else mixed


def _own_sets(values: dict[str, Any], overridden: frozenset[str], shape: Shape) -> dict[str, Any]:
    """The settings that the rule base decides, if it brings its own sets."""
    rule_base, n_sets = values["rule_base"], values["n_sets"]
    own = rule_base.own_sets(int(n_sets.max()), shape.n_rows)
    if own is None:
        return {}
    count, init = own
    if "n_sets" in overridden and (n_sets != count).any():
        raise ValueError(
            f"{rule_base} makes {count} sets for every feature. Leave n_sets unset, or use "
            "rule_base='coco'."
        )
    if "init" in overridden:
        if type(values["init"]) is not type(init):
            raise ValueError(
                f"{rule_base} places its own sets, so it cannot use {values['init']}. Leave init "
                "unset, or use rule_base='coco'."
            )
        init = values["init"]
    return {"n_sets": np.full_like(n_sets, count), "init": init}


def depends_on_shape(setting: object) -> bool:
    return callable(setting) and not isinstance(setting, type)


def _checked(name: str, value: Any) -> Any:
    if name in KINDS:
        return registry().find(name, value).checked()
    if name in RANGES:
        return RANGES[name].check(name, value)
    if name == "batch_size":
        if isinstance(value, str) and value == "full":
            return None
        return Range(at_least=1, whole=True).check("batch_size, unless 'full',", value)
    return check_flag(name, value)
