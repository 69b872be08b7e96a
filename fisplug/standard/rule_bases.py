import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, final

import numpy as np

from fisplug.arrays import HostArray
from fisplug.interfaces.columns import Columns, is_by_column
from fisplug.interfaces.component import Range, parameter
from fisplug.interfaces.structure import MAX_RULES, Initializer, RuleBase
from fisplug.standard.initializers import KMeans, Samples


@final
@dataclass(frozen=True)
class CoCo(RuleBase):
    """Rule r takes set r of every feature, so each rule has its sets to itself.

    A feature with fewer sets than there are rules gives each rule the nearest in rank.
    """

    def table(self, n_sets: HostArray) -> HostArray:
        count = n_sets.max()
        if n_sets.min() == count:
            return np.broadcast_to(np.arange(count)[:, None], (count, len(n_sets)))
        return np.asarray((2 * np.arange(count)[:, None] + 1) * n_sets // (2 * count))


@final
@dataclass(frozen=True)
class FullGrid(RuleBase):
    """One rule for each of the S^D combinations of sets."""

    def table(self, n_sets: HostArray) -> HostArray:
        bases, powers = (part.tolist() for part in np.unique(n_sets, return_counts=True))
        count = math.prod(map(pow, bases, powers))
        if count > MAX_RULES:
            factors = " x ".join(map("{}^{}".format, bases, powers))
            in_full = f" = {count:,}" if count < 10**30 else ""
            raise ValueError(
                f"A full grid has {factors}{in_full} rules, and the limit is {MAX_RULES:,}. Use "
                "rule_base='coco', 'per_cluster' or 'index_table', or fewer features or sets."
            )
        return np.asarray(np.arange(count)[:, None] // (count // np.cumprod(n_sets)) % n_sets)


@final
@dataclass(frozen=True)
class IndexTable(RuleBase):
    """The rules that you list, by the index of each one's set in each column.

    A rule is a list with None for a column that it leaves out, or a dict by column name or index.
    """

    rules: Sequence[Any] = ()

    def example(self) -> Self:
        return self if len(self.rules) else replace(self, rules=({0: 0}, {0: 1}))

    def for_columns(self, columns: Columns) -> Self:
        if not (
            is_by_column(self.rules) and len(self.rules) and all(map(is_by_column, self.rules))
        ):
            raise ValueError(
                "rule_base__rules must list the rules, as in "
                f"fisplug.IndexTable([[0, 2], [1, None]]) for two columns; got {self.rules!r}."
            )
        index = Range(at_least=-1, whole=True, optional=True)
        rules = (columns.spread("A rule", rule, None) for rule in self.rules)
        checked = (tuple(index.check("A set's index", cell) for cell in rule) for rule in rules)
        return replace(self, rules=tuple(checked))

    def table(self, n_sets: HostArray) -> HostArray:
        return np.array([[-1 if cell is None else cell for cell in rule] for rule in self.rules])

    def __repr__(self) -> str:
        rules = str(self.rules)
        return f"IndexTable({rules if len(rules) < 200 else f'<{len(self.rules)} rules>'})"


@final
@dataclass(frozen=True)
class PerCluster(RuleBase):
    """One rule for each of `n_sets` k-means clusters, with sets of its own around that centre."""

    width: float | None = parameter(1.0, above=0, optional=True)

    def own_sets(self, n_sets: int, n_rows: int) -> tuple[int, Initializer]:
        return n_sets, KMeans(self.width)

    def table(self, n_sets: HostArray) -> HostArray:
        return CoCo().table(n_sets)


@final
@dataclass(frozen=True)
class PerSample(RuleBase):
    """One rule for each training row, with sets of its own around that row.

    Above `max_rules` rows, that many are drawn, from each class in proportion to its size.
    """

    max_rules: int = parameter(300, at_least=1, below=MAX_RULES + 1, whole=True)
    width: float | None = parameter(1.0, above=0, optional=True)

    def own_sets(self, n_sets: int, n_rows: int) -> tuple[int, Initializer]:
        return min(self.max_rules, n_rows), Samples(self.width)

    def table(self, n_sets: HostArray) -> HostArray:
        return CoCo().table(n_sets)
