"""From a preset and the user's overrides to checked, concrete settings for one data set."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from fisplug.interfaces import KINDS
from fisplug.interfaces.component import Range, check_flag
from fisplug.interfaces.learning import Loss, Optimizer
from fisplug.interfaces.stages import Consequent, Defuzzifier, Membership, TNorm
from fisplug.interfaces.structure import MAX_RULES, Initializer, RuleBase, Scaling
from fisplug.presets import Preset, Shape
from fisplug.registry import registry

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
    n_sets: int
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


def resolve(preset: Preset, overrides: Mapping[str, Any], shape: Shape) -> Recipe:
    """An override of None means as the preset says."""
    values = {}
    for name in SETTINGS:
        setting = getattr(preset, name) if overrides[name] is None else overrides[name]
        values[name] = _checked(name, setting(shape) if depends_on_shape(setting) else setting)
    values["tnorm"] = values["tnorm"].adapt(values["membership"], shape.n_features)
    if values["batch_size"] is not None and values["batch_size"] >= shape.n_rows:
        values["batch_size"] = None
    overridden = frozenset(name for name in SETTINGS if overrides[name] is not None)
    return Recipe(**values, overridden=overridden)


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
