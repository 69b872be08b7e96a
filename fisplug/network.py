"""The stages of a model joined up, forwards and backwards."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from fisplug.arrays import Array, HostArray, Params, Pullback
from fisplug.interfaces.backend import Backend
from fisplug.interfaces.stages import Consequent, Defuzzifier, Membership, Stage, TNorm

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
    """Set indices, (R, D), or None where rule r takes set r of every feature."""

    @property
    def n_rules(self) -> int:
        return self.n_sets if self.rule_table is None else len(self.rule_table)


def compact_table(table: HostArray, n_sets: int) -> HostArray | None:
    """None for the table that needs no look-up."""
    private = len(table) == n_sets and (table == np.arange(n_sets)[:, None]).all()
    return None if private else np.array(table, dtype=np.int64)


class Circuit:
    """A network wired for one backend. Each method returns a result and its way back."""

    def __init__(self, network: Network, backend: Backend) -> None:
        self.network, self.backend, self.xp = network, backend, backend.xp
        table = network.rule_table
        self._table = None if table is None else backend.from_numpy(table)
        # A t-norm that sums logarithms can skip the (N, R, D) array, if the membership can too.
        self._power = None
        if table is None and type(network.membership).log_product is not Membership.log_product:
            self._power = network.tnorm.product_power(network.n_features)

    def row_size(self, *, antecedents: bool) -> int:
        """The entries per row of the largest temporary array."""
        network = self.network
        size = max(network.n_features, network.n_rules * network.n_outputs)
        if antecedents and self._power is None:
            return max(size, max(network.n_rules, network.n_sets) * network.n_features)
        return size

    def weights(self, values: Values, x: Array) -> tuple[Array, Backward]:
        """w, (N, R)."""
        log_strengths, strengths_backward = self._log_strengths(values, x)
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
        by_rule, pullback = self._run(self.network.consequent, values, z)
        weights = weights[:, :, None]

        def backward(gradient: Array) -> Values:
            gradient = gradient[:, None, :]
            gradients = {"consequent": pullback(weights * gradient)[0]}
            if weights_backward is not None:
                gradients |= weights_backward(xp.sum(by_rule * gradient, axis=2))
            return gradients

        return xp.sum(weights * by_rule, axis=1), backward

    def _log_strengths(self, values: Values, x: Array) -> tuple[Array, Backward]:
        network, power = self.network, self._power
        if power is not None:
            logs, product_pullback = network.membership.log_product(
                self.xp, values["membership"], x
            )
            return logs * power, lambda g: {"membership": product_pullback(g * power)[0]}

        log_degrees, membership_pullback = self._run(network.membership, values, x[:, None, :])
        logs, tnorm_pullback = self._run(network.tnorm, values, self._sets_to_rules(log_degrees))

        def backward(gradient: Array) -> Values:
            own, gradient = tnorm_pullback(gradient)
            return {
                "membership": membership_pullback(self._rules_to_sets(gradient))[0],
                "tnorm": own,
            }

        return logs, backward

    def _sets_to_rules(self, by_set: Array) -> Array:
        if self._table is None:
            return by_set
        shape = (by_set.shape[0], *self._table.shape)
        return self.xp.take_along_axis(by_set, self.xp.broadcast_to(self._table, shape), axis=1)

    def _rules_to_sets(self, by_rule: Array) -> Array:
        if self._table is None:
            return by_rule
        xp = self.xp
        uses = (xp.astype(self._table == s, by_rule.dtype) for s in range(self.network.n_sets))
        return xp.stack([xp.vecdot(by_rule, used, axis=-2) for used in uses], axis=1)

    def _run(self, stage: Stage, values: Values, inputs: Array) -> tuple[Array, Pullback]:
        params = values[stage.kind]
        result, pullback = stage.forward(self.xp, params, inputs)
        return result, pullback or partial(_derived_pullback, self.backend, stage, params, inputs)


def _derived_pullback(
    backend: Backend, stage: Stage, params: Params, inputs: Array, gradient: Array
) -> tuple[Params, Array | None]:
    """Traces this stage alone, and only once a gradient is wanted."""
    if stage.reads_data:
        _, pullback = backend.derive(lambda xp, p, x: stage.forward(xp, p, x)[0], params, inputs)
        return pullback(gradient), None
    _, pullback = backend.derive(
        lambda xp, both, _: stage.forward(xp, both[0], both[1])[0], (params, inputs), None
    )
    by_params, by_inputs = pullback(gradient)
    return by_params, by_inputs
