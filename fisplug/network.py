"""The stages of a model joined up, forwards and backwards."""

from __future__ import annotations

from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import TypeAlias, cast

import numpy as np

from fisplug.arrays import Array, HostArray, Params, Pullback
from fisplug.derivation import derived_forward
from fisplug.interfaces.backend import Backend
from fisplug.interfaces.stages import Consequent, Defuzzifier, Membership, Stage, TNorm
from fisplug.wiring import Wiring

Values: TypeAlias = dict[str, Params]
"""A whole model's params, by the kind of stage that owns them."""

Backward: TypeAlias = Callable[[Array], Values]


@dataclass(frozen=True)
class Network:
    """A model's structure, without its trained values."""

    membership: Membership
    tnorm: TNorm
    defuzzifier: Defuzzifier
    consequent: Consequent
    n_sets: int
    n_features: int
    n_outputs: int
    rule_table: HostArray | None
    """Set indices, (R, D), with -1 for none; or None where rule r takes set r of every feature."""
    columns: HostArray | None = None
    """Where each rule sees K features only: their indices, (R, K). Its sets are then (R, K) too."""
    rule_weights: HostArray | None = None
    """Fixed factors on the firing strengths, (R,)."""

    @property
    def rule_size(self) -> int:
        return self.n_features if self.columns is None else self.columns.shape[1]

    @property
    def consequent_size(self) -> int:
        return self.rule_size if self.consequent.is_local else self.n_features

    @property
    def n_rules(self) -> int:
        return self.n_sets if self.rule_table is None else len(self.rule_table)

    @property
    def stages(self) -> tuple[Stage, ...]:
        return self.membership, self.tnorm, self.defuzzifier, self.consequent


class Circuit:
    """A network wired for one backend. Each method returns a result and its way back."""

    def __init__(self, network: Network, backend: Backend, dtype: str) -> None:
        self.network, self.backend, self.xp = network, backend, backend.xp
        table = network.rule_table
        self._wiring = None if table is None else Wiring(table, network.n_sets, backend, dtype)
        self._derived: set[str] = set()
        columns, factors = network.columns, network.rule_weights
        self._columns = None if columns is None else backend.from_numpy(columns.ravel())
        self._log_factors = (
            None if factors is None else backend.from_numpy(np.log(factors).astype(dtype))
        )
        # A t-norm that sums logarithms needs no (N, R, D) array; perhaps no (N, S, D) one either.
        self._power = network.tnorm.product_power(network.rule_size)
        plain = table is None and columns is None
        self.is_all_products = (
            self._power is not None and plain and network.membership.has_log_product
        )

    def prepare_gradients(self, values: Values, kinds: Container[str]) -> None:
        """Find the stages of these kinds that lack a pullback, and trace them from now on."""
        network, like = self.network, next(iter(values["consequent"].values()))
        n_rules, size = network.n_rules, network.rule_size
        shapes = [(1, 1, size), (1, n_rules, size), (1, n_rules), (1, network.consequent_size)]
        for stage, shape in zip(network.stages, shapes, strict=True):
            if stage.kind in kinds:
                row = self.xp.zeros(shape, dtype=like.dtype, device=self.backend.device)
                if stage.forward(self.xp, values[stage.kind], row)[1] is None:
                    self._derived.add(stage.kind)

    def row_size(self, *, antecedents: bool) -> int:
        """The entries per row of the largest temporary array."""
        network = self.network
        size = max(network.n_features, network.n_rules * network.n_outputs)
        if network.columns is not None:
            # Each tile's gradient is as large as a row of it, so a tile must have many rows.
            return max(size, network.columns.size // 8)
        if not antecedents or self.is_all_products:
            return size
        depth = max(network.n_rules, network.n_sets) if self._power is None else network.n_sets
        return max(size, depth * network.n_features)

    def weights(
        self, values: Values, x: Array, log_factors: Array | None = None
    ) -> tuple[Array, Backward]:
        """w, (N, R). The firing strengths may get factors, given as logarithms."""
        log_strengths, strengths_backward = self._log_strengths(values, x)
        for logs in (self._log_factors, log_factors):
            log_strengths = log_strengths if logs is None else log_strengths + logs
        weights, pullback = self._run(self.network.defuzzifier, values, log_strengths)

        def backward(gradient: Array) -> Values:
            own, gradient = pullback(gradient)
            return strengths_backward(gradient) | {"defuzzifier": own}

        return weights, backward

    def outputs(
        self, values: Values, z: Array, weights: Array, weights_backward: Backward | None = None
    ) -> tuple[Array, Backward]:
        """y, (N, C). Without `weights_backward`, the weights count as constants."""
        xp = self.xp
        by_rule, pullback = self._run(self.network.consequent, values, self.consequent_inputs(z))
        weights = weights[:, :, None]

        def backward(gradient: Array) -> Values:
            gradient = gradient[:, None, :]
            gradients = {"consequent": pullback(weights * gradient)[0]}
            if weights_backward is not None:
                gradients |= weights_backward(xp.sum(by_rule * gradient, axis=2))
            return gradients

        return xp.sum(weights * by_rule, axis=1), backward

    def log_degrees(self, values: Values, x: Array) -> Array:
        """ln mu by rule, (N, R, K)."""
        by_set = self._run(self.network.membership, values, self.membership_inputs(x))[0]
        return self._wiring.gather(by_set) if self._wiring else by_set

    def membership_inputs(self, x: Array) -> Array:
        """(N, 1, D), or (N, R, K) where each rule sees its own features."""
        if self._columns is None:
            return x[:, None, :]
        xp, network = self.xp, self.network
        by_column = xp.reshape(xp.reshape(x.mT, (-1,)), (network.n_features, -1))
        picked = xp.take(by_column, self._columns, axis=0)
        return xp.permute_dims(
            xp.reshape(picked, (network.n_rules, network.rule_size, -1)), (2, 0, 1)
        )

    def consequent_inputs(self, z: Array) -> Array:
        local = self._columns is not None and self.network.consequent.is_local
        return self.membership_inputs(z) if local else z

    def features(self, z: Array) -> Params:
        """The inputs of each of the consequent's params; none unless it is linear in them."""
        return self.network.consequent.features(self.xp, self.consequent_inputs(z)) or {}

    def _log_strengths(self, values: Values, x: Array) -> tuple[Array, Backward]:
        network, wiring, power = self.network, self._wiring, self._power or 0.0
        if self.is_all_products:
            logs, sum_pullback = network.membership.log_product(self.xp, values["membership"], x)
            return logs * power, lambda g: {"membership": sum_pullback(g * power)[0]}

        by_set, sets_pullback = self._run(network.membership, values, self.membership_inputs(x))
        if wiring and power:
            logs = wiring.total(by_set) * power
            return logs, lambda g: {"membership": sets_pullback(wiring.spread(g * power))[0]}

        by_rule = wiring.gather(by_set) if wiring else by_set
        logs, tnorm_pullback = self._run(network.tnorm, values, by_rule)

        def backward(gradient: Array) -> Values:
            own, gradient = tnorm_pullback(gradient)
            gradient = wiring.scatter(gradient) if wiring else gradient
            return {"membership": sets_pullback(gradient)[0], "tnorm": own}

        return logs, backward

    def _run(self, stage: Stage, values: Values, inputs: Array) -> tuple[Array, Pullback]:
        if stage.kind in self._derived:
            return derived_forward(self.backend, stage, values[stage.kind], inputs)
        # Without `prepare_gradients` the pullback may be None, but then nothing calls it.
        return cast("tuple[Array, Pullback]", stage.forward(self.xp, values[stage.kind], inputs))
