"""The consequents by ridge regression, for fixed rule weights, with leave-one-out outputs.

Row n of the design Phi holds w_nr phi(z_n) for every rule r. The system is Phi' Phi or Phi Phi',
whichever is smaller. The backend builds it, in float64, and SciPy factors it.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from fisplug.arrays import Array, HostArray
from fisplug.model import Runner
from fisplug.training.data import TrainingSet

MAX_UNKNOWNS = 30_000
JUDGED_ROWS = 2000
"""Leave-one-out errors are taken on at most this many rows."""
FIRST, MOST = 1e-2, 1e3
"""Where the search for a penalty begins and ends, in multiples of the system's mean eigenvalue."""
LEAST = 0.02
"""The same, for each row. Below it, rules gain a little by huge consequents that cancel out, and
can no longer be read."""


class Tuning(NamedTuple):
    """A penalty is added to the summed loss, times half the squared weights."""

    held_out: HostArray
    """The leave-one-out outputs with the best penalty tried. Those are powers of 10 apart."""
    penalty: float
    """At the bottom of a parabola through that one and its neighbours."""


class Ridge(ABC):
    def __init__(self, runner: Runner, data: TrainingSet) -> None:
        self._runner, self._data, self._xp = runner, data, runner.xp
        self._put, self._get = data.backend.from_numpy, data.backend.to_numpy
        self._sizes = runner.feature_sizes(data.X)
        # Each param gets the same prior share of an output. So a bias is all but free.
        self._scales = {n: math.sqrt(max(self._sizes.values()) / k) for n, k in self._sizes.items()}
        roots = 1.0 if data.given_weights is None else np.sqrt(data.host_weights)[:, None]
        self._roots = np.broadcast_to(roots, (len(data), 1))
        self.judged = data.pick(JUDGED_ROWS)
        self._system = self._build()
        self._unit = float(np.trace(self._system)) / len(self._system) or 1.0
        self._factored: tuple[float, HostArray] | None = None

    def tune(self, start: float | None) -> Tuning:
        """Walk from this penalty for as long as the leave-one-out error clearly falls."""
        least = LEAST * self._unit / len(self._data)
        # Under a heavy penalty the error is level, and would not show the way down.
        base = min(max(start or FIRST * self._unit, least), self._unit / 10)
        weights = self._data.host_weights[self.judged]
        targets = self._data.host_targets[self.judged]
        outputs, errors = {}, {}

        def error(power: int) -> float:
            if power not in errors:
                outputs[power] = self.held_out(base * 10.0**power)
                errors[power] = float(weights @ ((outputs[power] - targets) ** 2).sum(axis=1))
            return errors[power]

        best = 0
        # A level stretch is crossed towards more shrinkage, and never towards less.
        for move, factor in ((1, 1 + 1e-4), (-1, 1 - 3e-3)):
            while least / 3 < base * 10.0 ** (best + move) < 2 * MOST * self._unit:
                if not error(best) * factor > error(best + move):
                    break
                best += move
        lowest = error(best)
        left, right = (errors.get(best + side, lowest) - lowest for side in (-1, 1))
        shift = (left - right) / (2 * (left + right)) if min(left, right) > 0 else 0.0
        return Tuning(outputs[best], base * 10.0 ** (best + shift))

    def held_out(self, penalty: float) -> HostArray:
        """The outputs of the judged rows, each from a fit without that row."""
        residuals = (
            self._held_out_residuals(self._inverse_factor(penalty)) / self._roots[self.judged]
        )
        return np.asarray(self._data.host_targets[self.judged] - residuals)

    def solve(self, penalty: float, targets: HostArray | None = None) -> dict[str, HostArray]:
        """The consequent's params, for the data's targets or for these."""
        factor = self._inverse_factor(penalty)
        flat = self._coefficients(factor, targets)
        by_rule = flat.reshape(self._runner.network.n_rules, -1, flat.shape[1]).mT
        blocks = np.split(by_rule, np.cumsum(list(self._sizes.values()))[:-1], axis=2)
        return {
            name: (block * scale).reshape(self._runner.values["consequent"][name].shape)
            for (name, scale), block in zip(self._scales.items(), blocks, strict=True)
        }

    def _inverse_factor(self, penalty: float) -> HostArray:
        """L^-1, where L L' is the system plus the penalty."""
        if self._factored is None or self._factored[0] != penalty:
            self._factored, added, failed = None, max(penalty, 1e-12 * self._unit), True
            while failed:  # rounding can leave a singular system a little below zero
                matrix = self._system.copy().T
                matrix[np.diag_indices_from(matrix)] += added
                factor, failed = lapack.dpotrf(matrix, lower=True, overwrite_a=True)
                added *= 100
            self._factored = penalty, lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
        return self._factored[1]

    def _weights_and_features(self, rows: Array) -> tuple[Array, Array]:
        runner, xp = self._runner, self._xp
        raw = runner.read(rows)
        weights = runner.circuit.weights(runner.values, runner.x(raw))[0]
        features = runner.circuit.features(runner.z(raw))
        blocks = [features[n] if s == 1 else features[n] * s for n, s in self._scales.items()]
        joined = xp.astype(xp.concat(blocks, axis=-1), xp.float64, copy=False)
        weights = xp.astype(weights, xp.float64)
        if joined.ndim == 3:  # each rule has its own, so the design does not factor
            return xp.ones_like(weights[:, :1]), xp.reshape(
                joined * weights[..., None], (rows.shape[0], -1)
            )
        return weights, joined

    @abstractmethod
    def _build(self) -> HostArray: ...

    @abstractmethod
    def _coefficients(self, factor: HostArray, targets: HostArray | None) -> HostArray:
        """(R K, C), for K features."""

    @abstractmethod
    def _held_out_residuals(self, factor: HostArray) -> HostArray: ...


class _Tall(Ridge):
    def _build(self) -> HostArray:
        runner, data = self._runner, self._data
        n_unknowns = runner.network.n_rules * sum(self._sizes.values())
        # A tile's product is as large as the system, so a tile must not be much smaller.
        row_bytes = 8 * max(n_unknowns // 4, runner.circuit.row_size(antecedents=True))
        self._tiles = runner.tiler.cut(len(data), row_bytes)
        system = None
        if len(self.judged) < len(data):
            at_once = max(2, math.prod(data.X.shape) // (2 * n_unknowns**2))
            system = self._get(runner.tiler.sum(self._square, self._tiles, at_once))
        self._judged_design = self._get(self._design(data.rows(self.judged), self.judged))
        self._own_moments = self._moments(data.host_targets)
        return _checked(self._judged_design.T @ self._judged_design if system is None else system)

    def _design(self, rows: Array, where: HostArray | slice) -> Array:
        weights, features = self._weights_and_features(rows)
        weights = weights * self._put(self._roots[where])
        design = weights.mT[:, None, :] * features.mT
        return self._xp.reshape(design, (-1, rows.shape[0])).mT

    def _square(self, rows: slice) -> Array:
        design = self._design(self._data.X[rows, :], rows)
        return design.mT @ design

    def _moments(self, targets: HostArray) -> HostArray:
        """Phi' t."""
        if len(self.judged) == len(targets):
            return np.asarray(self._judged_design.T @ (targets * self._roots))

        def of_tile(rows: slice) -> Array:
            weights, features = self._weights_and_features(self._data.X[rows, :])
            pulls = self._put(targets[rows] * self._roots[rows] ** 2)
            return self._xp.reshape(
                features.mT @ (weights.mT[:, :, None] * pulls), (-1, pulls.shape[1])
            )

        return self._get(self._runner.tiler.sum(of_tile, self._tiles))

    def _coefficients(self, factor: HostArray, targets: HostArray | None) -> HostArray:
        moments = self._own_moments if targets is None else self._moments(targets)
        return np.asarray(factor.T @ (factor @ moments))

    def _held_out_residuals(self, factor: HostArray) -> HostArray:
        whitened = blas.dtrmm(1.0, factor, self._judged_design, side=1, lower=True, trans_a=True)
        leverages = np.einsum("np,np->n", whitened, whitened)[:, None]
        targets = self._data.host_targets[self.judged] * self._roots[self.judged]
        residuals = targets - whitened @ (factor @ self._own_moments)
        return np.asarray(residuals / np.maximum(1 - leverages, 1e-12))


class _Wide(Ridge):
    def _build(self) -> HostArray:
        xp, X, tiler = self._xp, self._data.X, self._runner.tiler
        tiles = self._runner.cut(X.shape[0])
        parts = list(tiler.map(lambda rows: self._weights_and_features(X[rows, :]), tiles))
        self._weights, self._features = (xp.concat(list(part)) for part in zip(*parts, strict=True))
        self._weights = self._weights * self._put(self._roots)
        del parts
        system = np.require(self._get(self._features @ self._features.mT), requirements="W")
        weights = self._get(self._weights)
        for rows in tiler.cut(len(system), 8 * len(system)):
            system[rows] *= weights[rows] @ weights.T
        return _checked(system)

    def _duals(self, factor: HostArray, targets: HostArray | None) -> HostArray:
        targets = self._data.host_targets if targets is None else targets
        return np.asarray(factor.T @ (factor @ (targets * self._roots)))

    def _coefficients(self, factor: HostArray, targets: HostArray | None) -> HostArray:
        duals = self._put(self._duals(factor, targets))
        by_rule = self._features.mT @ (self._weights.mT[:, :, None] * duals)
        return self._get(by_rule).reshape(-1, duals.shape[1])

    def _held_out_residuals(self, factor: HostArray) -> HostArray:
        diagonal = np.einsum("ij,ij->j", factor, factor)[:, None]
        return np.asarray((self._duals(factor, None) / diagonal)[self.judged])


def _checked(system: HostArray) -> HostArray:
    if not np.isfinite(np.trace(system)):
        raise ValueError("One of the model's parts gives values that are not finite on this data.")
    return system


def count_unknowns(runner: Runner, X: Array) -> int:
    """The number of consequent params for each output."""
    if not (sizes := runner.feature_sizes(X)):
        raise ValueError(
            f"Least squares needs a consequent that is linear in its params, and "
            f"{runner.network.consequent} has no `features`. Use solver='gradient'."
        )
    return runner.network.n_rules * sum(sizes.values())


def ridge_for(runner: Runner, data: TrainingSet) -> Ridge:
    n_unknowns = count_unknowns(runner, data.X)
    if min(n_unknowns, len(data)) > MAX_UNKNOWNS:
        raise ValueError(
            f"Least squares on {len(data):,} rows and {n_unknowns:,} unknowns is too large: one of "
            f"the two must be at most {MAX_UNKNOWNS:,}. Use solver='gradient', or fewer rules."
        )
    # The tall form needs a further product for its leverages, so it must be clearly smaller.
    tall = n_unknowns < len(data) * (0.6 if len(data) <= JUDGED_ROWS else 1)
    return (_Tall if tall else _Wide)(runner, data)
