"""The rows that a model trains on."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fisplug.arrays import Array, HostArray
from fisplug.interfaces.backend import Backend
from fisplug.sampling import pick_rows


@dataclass(frozen=True)
class TrainingSet:
    backend: Backend
    X: Array
    """On the backend, in the user's units, with all the user's columns."""
    host_targets: HostArray
    """(N, C): one-hot or standardised, in the dtype of training."""
    given_weights: HostArray | None
    """(N,), all positive; None where rows count alike."""
    classes: HostArray | None
    """Each row's class; None in regression."""

    def __len__(self) -> int:
        return len(self.host_targets)

    @cached_property
    def targets(self) -> Array:
        return self.backend.from_numpy(self.host_targets)

    @cached_property
    def host_weights(self) -> HostArray:
        """(N,) in float64, with a mean of 1."""
        if self.given_weights is None:
            return np.broadcast_to(1.0, len(self))
        weights = self.given_weights / self.given_weights.max()
        return np.asarray(weights / weights.mean())

    @cached_property
    def weights(self) -> Array | None:
        """(N, 1), with a mean of 1, like the targets in dtype and place."""
        if self.given_weights is None:
            return None
        return self.backend.from_numpy(self.host_weights.astype(self.host_targets.dtype)[:, None])

    def mean(self, by_row: Array) -> Array:
        return self.backend.xp.mean(by_row if self.weights is None else by_row * self.weights[:, 0])

    def rows(self, indices: HostArray) -> Array:
        """Those rows of X. The indices are sorted and distinct."""
        if len(indices) == len(self):
            return self.X
        return self.backend.xp.take(self.X, self.backend.from_numpy(indices), axis=0)

    def subset(self, indices: HostArray) -> TrainingSet:
        if len(indices) == len(self):
            return self
        weights, classes = (
            a if a is None else a[indices] for a in (self.given_weights, self.classes)
        )
        return TrainingSet(
            self.backend, self.rows(indices), self.host_targets[indices], weights, classes
        )

    def pick(self, count: int, random: np.random.RandomState | None = None) -> HostArray:
        """Without `random`, the same rows every time."""
        if count >= len(self):
            return np.arange(len(self))
        return pick_rows(len(self), count, self.classes, random or np.random.RandomState(0))

    def split(self, share: float, random: np.random.RandomState) -> tuple[TrainingSet, TrainingSet]:
        """The rows to train on, which keep at least one of each class, and those held out."""
        classes = np.zeros(len(self), int) if self.classes is None else self.classes
        order = random.permutation(len(self))
        spare = np.delete(order, np.unique(classes[order], return_index=True)[1])
        if not len(spare):
            raise ValueError("There are too few rows to hold any out for validation.")
        count = max(1, round(share * len(self)))
        held = np.sort(spare[pick_rows(len(spare), count, classes[spare], random)])
        return self.subset(np.delete(np.arange(len(self)), held)), self.subset(held)
