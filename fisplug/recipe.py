"""From a preset and the user's overrides to checked, concrete settings for one data set."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from fisplug.arrays import HostArray
from fisplug.interfaces.columns import Columns, is_by_column
from fisplug.interfaces.component import Component
from fisplug.interfaces.gates import Gate
from fisplug.interfaces.learning import Loss, Optimizer
from fisplug.interfaces.stages import Consequent, Defuzzifier, Membership, TNorm
from fisplug.interfaces.structure import Initializer, RuleBase, Scaling
from fisplug.presets import Choice, Phase, Preset, Shape, Solver
from fisplug.settings import REGULARIZERS, SETTINGS, STEP_SETTINGS, checked, default_of, for_shape
from fisplug.spelling import unknown_name
from fisplug.standard.memberships.mixed import Mixed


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
    solver: Solver
    loss: Loss
    optimizer: Optimizer
    learning_rate: float
    epochs: int
    batch_size: int | None
    """None for the full batch."""
    weight_decay: float | None
    train_antecedents: bool
    early_stopping: bool
    validation_fraction: float
    patience: int
    uniform_penalty: float
    drop_rule: float
    batch_norm: bool
    gate: Gate | None
    feature_zeta: tuple[float, ...]
    rule_zeta: tuple[float, ...]
    overridden: frozenset[str]
    """The settings that the user gave."""
    chosen: Mapping[str, Any]
    """The option taken for each of the settings that were a `Choice`."""

    @property
    def stages(self) -> tuple[Membership, TNorm, Defuzzifier, Consequent]:
        return self.membership, self.tnorm, self.defuzzifier, self.consequent


def recipes(
    preset: Preset,
    phase: Phase | None,
    overrides: Mapping[str, Any],
    shape: Shape,
    columns: Columns,
) -> list[Recipe]:
    """One for each combination of the options to search. An override of None is the preset's."""
    given = {name: value for name, value in overrides.items() if value is not None}
    if phase and phase.has_gates:
        given["solver"] = "gradient"
    own = phase.settings if phase else {}
    if unknown := set(own) - set(SETTINGS):
        raise ValueError(unknown_name("setting of a phase", min(unknown), SETTINGS))
    defaults = {name: own.get(name, getattr(preset, name)) for name in SETTINGS}
    settings = {name: for_shape(given.get(name, defaults[name]), shape) for name in SETTINGS}
    if used := [name for name in REGULARIZERS if settings[name]]:
        if given.get("solver", "gradient") != "gradient":
            raise ValueError(f"{used[0]} acts on gradient steps, so it needs solver='gradient'.")
        settings["solver"] = "gradient"
    by_gradient = checked("solver", settings["solver"]) == "gradient"
    wants_steps = by_gradient or any(given.get(name) not in (None, False) for name in STEP_SETTINGS)
    if preset.solver != "gradient" and wants_steps and "train_antecedents" not in {*given, *own}:
        settings["train_antecedents"] = True

    for name in ("n_sets", "membership"):
        if is_by_column(settings[name]):
            default = default_of(for_shape(defaults[name], shape))
            settings[name] = columns.spread(name, settings[name], default)
    # The preset's numbers of sets were meant for its own rule base.
    if "n_sets" not in given and ("rule_base" in given or is_by_column(settings["membership"])):
        settings["n_sets"] = default_of(settings["n_sets"])
    searching = not by_gradient and settings["epochs"] != 0
    choices = {
        name: setting.options if searching else [setting.default]
        for name, setting in settings.items()
        if isinstance(setting, Choice)
    }
    picks = (dict(zip(choices, pick, strict=True)) for pick in product(*choices.values()))
    return [_recipe(settings | pick, pick, frozenset(given), shape, columns) for pick in picks]


def _recipe(
    settings: dict[str, Any],
    chosen: dict[str, Any],
    overridden: frozenset[str],
    shape: Shape,
    columns: Columns,
) -> Recipe:
    values = {}
    for name, value in settings.items():
        if name in ("n_sets", "membership") and is_by_column(value):
            values[name] = _by_column(name, value)
        else:
            value = checked(name, value)
            values[name] = value.for_columns(columns) if isinstance(value, Component) else value
    values["n_sets"] = np.broadcast_to(values["n_sets"], shape.n_features)
    values |= _own_sets(values, overridden, shape)
    rule_size = values["rule_base"].rule_size(shape.n_features)
    if rule_size is not None and (np.ptp(values["n_sets"]) or is_by_column(settings["membership"])):
        raise ValueError(f"{values['rule_base']} needs the same sets for every feature.")
    values["tnorm"] = values["tnorm"].adapt(values["membership"], rule_size or shape.n_features)
    if values["batch_norm"]:
        values["consequent"] = replace(values["consequent"], standardize=True)
    if (values["batch_size"] or shape.n_rows) >= shape.n_rows:
        # Dropped rules are drawn anew for each step, as batches are.
        values["batch_size"] = shape.n_rows if values["drop_rule"] else None
    return Recipe(**values, overridden=overridden, chosen=chosen)


def _by_column(name: str, entries: list[Any]) -> Any:
    if name == "n_sets":
        return np.array([checked(name, entry) for entry in entries])
    by_set = (entry if isinstance(entry, list | tuple) else [entry] for entry in entries)
    mixed = Mixed(tuple(tuple(checked(name, shape) for shape in sets) for sets in by_set))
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
