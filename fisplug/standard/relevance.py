"""A scaling that stretches the features that matter, and shrinks the rest."""

from dataclasses import dataclass
from typing import final

import numpy as np
from numpy.linalg import norm

from fisplug.arrays import HostArray
from fisplug.interfaces.component import parameter
from fisplug.interfaces.structure import ColumnStats, Sample, Scaling
from fisplug.sampling import clearly_lower

FOLDS = 3
SAFE_MARGIN = 0.6
LEAST = 1e-3
"""No feature shrinks further than this, so none is lost outright."""


@final
@dataclass(frozen=True)
class RelevanceScaling(Scaling):
    """Standardised features, each multiplied by how much the target depends on it.

    That is the root mean square slope of a kernel ridge regression along the feature, fitted again
    in the new scale for up to `rounds` rounds. It is used only if it clearly predicts held-out rows
    better than equal scales do, and never with more features than rows.
    """

    rounds: int = parameter(6, at_least=0, whole=True)

    def offset_and_unit(self, stats: ColumnStats) -> tuple[HostArray, HostArray]:
        return stats.mean, stats.deviation

    def relevance(self, sample: Sample, random: np.random.RandomState) -> HostArray | float:
        n_fitted = int(np.clip(sample.n_rows / 8, 260, 1200))
        picked = sample.pick(3 * n_fitted, random)
        if len(picked) < max(len(sample.minimum), 10 * FOLDS):
            return 1.0
        x, targets, weights = sample.rows(picked), sample.targets[picked], sample.weights[picked]
        # Two classes are one target twice over.
        targets = (
            targets[:, 1:] if sample.classes is not None and targets.shape[1] == 2 else targets
        )
        error = _squared_error if sample.classes is None else _margin_error
        folds = random.permutation(len(x)) % FOLDS

        # Among many features the first round sees only trends, and would lose a U shape for good.
        floors = [_lone_effects(x[folds != k], targets[folds != k]) for k in range(FOLDS)]
        scales, history = np.ones((FOLDS, x.shape[1])), []
        for _ in range(self.rounds + 1):
            tried, errors = norm(scales, axis=0) / FOLDS**0.5, np.empty(len(x))
            for fold in range(FOLDS):
                held, fitted = folds == fold, random.permutation(np.flatnonzero(folds != fold))
                fitted = fitted[:n_fitted]
                smoother = _Smoother(x[fitted] * scales[fold], targets[fitted], weights[fitted])
                predicted = smoother.predict(x[held] * scales[fold])
                errors[held] = error(predicted, targets[held]) * weights[held]
                slopes = _normalized(scales[fold] * smoother.slopes(random))
                scales[fold] = _normalized(np.maximum(slopes, floors[fold]))
            history.append((errors, tried))
            best = int(np.argmin([errors.sum() for errors, _ in history]))
            if len(history) - best > 2:
                break
        return history[best][1] if clearly_lower(history[best][0], history[0][0], 2) else 1.0


def _squared_error(predicted: HostArray, targets: HostArray) -> HostArray:
    return np.asarray(((predicted - targets) ** 2).sum(axis=1))


def _margin_error(predicted: HostArray, one_hot: HostArray) -> HostArray:
    """How far a row is from being safely right. Coming closer to 0 and 1 beyond that is no gain."""
    if one_hot.shape[1] == 1:
        predicted, one_hot = np.c_[predicted, 1 - predicted], np.c_[one_hot, 1 - one_hot]
    rival = np.where(one_hot, -np.inf, predicted).max(axis=1)
    return np.asarray(np.maximum(SAFE_MARGIN + rival - (predicted * one_hot).sum(axis=1), 0) ** 2)


def _lone_effects(x: HostArray, targets: HostArray) -> HostArray:
    """How much each feature explains by itself, in bins and beyond chance, on the scales' scale."""
    n_bins = 6
    centered = (targets - targets.mean(axis=0)) / (norm(targets - targets.mean(axis=0)) or 1)
    # Ties fall into one bin, or sorted rows would lend a meaning to their order.
    edges = np.quantile(x, np.arange(1, n_bins) / n_bins, axis=0, method="lower")
    bins = (x > edges[:, None, :] + 1e-6).sum(axis=0)
    members = [bins == index for index in range(n_bins)]
    explained = sum(
        ((m.T @ centered) ** 2).sum(axis=1) / np.maximum(m.sum(axis=0), 1) for m in members
    )
    return np.asarray(np.sqrt(np.maximum(explained - 2.5 * n_bins / len(x), 0) * x.shape[1]))


def _normalized(scales: HostArray) -> HostArray:
    size = norm(scales) / len(scales) ** 0.5
    return np.maximum(scales / size, LEAST) if size > 0 else np.ones_like(scales)


class _Smoother:
    """Kernel ridge regression with k = 1 / (1 + distance / reach), which needs no tuning."""

    def __init__(self, x: HostArray, targets: HostArray, weights: HostArray) -> None:
        from scipy.linalg import cho_factor, cho_solve

        self._x, self._mean = x, weights @ targets / weights.sum()
        self._reach = 2 * (2 * x.var(axis=0).sum()) ** 0.5 or 1.0
        self._distances = self._distances_from(x)
        self._kernel = 1 / (1 + self._distances)
        system = self._kernel + np.diag(0.1 * weights.mean() / weights)
        factor = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
        self._duals = cho_solve(factor, targets - self._mean, check_finite=False)

    def predict(self, x: HostArray) -> HostArray:
        return np.asarray(1 / (1 + self._distances_from(x)) @ self._duals + self._mean)

    def slopes(self, random: np.random.RandomState) -> HostArray:
        """Along each feature, up to a common factor."""
        x, duals = self._x, self._duals
        if duals.shape[1] > 4:  # a few random mixes of many targets have the same mean square
            duals = duals @ random.normal(size=(duals.shape[1], 4))
        pulls = self._kernel**2 / self._distances
        slopes = [pulls @ (x * dual[:, None]) - (pulls @ dual)[:, None] * x for dual in duals.T]
        return np.asarray(norm(np.concatenate(slopes), axis=0))

    def _distances_from(self, x: HostArray) -> HostArray:
        # The small constant rounds off the kernel's tip, where its slope has no direction.
        x, known = x / self._reach, self._x / self._reach
        left = np.c_[-2 * x, (x * x).sum(axis=1) + 1e-6, np.ones(len(x))]
        right = np.c_[known, np.ones(len(known)), (known * known).sum(axis=1)]
        return np.asarray(np.sqrt(left @ right.T))
