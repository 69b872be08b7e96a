"""Stages with params that exist only in training: gates, and batch normalisation's scale and shift.

Each wraps a plain stage, and is taken off again when its phase ends.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from fisplug.arrays import HostArray
from fisplug.interfaces.backend import Backend
from fisplug.model import Model
from fisplug.presets import Phase
from fisplug.recipe import Recipe
from fisplug.training.overlays.batch_norm import ScaledConsequent
from fisplug.training.overlays.gates import GatedConsequent, GatedMembership, Opener


def overlaid(model: Model, recipe: Recipe, phase: Phase | None, backend: Backend) -> Model:
    network = model.network
    values = {kind: dict(params) for kind, params in model.values.items()}
    own, membership, consequent = values["consequent"], network.membership, network.consequent
    n_features, standardize = network.n_features, consequent.standardize
    has_slopes = {"weight", "bias"} <= set(own) and network.columns is None

    def full(size: int, value: float) -> HostArray:
        return np.full(size, value, model.dtype)

    if recipe.batch_norm and has_slopes:
        consequent = ScaledConsequent(consequent, standardize=standardize)
        own |= {"gamma": full(n_features, 1), "beta": full(n_features, 0)}
    if phase and recipe.gate and phase.has_gates:
        opener, on_slopes = Opener(recipe.gate, backend), phase.feature_gates == "consequent"
        if network.columns is not None or "bias" not in own or (on_slopes and not has_slopes):
            raise ValueError(
                f"{recipe.gate} cannot act on {network.consequent} with {recipe.rule_base}. Gates "
                "need rules that see every feature, and consequent='first_order'."
            )
        if phase.feature_gates:
            values[phase.feature_gates]["feature_gate"] = full(n_features, recipe.gate.start)
        if phase.feature_gates == "membership":
            trains = recipe.train_antecedents
            frozen = membership.fixed if trains else tuple(model.values["membership"])
            membership = GatedMembership(membership, opener, frozen, trains)
        if phase.rule_gates:
            own["rule_gate"] = full(network.n_rules, recipe.gate.start)
        if on_slopes or phase.rule_gates:
            consequent = GatedConsequent(
                consequent, opener, on_slopes, phase.rule_gates, standardize=standardize
            )
    network = replace(network, membership=membership, consequent=consequent)
    return replace(model, network=network, values=values)


def stripped(trained: Model, plain: Model) -> tuple[Model, dict[str, HostArray]]:
    """The trained model with the plain one's stages, and the p of the gates that were dropped."""
    own = dict(trained.values["consequent"])
    if "gamma" in set(own) - set(plain.values["consequent"]):
        own |= ScaledConsequent(plain.network.consequent).effective(np, own)[0]
    found = trained.values | {"consequent": own}
    values = {
        kind: {name: found[kind][name] for name in names} for kind, names in plain.values.items()
    }
    gates = {
        name: p[name] for p in found.values() for name in ("feature_gate", "rule_gate") if name in p
    }
    return replace(plain, values=values), gates
