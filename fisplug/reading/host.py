"""Running a model on NumPy to look inside it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from fisplug.arrays import HostArray
from fisplug.backends.selection import HOST
from fisplug.model import Model, Runner
from fisplug.tiles import Tiler


@contextmanager
def host_runner(model: Model, dtype: str = "float64") -> Iterator[Runner]:
    with Tiler(HOST, np.empty((0, 1)), 1) as tiler:
        yield Runner(model, tiler, dtype)


def rule_outputs(runner: Runner, z: HostArray) -> HostArray:
    """g, (N, R, C)."""
    params, inputs = runner.values["consequent"], runner.circuit.consequent_inputs(z)
    return np.asarray(runner.network.consequent.forward(runner.xp, params, inputs)[0], np.float64)


def lone_changes(runner: Runner, z: HostArray, other: HostArray, features: range) -> HostArray:
    """How g changes if just one feature takes the other's value, (N, R, C, len(features))."""
    before, index = rule_outputs(runner, z), np.arange(z.shape[1])
    changes = (rule_outputs(runner, np.where(index == d, other, z)) - before for d in features)
    return np.stack(list(changes), axis=-1)


def blocks(count: int, size_of_each: int) -> list[range]:
    """Runs of indices that take about 16 MB."""
    step = max(1, 2**21 // size_of_each)
    return [range(start, min(start + step, count)) for start in range(0, count, step)]


def by_feature(values: HostArray, columns: HostArray | None, features: range) -> HostArray:
    """(R, A, K) to (R, A, len(features)), with 0 for a feature that a rule does not see."""
    if columns is None:
        return values[..., features.start : features.stop]
    result = np.zeros((*values.shape[:2], len(features)))
    rules, places = np.nonzero((columns >= features.start) & (columns < features.stop))
    where: Any = rules, slice(None), columns[rules, places] - features.start
    np.add.at(result, where, values[rules, :, places])
    return result


@dataclass(frozen=True)
class Linearization:
    """The consequents about the training mean, in the model's own units."""

    origin: HostArray
    """The mean of z, (1, D)."""
    intercepts: HostArray
    """g there, (R, C)."""
    slopes: HostArray | None
    """(R, C, K); None if g is not linear in z."""
    columns: HostArray | None

    @classmethod
    def of(cls, model: Model, runner: Runner) -> "Linearization":
        network, scaler = model.network, model.z_scaler or model.x_scaler
        origin = scaler.exact(model.stats.mean[None, model.support])
        intercepts = rule_outputs(runner, origin)[0]
        slopes = network.consequent.slopes(model.values["consequent"], network.consequent_size)
        if slopes is not None:
            columns = network.columns if network.consequent.is_local else None
            return cls(origin, intercepts, np.asarray(slopes, np.float64), columns)
        # A consequent that does not say is tried: along each feature, and then on random rows.
        step = model.stats.deviation[model.support] / scaler.unit
        slopes = lone_changes(runner, origin, origin + step, range(len(step)))[0] / step
        offsets = 2 * step * np.random.default_rng(0).normal(size=(8, len(step)))
        expected = intercepts + np.tensordot(offsets, slopes, (1, 2))
        misses = np.abs(rule_outputs(runner, origin + offsets) - expected)
        return cls(
            origin,
            intercepts,
            slopes if misses.max() <= 1e-9 * np.abs(expected).max() else None,
            None,
        )
