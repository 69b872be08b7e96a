from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from fisplug import (
    Array,
    Defuzzifier,
    Forward,
    HostArray,
    Initializer,
    KMeans,
    Namespace,
    Params,
    Sample,
    SumNormalization,
    at_least,
    finite_below,
    parameter,
    safe_log,
)


@final
@dataclass(frozen=True)
class InverseLog(Defuzzifier):
    """w_r = (1 / U_r) / sum_k (1 / U_k), with U = 1e-12 - ln f."""

    laws = ("normalized", "commutative")

    def weigh(self, xp: Namespace, strengths: Array) -> Array:
        inverses = 1 / (1e-12 - safe_log(xp, strengths))
        return inverses / xp.sum(inverses, axis=-1, keepdims=True)

    def forward(self, xp: Namespace, params: Params, log_strengths: Array, /) -> Forward:
        # On a centre, rounding may leave ln f a little above 0.
        distances = at_least(xp, -finite_below(xp, log_strengths), 0.0) + 1e-12
        weights, shares_pullback = SumNormalization().forward(xp, params, -xp.log(distances))

        def pullback(gradient: Array) -> tuple[Params, Array]:
            assert shares_pullback is not None
            return {}, xp.where(log_strengths < 0, shares_pullback(gradient)[1] / distances, 0.0)

        return weights, pullback


@final
@dataclass(frozen=True)
class JitteredKMeans(Initializer):
    """Centres at the k-means clusters, and widths drawn from a normal distribution."""

    width: float = parameter(1.0, above=0)
    deviation: float = parameter(0.2, at_least=0)

    def place(
        self, sample: Sample, n_sets: int, random: np.random.RandomState
    ) -> tuple[HostArray, HostArray]:
        center, _ = KMeans().place(sample, n_sets, random)
        # On a cluster of one row the gradient is pure rounding, which Adam would take for a
        # direction. So the seed, and not the rounding, moves the centres off their rows.
        center = center + random.normal(0, self.width / 100, center.shape)
        # Among a million draws, some would be so near zero as to silence their rule.
        return center, random.normal(self.width, self.deviation, center.shape).clip(self.width / 10)
