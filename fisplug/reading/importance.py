"""How much the outputs move when one feature does, by one standard deviation."""

from typing import Any, Self

import numpy as np

from fisplug.arrays import HostArray
from fisplug.derivation import derived_forward
from fisplug.model import Model, Runner
from fisplug.reading.host import (
    Linearization,
    blocks,
    by_feature,
    host_runner,
    lone_changes,
    rule_outputs,
)
from fisplug.training.data import TrainingSet


class Sensitivity:
    """Worked out on first use, from a few training rows, so that a fit does not wait for it.

    The rows are then dropped. That also happens before pickling, so they never reach a file.
    """

    def __init__(self, effects: HostArray | None) -> None:
        self._effects = effects
        self._inputs: tuple[Model, HostArray] | None = None

    @classmethod
    def later(cls, model: Model, data: TrainingSet) -> Self:
        network, pending = model.network, cls(None)
        per_row = network.n_features * max(network.n_rules * network.n_outputs, 150)
        count = int(np.clip(3e7 // max(per_row, 150 * len(model.support)), 4, 256))
        pending._inputs = model, np.array(data.backend.to_numpy(data.rows(data.pick(count))))
        return pending

    @property
    def effects(self) -> HostArray:
        """(2, columns): root mean square changes in all, and through the rules' weights alone."""
        if inputs := self._inputs:
            self._effects, self._inputs = _effects(*inputs), None
        assert self._effects is not None
        return self._effects

    def __reduce__(self) -> tuple[Any, ...]:
        return Sensitivity, (self.effects,)


def _effects(model: Model, rows: HostArray) -> HostArray:
    network, stats = model.network, model.stats.of(model.support)
    found = np.zeros((2, network.n_features))
    with host_runner(model) as runner:
        linear, raw = Linearization.of(model, runner), runner.read(rows.astype(np.float64))
        # Towards the mean, so as to stay among the data.
        moved = raw + np.where(raw > stats.mean + 1e-6 * stats.deviation, -1, 1) * stats.deviation
        logs, changes = _strengths_and_changes(runner, runner.x(raw), runner.x(moved))
        z, z_moved = runner.z(raw), runner.z(moved)
        weights, outputs = _weigh(runner, logs), rule_outputs(runner, z)
        for features in blocks(network.n_features, outputs.size):
            shifted = logs + by_feature(changes.transpose(1, 0, 2), network.columns, features).T
            new_weights = _weigh(runner, shifted)  # (features, N, R)
            by_weights = np.einsum("dnr,nrc->dnc", new_weights - weights, outputs, optimize=True)
            if linear.slopes is None:
                moves = lone_changes(runner, z, z_moved, features)
                by_slopes = np.einsum("dnr,nrcd->dnc", new_weights, moves)
            else:
                slopes = by_feature(linear.slopes, linear.columns, features).transpose(2, 0, 1)
                by_slopes = new_weights @ slopes * (z_moved - z).T[features, :, None]
            both = np.stack([by_weights + by_slopes, by_weights])
            found[:, features] = np.sqrt((both * both).sum(axis=3).mean(axis=2))
    effects = np.zeros((2, len(model.support)))
    effects[:, model.support] = found
    return effects


def _weigh(runner: Runner, logs: HostArray) -> HostArray:
    flat = logs.reshape(-1, logs.shape[-1])
    weights = runner.network.defuzzifier.forward(runner.xp, runner.values["defuzzifier"], flat)[0]
    return np.asarray(weights).reshape(logs.shape)


def _strengths_and_changes(
    runner: Runner, x: HostArray, moved: HostArray
) -> tuple[HostArray, HostArray]:
    """ln f, (N, R), and its change with each feature, (N, R, K), to first order in the t-norm.

    Trying each feature in full would take time in proportion to the square of their number.
    """
    network, params = runner.network, runner.values["tnorm"]
    # A membership of 0 counts as a very small one, or a rule that wakes up would be missed.
    before, after = (runner.circuit.log_degrees(runner.values, rows) for rows in (x, moved))
    before, after = (np.where(logs > -1e30, logs, -30.0) for logs in (before, after))
    logs, pullback = network.tnorm.forward(runner.xp, params, before)
    if pullback is None:
        logs, pullback = derived_forward(runner.tiler.backend, network.tnorm, params, before)
    changes = np.nan_to_num(pullback(np.ones_like(logs))[1] * (after - before), posinf=0, neginf=0)
    changes = np.minimum(changes, -np.minimum(logs, 0)[..., None])  # f stays at most 1
    return logs + (0 if network.rule_weights is None else np.log(network.rule_weights)), changes
