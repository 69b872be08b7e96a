"""Drawing rows, and comparing errors on them."""

import numpy as np

from fisplug.arrays import HostArray


def pick_rows(
    n_rows: int, count: int, classes: HostArray | None, random: np.random.RandomState
) -> HostArray:
    """The sorted indices of `count` random rows, or of all. Each class keeps its share."""
    if count >= n_rows:
        return np.arange(n_rows)
    if n_rows > (plenty := max(200_000, 4 * count)):  # a full shuffle would take much memory
        order = np.random.default_rng(random.randint(2**31)).choice(n_rows, plenty, replace=False)
    else:
        order = random.permutation(n_rows)
    if classes is not None:
        order = order[np.argsort(classes[order], kind="stable")]
    # Even steps through the shuffled classes take each one's share, rounded up or down.
    return np.sort(order[(2 * np.arange(count) + 1) * len(order) // (2 * count)])


def clearly_lower(errors: HostArray, others: HostArray, margin: float) -> bool:
    """Whether the same rows' errors are lower on average, by that many standard errors."""
    gains = others - errors
    return bool(gains.mean() > margin * gains.std() / len(gains) ** 0.5 + 1e-9)
