"""Settings that differ by column: `n_sets=[2, 5, 3]` or `membership={"age": "triangular"}`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from numbers import Integral
from typing import Any

import numpy as np

from fisplug.arrays import HostArray
from fisplug.spelling import unknown_name


@dataclass(frozen=True)
class Columns:
    """The user's columns."""

    kept: HostArray
    """A mask of those that the model reads."""
    names: Sequence[str] | None = None

    def spread(self, setting: str, given: Any, default: Any) -> list[Any]:
        """One value for each kept column, from a list of them all or a mapping of some."""
        if not isinstance(given, Mapping):
            if len(given) != len(self.kept):
                raise ValueError(
                    f"{setting} has {len(given)} entries, and X has {len(self.kept)} columns."
                )
            return list(compress(given, self.kept))
        values = [default] * len(self.kept)
        for column, value in given.items():
            values[self.index(setting, column)] = value
        return list(compress(values, self.kept))

    def index(self, setting: str, column: object) -> int:
        names = [] if self.names is None else list(self.names)
        if isinstance(column, Integral) and 0 <= int(column) < len(self.kept):
            return int(column)
        if column in names:
            return names.index(column)
        if isinstance(column, str) and names:
            raise ValueError(f"In {setting}: {unknown_name('column', column, names)}")
        raise ValueError(
            f"{setting} names the column {column!r}. Use an index from 0 to {len(self.kept) - 1}, "
            "or the name of a data frame's column."
        )


def is_by_column(value: object) -> bool:
    return isinstance(value, Mapping | list | tuple | np.ndarray)
