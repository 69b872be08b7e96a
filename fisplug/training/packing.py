"""A model's trained values as one flat vector."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from fisplug.arrays import Array, Namespace, at_least
from fisplug.interfaces.stages import Stage
from fisplug.network import Values


class Slot(NamedTuple):
    kind: str
    name: str
    where: slice
    shape: tuple[int, ...]


class Packing:
    """Lays out the params of the stages that train; all others keep the values given here.

    A param that must be positive is the size of its entry. So it trains directly, as the articles
    have it, yet is valid on either side of zero.
    """

    def __init__(self, xp: Namespace, values: Values, stages: Iterable[Stage]) -> None:
        self._xp, self._values = xp, values
        params = [
            (name not in stage.positive, stage.kind, name, array.shape)
            for stage in stages
            for name, array in values[stage.kind].items()
            if name not in stage.fixed
        ]
        self.slots: list[Slot] = []
        end = self._n_positive = 0
        for signed, kind, name, shape in sorted(params, key=lambda param: param[0]):
            start, end = end, end + math.prod(shape)
            self.slots.append(Slot(kind, name, slice(start, end), shape))
            self._n_positive = self._n_positive if signed else end

    def flatten(self, values: Values) -> list[Array]:
        """The pieces of the vector, from values or from their gradients."""
        return [self._xp.reshape(values[slot.kind][slot.name], (-1,)) for slot in self.slots]

    def unpack(self, vector: Array) -> Values:
        xp = self._xp
        values = {kind: dict(params) for kind, params in self._values.items()}
        for kind, name, where, shape in self.slots:
            piece = vector[where]
            if where.stop <= self._n_positive:
                piece = at_least(xp, xp.abs(piece), 1e-12)
            values[kind][name] = xp.reshape(piece, shape)
        return values

    def pull_back(self, vector: Array, gradient: Array) -> Array:
        """From the flattened gradient of `unpack`'s result to that of the vector."""
        if not (end := self._n_positive):
            return gradient
        xp, head = self._xp, gradient[:end]
        return xp.concat([xp.where(vector[:end] < 0, -head, head), gradient[end:]])
