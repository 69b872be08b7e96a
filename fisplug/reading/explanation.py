"""Splitting each row's outputs into a base and one contribution per feature."""

from typing import NamedTuple

import numpy as np

from fisplug.arrays import Array, HostArray
from fisplug.model import Model, Runner
from fisplug.reading.host import (
    Linearization,
    blocks,
    by_feature,
    host_runner,
    lone_changes,
    rule_outputs,
)
from fisplug.scaler import Scaler


class Explanation(NamedTuple):
    """`base + contributions.sum(axis=1)` is the raw outputs, in the targets' units."""

    base: Array
    """(N, C): what the row's mix of rules gives at the training means."""
    contributions: Array
    """(N, D, C): sum_r w_r W_rcd (x_d - training mean)."""
    shares: Array
    """(N, R): the rules' weights w."""


def explain(model: Model, target_scaler: Scaler, X: HostArray, dtype: str) -> Explanation:
    network, columns = model.network, np.flatnonzero(model.support)
    with host_runner(model) as exact:
        linear = Linearization.of(model, exact)
    contributions = np.zeros((len(X), X.shape[1], network.n_outputs))
    with host_runner(model, dtype) as runner:
        shares = runner.weights(X).astype(np.float64)
        for rows in runner.tiler.cut(len(X), 8 * network.n_features * network.n_outputs):
            z = runner.z(runner.read(X[rows])).astype(np.float64)
            found = _contributions(exact, linear, shares[rows], z)
            contributions[rows, columns] = found.mT * target_scaler.unit
    return Explanation(target_scaler.invert(shares @ linear.intercepts), contributions, shares)


def _contributions(
    runner: Runner, linear: Linearization, shares: HostArray, z: HostArray
) -> HostArray:
    """(N, C, D)."""
    if linear.slopes is not None:
        slopes = (
            np.tensordot(shares, by_feature(linear.slopes, linear.columns, features), 1)
            for features in blocks(z.shape[1], linear.intercepts.size)
        )
        return np.asarray(np.concatenate(list(slopes), axis=-1) * (z - linear.origin)[:, None, :])
    origins = np.broadcast_to(linear.origin, z.shape)
    lone = np.concatenate(
        [
            np.einsum("nr,nrcd->ncd", shares, lone_changes(runner, origins, z, features))
            for features in blocks(z.shape[1], len(z) * linear.intercepts.size)
        ],
        axis=-1,
    )
    # What features do only together is shared out by what they do alone, or else equally.
    total = np.einsum("nr,nrc->nc", shares, rule_outputs(runner, z) - linear.intercepts)
    sizes = np.abs(lone) + 1e-12 * np.abs(total)[..., None] + 1e-300
    return np.asarray(lone + ((total - lone.sum(axis=-1)) / sizes.sum(axis=-1))[..., None] * sizes)
