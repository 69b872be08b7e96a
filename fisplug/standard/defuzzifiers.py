from __future__ import annotations

from dataclasses import dataclass
from typing import final

from fisplug.arrays import (
    Array,
    Forward,
    Namespace,
    Params,
    extended_log,
    finite_below,
    log_of_zero,
    softmax,
)
from fisplug.interfaces.component import parameter
from fisplug.interfaces.stages import Defuzzifier

SHARE_LAWS = ("normalized", "scale_free", "commutative")


@final
@dataclass(frozen=True)
class SumNormalization(Defuzzifier):
    """w_r = f_r / sum_k f_k. Where no rule fires, all weigh the same."""

    laws = SHARE_LAWS

    def weigh(self, xp: Namespace, strengths: Array) -> Array:
        return softmax(xp, extended_log(xp, strengths))

    def forward(self, xp: Namespace, params: Params, log_strengths: Array, /) -> Forward:
        return _shares(xp, log_strengths, 1.0)


@final
@dataclass(frozen=True)
class Softmax(Defuzzifier):
    """w = softmax(sharpness ln f) = f^sharpness / sum_k f_k^sharpness.

    Where no rule fires, all weigh the same.
    """

    sharpness: float = parameter(2.0, above=0)

    laws = SHARE_LAWS

    def weigh(self, xp: Namespace, strengths: Array) -> Array:
        return softmax(xp, self.sharpness * extended_log(xp, strengths))

    def forward(self, xp: Namespace, params: Params, log_strengths: Array, /) -> Forward:
        return _shares(xp, log_strengths, self.sharpness)


def _shares(xp: Namespace, logs: Array, sharpness: float) -> Forward:
    weights = softmax(xp, logs if sharpness == 1 else finite_below(xp, logs) * sharpness)

    def pullback(gradient: Array) -> tuple[Params, Array]:
        weighted = weights * (gradient if sharpness == 1 else gradient * sharpness)
        weighted -= weights * xp.sum(weighted, axis=-1, keepdims=True)
        # Where no rule fires, the equal weights depend on nothing.
        return {}, xp.where(logs > log_of_zero(xp, logs.dtype), weighted, 0.0)

    return weights, pullback


@final
@dataclass(frozen=True)
class UnnormalizedSum(Defuzzifier):
    """w_r = f_r. Where no rule fires, the outputs are 0: a tie, or the mean target."""

    laws = ("commutative",)

    def weigh(self, xp: Namespace, strengths: Array) -> Array:
        return strengths

    def forward(self, xp: Namespace, params: Params, log_strengths: Array, /) -> Forward:
        weights = xp.exp(log_strengths)
        return weights, lambda gradient: ({}, gradient * weights)


@final
@dataclass(frozen=True)
class WinnerTakesAll(Defuzzifier):
    """w_r = 1 for the strongest rule, shared in a tie, and 0 for the rest.

    It has no gradient, so the fuzzy sets stay where they start.
    """

    laws = SHARE_LAWS

    def weigh(self, xp: Namespace, strengths: Array) -> Array:
        strongest = strengths == xp.max(strengths, axis=-1, keepdims=True)
        winners = xp.astype(strongest, strengths.dtype)
        return winners / xp.sum(winners, axis=-1, keepdims=True)

    def forward(self, xp: Namespace, params: Params, log_strengths: Array, /) -> Forward:
        return self.weigh(xp, log_strengths), lambda gradient: ({}, xp.zeros_like(gradient))
