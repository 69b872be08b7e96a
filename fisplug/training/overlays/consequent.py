from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from fisplug.arrays import Array, Forward, Namespace, Params
from fisplug.interfaces.stages import Consequent

Back = Callable[[Params], Params]
"""From the gradients of the effective params to those of the trained ones."""


@dataclass(frozen=True)
class Reparametrized(Consequent):
    """A consequent whose "weight" and "bias" are computed from further params."""

    inner: Consequent

    @abstractmethod
    def effective(self, xp: Namespace, params: Params) -> tuple[Params, Back]: ...

    @property
    def positive(self) -> tuple[str, ...]:
        return self.inner.positive

    @property
    def fixed(self) -> tuple[str, ...]:
        return self.inner.fixed

    def outputs(self, xp: Namespace, params: Params, z: Array) -> Array:
        return self.forward(xp, params, z)[0]

    def forward(self, xp: Namespace, params: Params, z: Array, /) -> Forward:
        effective, back = self.effective(xp, params)
        outputs, pullback = self.inner.forward(xp, params | effective, z)
        return outputs, pullback and (lambda gradient: (back(pullback(gradient)[0]), None))
