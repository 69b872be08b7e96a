"""Which features each head sees, and where its rules lie."""

import math
from dataclasses import dataclass
from typing import final

import numpy as np

from fisplug import CoCo, HostArray, Initializer, RuleBase, Sample, parameter

COVERAGE = 0.85
"""The share of the features that some head is expected to see, up to 1000 features."""


@final
@dataclass(frozen=True)
class RandomHeads(RuleBase):
    """`n_heads` groups of `n_sets` rules, each group on `head_size` random features.

    None follows the article: 2% of the features and 200 heads, or 1% and 300 above 5000 features.
    Up to 1000 features there are enough heads to see 85% of them.
    """

    n_heads: int | None = parameter(None, at_least=1, below=100_000, whole=True, optional=True)
    head_size: int | None = parameter(None, at_least=1, whole=True, optional=True)

    def table(self, n_sets: HostArray) -> HostArray:
        return CoCo().table(n_sets)

    def rule_size(self, n_features: int) -> int:
        share = 0.02 if n_features <= 5000 else 0.01
        return min(self.head_size or max(1, round(share * n_features)), n_features)

    def heads(self, n_features: int, random: np.random.RandomState) -> HostArray:
        size = self.rule_size(n_features)
        count = 200 if n_features <= 5000 else 300
        if n_features <= 1000:
            count = math.ceil(-math.log(1 - COVERAGE) * n_features / size)
        count, draw = self.n_heads or count, np.random.default_rng(random.randint(2**31))
        if n_features > 1000:
            return np.sort([draw.choice(n_features, size, replace=False) for _ in range(count)])
        # Few features may each be vital, so they are dealt out in turn: none is missed by chance.
        deals = [draw.permutation(n_features) for _ in range(math.ceil(count * size / n_features))]
        hands = [np.resize(deal, (math.ceil(n_features / size), size)) for deal in deals]
        return np.sort(np.concatenate(hands)[:count])


@final
@dataclass(frozen=True)
class FuzzyCMeans(Initializer):
    """Centres by fuzzy c-means with fuzzifier 2, on a random `share` of the rows for each head."""

    width: float = parameter(1.0, above=0)
    share: float = parameter(0.8, above=0)

    def place(
        self, sample: Sample, n_sets: int, random: np.random.RandomState
    ) -> tuple[HostArray, HostArray]:
        return self.place_in_heads(sample, np.arange(len(sample.minimum))[None], n_sets, random)

    def place_in_heads(
        self, sample: Sample, heads: HostArray, n_sets: int, random: np.random.RandomState
    ) -> tuple[HostArray, HostArray]:
        picked = sample.pick(2000, random)
        columns, weights = sample.rows(picked).T.copy(), sample.weights[picked]
        count = max(1, round(min(self.share, 1) * len(picked)))
        centers = []
        for group in np.array_split(heads, min(len(heads), 1 + heads.size * count // 2**18)):
            rows = random.random_sample((len(group), len(picked))).argsort(axis=1)[:, :count]
            blocks = columns[group[:, :, None], rows[:, None, :]]
            centers.append(_centers(blocks, weights[rows][:, None, :], n_sets, random))
        center = np.concatenate(centers).reshape(-1, heads.shape[1])
        return center, np.full_like(center, self.width)


def _centers(
    x: HostArray, weights: HostArray, count: int, random: np.random.RandomState
) -> HostArray:
    """For several heads at once: (T, count, K) from x of shape (T, K, N)."""
    shares = random.random_sample((len(x), count, x.shape[2]))
    shares /= shares.sum(axis=1, keepdims=True)
    squares = (x * x).sum(axis=1, keepdims=True)
    found = np.empty((len(x), count, x.shape[1]))
    active = np.arange(len(x))
    for _ in range(300):
        pulls = shares * shares * weights
        found[active] = centers = pulls @ x.mT / pulls.sum(axis=2, keepdims=True)
        distances = squares - 2 * centers @ x + (centers * centers).sum(axis=2, keepdims=True)
        before, shares = shares, 1 / np.maximum(distances, 1e-12)
        shares /= shares.sum(axis=1, keepdims=True)
        moving = np.abs(shares - before).max(axis=(1, 2)) >= 1e-4
        if not moving.any():
            break
        if not moving.all():
            x, weights, shares, squares, active = (
                a[moving] for a in (x, weights, shares, squares, active)
            )
    return found
