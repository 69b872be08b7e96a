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

    def initial_params(self, layout: Layout) -> dict[str, HostArray]:
        return {"bias": np.zeros((layout.n_rules, layout.n_outputs))}

    def outputs(self, xp: Namespace, params: Params, z: Array) -> Array:
        return xp.broadcast_to(params["bias"], (z.shape[0], *params["bias"].shape))

    def features(self, xp: Namespace, z: Array) -> Params:
        return {"bias": xp.ones_like(z[:, :1])}

    def forward(self, xp: Namespace, params: Params, z: Array, /) -> Forward:
        return self.outputs(xp, params, z), lambda g: ({"bias": xp.sum(g, axis=0)}, None)


@final
@dataclass(frozen=True)
class FirstOrder(Consequent):
    """g_rc = bias_rc + sum_d weight_rcd z_d, starting at zero."""

    def initial_params(self, layout: Layout) -> dict[str, HostArray]:
        shape = (layout.n_rules, layout.n_outputs)
        return {"weight": np.zeros((*shape, layout.n_features)), "bias": np.zeros(shape)}

    def outputs(self, xp: Namespace, params: Params, z: Array) -> Array:
        # Rows come last in memory, so later sums over the few rules or outputs run on long vectors.
        flat = xp.reshape(params["weight"], (-1, z.shape[1])) @ z.mT
        by_rule = xp.reshape(flat, (*params["bias"].shape, -1)) + params["bias"][..., None]
        return xp.permute_dims(by_rule, (2, 0, 1))

    def features(self, xp: Namespace, z: Array) -> Params:
        return {"weight": z, "bias": xp.ones_like(z[:, :1])}

    def forward(self, xp: Namespace, params: Params, z: Array, /) -> Forward:
        def pullback(gradient: Array) -> tuple[Params, None]:
            flat = xp.reshape(xp.permute_dims(gradient, (1, 2, 0)), (-1, z.shape[0]))
            weight = xp.reshape(flat @ z, params["weight"].shape)
            return {"weight": weight, "bias": xp.sum(gradient, axis=0)}, None

        return self.outputs(xp, params, z), pullback
