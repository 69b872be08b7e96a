from __future__ import annotations

from dataclasses import dataclass
from typing import final

from fisplug.arrays import Array, Forward, Namespace, Params, safe_log, softmax
from fisplug.interfaces.stages import Defuzzifier


@final
@dataclass(frozen=True)
class SumNormalization(Defuzzifier):
    """w_r = f_r / sum_k f_k. Where no rule fires, all weigh the same."""

    def weigh(self, xp: Namespace, strengths: Array) -> Array:
        return softmax(xp, safe_log(xp, strengths))

    def forward(self, xp: Namespace, params: Params, log_strengths: Array, /) -> Forward:
        weights = softmax(xp, log_strengths)

        def pullback(gradient: Array) -> tuple[Params, Array]:
            weighted = weights * gradient
            return {}, weighted - weights * xp.sum(weighted, axis=-1, keepdims=True)

        return weights, pullback
