from dataclasses import dataclass
from typing import final

import numpy as np

from fisplug.arrays import HostArray
from fisplug.interfaces.structure import MAX_RULES, RuleBase


@final
@dataclass(frozen=True)
class CoCo(RuleBase):
    """Rule r takes set r of every feature, so each rule has its sets to itself."""

    def table(self, n_sets: int, n_features: int) -> HostArray:
        return np.broadcast_to(np.arange(n_sets)[:, None], (n_sets, n_features))


@final
@dataclass(frozen=True)
class FullGrid(RuleBase):
    """One rule for each of the S^D combinations of sets."""

    def table(self, n_sets: int, n_features: int) -> HostArray:
        count = n_sets**n_features
        if count > MAX_RULES:
            in_full = f" = {count:,}" if count < 10**30 else ""
            raise ValueError(
                f"A full grid has {n_sets}^{n_features}{in_full} rules, and the limit is "
                f"{MAX_RULES:,}. Use rule_base='coco', which has one rule per set, or fewer "
                "features or sets."
            )
        return np.arange(count)[:, None] // n_sets ** np.arange(n_features)[::-1] % n_sets
