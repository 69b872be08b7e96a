from __future__ import annotations

from dataclasses import dataclass
from typing import final

import numpy as np

from fisplug.arrays import Array, Forward, HostArray, Namespace, Params
from fisplug.interfaces.stages import Consequent, Layout


@final
@dataclass(frozen=True)
class ZeroOrder(Consequent):
    """g_rc = bias_rc, starting at zero."""

    is_local = True

    def initial_params(self, layout: Layout) -> dict[str, HostArray]:
        return {"bias": np.zeros((layout.n_rules, layout.n_outputs))}

    def outputs(self, xp: Namespace, params: Params, z: Array) -> Array:
        return params["bias"] + xp.zeros_like(z[:, :1, :1] if z.ndim == 3 else z[:, :1, None])

    def features(self, xp: Namespace, z: Array) -> Params:
        return {"bias": xp.ones_like(z[..., :1])}

    def slopes(self, params: dict[str, HostArray], n_features: int) -> HostArray:
        return np.broadcast_to(0.0, (*params["bias"].shape, n_features))

    def forward(self, xp: Namespace, params: Params, z: Array, /) -> Forward:
        return self.outputs(xp, params, z), lambda g: ({"bias": xp.sum(g, axis=0)}, None)


@final
@dataclass(frozen=True)
class FirstOrder(Consequent):
    """g_rc = bias_rc + sum_d weight_rcd z_d, starting at zero."""

    is_local = True

    def initial_params(self, layout: Layout) -> dict[str, HostArray]:
        shape = (layout.n_rules, layout.n_outputs)
        return {"weight": np.zeros((*shape, layout.n_features)), "bias": np.zeros(shape)}

    def outputs(self, xp: Namespace, params: Params, z: Array) -> Array:
        # Rows come last in memory, so later sums over the few rules or outputs run on long vectors.
        weight, bias = params["weight"], params["bias"]
        if z.ndim == 3:
            by_rule = weight @ xp.permute_dims(z, (1, 2, 0))
        else:
            by_rule = xp.reshape(
                xp.reshape(weight, (-1, weight.shape[2])) @ z.mT, (*bias.shape, -1)
            )
        return xp.permute_dims(by_rule + bias[..., None], (2, 0, 1))

    def features(self, xp: Namespace, z: Array) -> Params:
        return {"weight": z, "bias": xp.ones_like(z[..., :1])}

    def slopes(self, params: dict[str, HostArray], n_features: int) -> HostArray:
        return params["weight"]

    def forward(self, xp: Namespace, params: Params, z: Array, /) -> Forward:
        def pullback(gradient: Array) -> tuple[Params, None]:
            by_rule = xp.permute_dims(gradient, (1, 2, 0))
            if z.ndim == 3:
                weight = by_rule @ xp.permute_dims(z, (1, 0, 2))
            else:
                weight = xp.reshape(
                    xp.reshape(by_rule, (-1, z.shape[0])) @ z, params["weight"].shape
                )
            return {"weight": weight, "bias": xp.sum(gradient, axis=0)}, None

        return self.outputs(xp, params, z), pullback
