"""Batch normalisation's trained scale and shift."""

from __future__ import annotations

from dataclasses import dataclass

from fisplug.arrays import Array, Namespace, Params
from fisplug.training.overlays.consequent import Back, Reparametrized


@dataclass(frozen=True)
class ScaledConsequent(Reparametrized):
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
