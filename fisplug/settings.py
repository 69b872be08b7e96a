"""The settings that a preset and an estimator share, and the values that each may take."""

from dataclasses import fields
from typing import Any, get_args

import numpy as np

from fisplug.interfaces import KINDS
from fisplug.interfaces.component import Range, check_flag
from fisplug.interfaces.structure import MAX_RULES
from fisplug.presets import Choice, Preset, Shape, Solver
from fisplug.registry import registry
from fisplug.spelling import unknown_name

SETTINGS = tuple(
    entry.name for entry in fields(Preset) if entry.name not in ("description", "phases", "start")
)
RANGES = {
    "n_sets": Range(at_least=1, below=MAX_RULES, whole=True),
    "learning_rate": Range(above=0),
    "epochs": Range(at_least=0, whole=True),
    "weight_decay": Range(at_least=0, optional=True),
    "validation_fraction": Range(above=0, below=1),
    "patience": Range(at_least=1, whole=True),
    "uniform_penalty": Range(at_least=0),
    "drop_rule": Range(at_least=0, below=1),
}
STEP_SETTINGS = {"optimizer", "learning_rate", "epochs", "batch_size", "early_stopping"}
"""Whoever sets one of these expects gradient steps."""
REGULARIZERS = ("uniform_penalty", "drop_rule", "batch_norm")
"""These act on gradient steps alone."""


def depends_on_shape(setting: object) -> bool:
    return callable(setting) and not isinstance(setting, type)


def for_shape(setting: Any, shape: Shape) -> Any:
    return setting(shape) if depends_on_shape(setting) else setting


def default_of(setting: Any) -> Any:
    return setting.default if isinstance(setting, Choice) else setting


def checked(name: str, value: Any) -> Any:
    if name.endswith("_zeta"):
        several = list(value) if isinstance(value, list | tuple | np.ndarray) else [value]
        return tuple(Range(at_least=0).check(name, zeta) for zeta in several or [None])
    if name == "gate" and value is None:
        return None
    if name in KINDS:
        return registry().find(name, value).checked()
    if name in RANGES:
        return RANGES[name].check(name, value)
    if name == "solver":
        if not (isinstance(value, str) and value in get_args(Solver)):
            raise ValueError(unknown_name(name, str(value), get_args(Solver)))
        return value
    if name == "batch_size":
        if isinstance(value, str) and value == "full":
            return None
        return Range(at_least=1, whole=True).check("batch_size, unless 'full',", value)
    return check_flag(name, value)
