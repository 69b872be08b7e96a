from itertools import combinations

import numpy as np

from fisplug import HostArray


def telling_rules(weights: HostArray, classes: HostArray | None) -> HostArray:
    """The rules that hold half of all the peak weights, or half of all the evidence on classes.

    That evidence is 1 - p, for a rule's smallest Mann-Whitney p-value over all pairs of classes.
    """
    from scipy.stats import mannwhitneyu

    kept = _upper_half(weights.max(axis=0))
    if classes is not None:
        groups = [weights[classes == label] for label in np.unique(classes)]
        tests = (mannwhitneyu(*pair, method="asymptotic") for pair in combinations(groups, 2))
        kept |= _upper_half(1 - np.nan_to_num([test.pvalue for test in tests], nan=1).min(axis=0))
    return kept


def _upper_half(scores: HostArray) -> HostArray:
    order = np.argsort(-scores, kind="stable")
    count = np.searchsorted(np.cumsum(scores[order]), scores.sum() / 2) + 1
    return np.isin(np.arange(len(scores)), order[:count])
