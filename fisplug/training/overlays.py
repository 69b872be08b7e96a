"""Stages with params that exist only in training: gates, and batch normalisation's scale and shift.

Each wraps a plain stage, and is taken off again when its phase ends.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from fisplug.arrays import Array, Forward, HostArray, Namespace, Params, Pullback
from fisplug.interfaces.backend import Backend
from fisplug.interfaces.gates import Gate
from fisplug.interfaces.stages import Consequent, Membership
from fisplug.model import Model
from fisplug.presets import Phase
from fisplug.recipe import Recipe

Back = Callable[[Params], Params]


@dataclass(frozen=True)
class _Opener:
    gate: Gate
    backend: Backend

    def __call__(self, xp: Namespace, p: Array) -> tuple[Array, Callable[[Array], Array]]:
        def back(gradient: Array) -> Array:
            slope = self.gate.slope(xp, p)
            if slope is not None:
                return gradient * slope
            return self.backend.derive(lambda xp, p, _: self.gate.opening(xp, p), p, None)[1](
                gradient
            )

        return self.gate.opening(xp, p), back


@dataclass(frozen=True)
class GatedMembership(Membership):
    """mu^|M(p_d)|."""

    inner: Membership
    open: _Opener
    frozen: tuple[str, ...]
    """The inner params that stay as they are: all, or just its own fixed ones."""
    trains_sets: bool

    @property
    def positive(self) -> tuple[str, ...]:
        return self.inner.positive

    @property
    def fixed(self) -> tuple[str, ...]:
        return self.frozen

    @property
    def has_log_product(self) -> bool:
        return self.inner.is_gaussian and not self.trains_sets

    def degree(self, xp: Namespace, params: Params, x: Array) -> Array:
        return xp.exp(self.forward(xp, params, x)[0])

    def forward(self, xp: Namespace, params: Params, x: Array, /) -> Forward:
        opening, back = self.open(xp, params["feature_gate"])
        logs, inner_pullback = self.inner.forward(xp, params, x)
        # A membership of 0 must give way to a shut gate, and leave the gate a finite gradient.
        logs = logs if self.inner.is_gaussian else xp.clip(logs, -80.0, 0.0)

        def pullback(gradient: Array) -> tuple[Params, None]:
            own = (
                inner_pullback(gradient * xp.abs(opening))[0]
                if inner_pullback and self.trains_sets
                else {}
            )
            by_opening = xp.sum(xp.vecdot(gradient, logs, axis=-3), axis=0) * xp.sign(opening)
            return own | {"feature_gate": back(by_opening)}, None

        return logs * xp.abs(opening), pullback if inner_pullback or not self.trains_sets else None

    def log_product(self, xp: Namespace, params: Params, x: Array) -> tuple[Array, Pullback]:
        # A power of a Gaussian is a Gaussian of another width.
        opening, back = self.open(xp, params["feature_gate"])
        power = xp.abs(opening) + 1e-12
        width = params["width"] / xp.sqrt(power)
        total, inner_pullback = self.inner.log_product(xp, params | {"width": width}, x)

        def pullback(gradient: Array) -> tuple[Params, None]:
            by_power = xp.sum(inner_pullback(gradient)[0]["width"] * width, axis=0) / (-2 * power)
            return {"feature_gate": back(by_power * xp.sign(opening))}, None

        return total, pullback


@dataclass(frozen=True)
class _Overlay(Consequent):
    """A consequent whose "weight" and "bias" are computed from further params."""

    inner: Consequent

    @abstractmethod
    def effective(self, xp: Namespace, params: Params) -> tuple[Params, Back]: ...

    @property
    def positive(self) -> tuple[str, ...]:
        return self.inner.positive

    @property
    def fixed(self) -> tuple[str, ...]:
        return self.inner.fixed

    def outputs(self, xp: Namespace, params: Params, z: Array) -> Array:
        return self.forward(xp, params, z)[0]

    def forward(self, xp: Namespace, params: Params, z: Array, /) -> Forward:
        effective, back = self.effective(xp, params)
        outputs, pullback = self.inner.forward(xp, params | effective, z)
        return outputs, pullback and (lambda gradient: (back(pullback(gradient)[0]), None))


@dataclass(frozen=True)
class GatedConsequent(_Overlay):
    """M(p_r) (bias_rc + sum_d M(p_d) weight_rcd z_d), with either group of gates or both."""

    open: _Opener
    on_features: bool
    on_rules: bool

    def effective(self, xp: Namespace, params: Params) -> tuple[Params, Back]:
        groups = {"feature_gate": self.on_features, "rule_gate": self.on_rules}
        gates = {name: self.open(xp, params[name]) for name, used in groups.items() if used}
        by_feature = gates["feature_gate"][0] if self.on_features else None
        by_rule = gates["rule_gate"][0][:, None] if self.on_rules else 1.0
        effective = {"bias": params["bias"] * by_rule}
        if "weight" in params:
            factor: Array = 1.0 if by_feature is None else by_feature
            factor = by_rule[..., None] * factor if self.on_rules else factor  # type: ignore[index]
            effective["weight"] = params["weight"] * factor

        def back(gradients: Params) -> Params:
            own = {"bias": gradients["bias"] * by_rule}
            by_rule_gate = xp.vecdot(gradients["bias"], params["bias"])
            if "weight" in params:
                own["weight"] = gradients["weight"] * factor
                shares = xp.vecdot(gradients["weight"], params["weight"], axis=-2)  # (R, D)
                by_rule_gate += xp.sum(
                    shares if by_feature is None else shares * by_feature, axis=1
                )
                if self.on_features:
                    own["feature_gate"] = gates["feature_gate"][1](xp.sum(shares * by_rule, axis=0))
            if self.on_rules:
                own["rule_gate"] = gates["rule_gate"][1](by_rule_gate)
            return gradients | own

        return effective, back


@dataclass(frozen=True)
class ScaledConsequent(_Overlay):
    """The inner consequent of gamma_d z_d + beta_d."""

    def effective(self, xp: Namespace, params: Params) -> tuple[Params, Back]:
        weight, gamma, beta = params["weight"], params["gamma"], params["beta"]

        def back(gradients: Params) -> Params:
            by_weight, by_bias = gradients["weight"], gradients["bias"][..., None]
            return gradients | {
                "weight": by_weight * gamma + by_bias * beta,
                "gamma": xp.sum(by_weight * weight, axis=(0, 1)),
                "beta": xp.sum(by_bias * weight, axis=(0, 1)),
            }

        return {"weight": weight * gamma, "bias": params["bias"] + weight @ beta}, back

    def features(self, xp: Namespace, z: Array) -> Params | None:
        return self.inner.features(xp, z)  # near enough to bound the rate, which is their only use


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
        opener, on_slopes = _Opener(recipe.gate, backend), phase.feature_gates == "consequent"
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
