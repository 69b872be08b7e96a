"""Stages with a gate on each feature or rule."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from fisplug.arrays import Array, Forward, Namespace, Params, Pullback
from fisplug.interfaces.backend import Backend
from fisplug.interfaces.gates import Gate
from fisplug.interfaces.stages import Membership
from fisplug.training.overlays.consequent import Back, Reparametrized


@dataclass(frozen=True)
class Opener:
    """M(p), and the way from its gradient back to that of p."""

    gate: Gate
    backend: Backend

    def __call__(self, xp: Namespace, p: Array) -> tuple[Array, Callable[[Array], Array]]:
        def back(gradient: Array) -> Array:
            slope = self.gate.slope(xp, p)
            if slope is not None:
                return gradient * slope
            _, pullback = self.backend.derive(lambda xp, p, _: self.gate.opening(xp, p), p, None)
            return pullback(gradient)

        return self.gate.opening(xp, p), back


@dataclass(frozen=True)
class GatedMembership(Membership):
    """mu^|M(p_d)|."""

    inner: Membership
    open: Opener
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
            own: Params = {}
            if inner_pullback and self.trains_sets:
                own = inner_pullback(gradient * xp.abs(opening))[0]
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
class GatedConsequent(Reparametrized):
    """M(p_r) (bias_rc + sum_d M(p_d) weight_rcd z_d), with either group of gates or both."""

    open: Opener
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
                gated = shares if by_feature is None else shares * by_feature
                by_rule_gate += xp.sum(gated, axis=1)
                if self.on_features:
                    own["feature_gate"] = gates["feature_gate"][1](xp.sum(shares * by_rule, axis=0))
            if self.on_rules:
                own["rule_gate"] = gates["rule_gate"][1](by_rule_gate)
            return gradients | own

        return effective, back
