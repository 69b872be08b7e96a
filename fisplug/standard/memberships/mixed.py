from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Self, final

import numpy as np

from fisplug.arrays import Array, Forward, HostArray, Namespace, Params
from fisplug.interfaces.columns import Columns
from fisplug.interfaces.stages import Layout, Membership
from fisplug.standard.memberships.gaussian import Gaussian


@final
@dataclass(frozen=True)
class Mixed(Membership):
    """A shape for each feature, or for each set. `membership=[...]` or `{...}` builds it.

    Every shape in use is evaluated on all the sets, so time grows with their number.
    """

    shapes: tuple[tuple[Membership, ...], ...] = ((Gaussian(),),)
    """By feature, then by set. A single entry stands for all the features, or all its sets."""

    @cached_property
    def members(self) -> tuple[Membership, ...]:
        """The distinct shapes. The param "shape" holds each set's index in these."""
        return tuple(dict.fromkeys(chain(*self.shapes)))

    @property
    def lower_bound(self) -> float:
        return min(member.lower_bound for member in self.members)

    @property
    def lengths(self) -> tuple[str, ...]:
        return _union(member.lengths for member in self.members)

    @property
    def positive(self) -> tuple[str, ...]:
        return _union(member.positive for member in self.members)

    @property
    def fixed(self) -> tuple[str, ...]:
        return ("shape", *_union(member.fixed for member in self.members))

    def checked(self) -> Self:
        shapes = tuple(tuple(shape.checked() for shape in sets) for sets in self.shapes)
        return replace(self, shapes=shapes)

    def for_columns(self, columns: Columns) -> Self:
        if len(self.shapes) == 1:
            return self
        return replace(self, shapes=tuple(columns.spread("membership", self.shapes, None)))

    def initial_params(self, layout: Layout) -> dict[str, HostArray]:
        shape = np.zeros_like(layout.center)
        by_feature = self.shapes * (layout.n_features // len(self.shapes))
        for feature, (sets, count) in enumerate(zip(by_feature, layout.n_sets, strict=True)):
            if len(sets) not in (1, count):
                raise ValueError(
                    f"membership gives {len(sets)} shapes for a feature with {count} sets. Give "
                    "one shape for each set, or change n_sets."
                )
            shape[:count, feature] = [self.members.index(member) for member in sets]
        # Shapes share the params of one name. Where a set's own lacks it, another's value stays.
        params: dict[str, HostArray] = {}
        for index, member in enumerate(self.members):
            for name, start in member.initial_params(layout).items():
                params[name] = np.where(shape == index, start, params.get(name, start))
        return params | {"shape": shape}

    def degree(self, xp: Namespace, params: Params, x: Array) -> Array:
        return _select(xp, params, [member.degree(xp, params, x) for member in self.members])

    def forward(self, xp: Namespace, params: Params, x: Array, /) -> Forward:
        logs = [member.forward(xp, params, x)[0] for member in self.members]
        return _select(xp, params, logs), None

    def __repr__(self) -> str:
        return f"Mixed({', '.join(map(repr, self.members))})"


def _select(xp: Namespace, params: Params, by_member: list[Array]) -> Array:
    result = by_member[0]
    for index, own in enumerate(by_member[1:], 1):
        result = xp.where(params["shape"] == index, own, result)
    return result


def _union(groups: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(chain(*groups)))
