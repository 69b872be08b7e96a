"""From fuzzy sets to the rules that share them, and back."""

import math

import numpy as np

from fisplug.arrays import Array, HostArray, finite_below, log_of_zero
from fisplug.interfaces.backend import Backend
from fisplug.interfaces.structure import MAX_RULES

MAX_LINKS = 200_000_000


def compact_table(table: HostArray, n_sets: HostArray) -> HostArray | None:
    """A rule base's table, checked; None for the one that needs no look-up."""
    table, n_features = np.asarray(table), len(n_sets)
    if table.shape[1:] != (n_features,) or table.dtype.kind not in "iu" or not table.size:
        raise ValueError(
            f"A rule base must give integers of shape (rules, {n_features}); got {table.dtype} of "
            f"shape {table.shape}."
        )
    if len(table) > MAX_RULES:
        raise ValueError(f"The rule base has {len(table):,} rules; the limit is {MAX_RULES:,}.")
    if (table.max(axis=0) >= n_sets).any() or table.min() < -1:
        rule, feature = np.argwhere((table >= n_sets) | (table < -1))[0]
        raise ValueError(
            f"Rule {rule} takes set {table[rule, feature]} of a feature with {n_sets[feature]} "
            "sets. Indices count from 0; raise n_sets for more."
        )
    if len(table) == n_sets.max() and (table == np.arange(len(table))[:, None]).all():
        return None
    if (links := table.size * int(n_sets.max())) > MAX_LINKS:
        raise ValueError(
            f"Rules x features x sets is {links:,}, and for rules that share sets the limit is "
            f"{MAX_LINKS:,}. Use rule_base='coco', or fewer of one of them."
        )
    return table.astype(np.int64)


class Wiring:
    """A rule table on one backend. It moves ln mu, so a feature that is left out adds 0."""

    def __init__(self, table: HostArray, n_sets: int, backend: Backend, dtype: str) -> None:
        self._xp, self._shape, n_features = backend.xp, table.shape, table.shape[1]
        self._has_gaps = bool((table < 0).any())
        cells = np.where(table < 0, n_sets, table) * n_features + np.arange(n_features)
        self._cells = backend.from_numpy(cells.ravel())
        uses = table[:, None, :] == np.arange(n_sets)[:, None]
        self._uses = backend.from_numpy(uses.astype(dtype))  # (R, S, D)

    def gather(self, by_set: Array) -> Array:
        """(N, S, D) to (N, R, D)."""
        xp = self._xp
        if self._has_gaps:
            by_set = xp.concat([by_set, xp.zeros_like(by_set[:, :1, :])], axis=1)
        picked = xp.take(self._flat(by_set), self._cells, axis=1)
        return xp.reshape(picked, (-1, *self._shape))

    def scatter(self, by_rule: Array) -> Array:
        """The pullback of `gather`."""
        turn = self._xp.permute_dims
        return turn(turn(self._uses, (2, 1, 0)) @ turn(by_rule, (2, 1, 0)), (2, 1, 0))

    def total(self, by_set: Array) -> Array:
        """The sum of `gather` over the features, (N, R), as one matrix product."""
        xp = self._xp
        totals = (self._flat(self._uses) @ self._flat(finite_below(xp, by_set)).mT).mT
        return xp.where(totals > log_of_zero(xp, totals.dtype), totals, -math.inf)

    def spread(self, gradient: Array) -> Array:
        """The pullback of `total`."""
        flat = (self._flat(self._uses).mT @ gradient.mT).mT
        return self._xp.reshape(flat, (-1, *self._uses.shape[1:]))

    def _flat(self, array: Array) -> Array:
        return self._xp.reshape(array, (-1, array.shape[1] * array.shape[2]))
