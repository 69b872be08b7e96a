"""The loss as a function of one flat vector, which is all that an optimiser sees."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

import numpy as np

from fisplug.arrays import Array
from fisplug.interfaces.learning import Loss
from fisplug.interfaces.stages import Stage
from fisplug.model import Runner
from fisplug.network import Values
from fisplug.recipe import Recipe
from fisplug.training.data import TrainingSet


class Tile(NamedTuple):
    """Some rows, ready to compute on."""

    x: Array | None
    """None while the antecedents are frozen."""
    rule_weights: Array | None
    """None while they train."""
    z: Array | None
    """None where the consequents read x."""
    row_weights: Array | None
    targets: Array
    log_factors: Array | None = None
    """-inf for each rule that is dropped."""


class Objective(ABC):
    holds_params: ClassVar[bool]
    """Whether the vector means the same for other rows."""

    def __init__(self, runner: Runner, recipe: Recipe, data: TrainingSet) -> None:
        self.runner, self.recipe, self.data = runner, recipe, data

    @abstractmethod
    def start(self) -> Array:
        """The vector of the untrained model."""

    @abstractmethod
    def loss_and_gradient(self, vector: Array, batch: Tile | None = None) -> tuple[Array, Array]:
        """Means over these rows, or over all rows."""

    @abstractmethod
    def passes(self, vector: Array) -> Iterator[tuple[Array, Array]]:
        """The outputs and the rule weights of the training rows, tile by tile."""

    @abstractmethod
    def values(self, vector: Array) -> Values: ...

    @abstractmethod
    def row_curvatures(self) -> Array | None:
        """A bound on each row's share of the Hessian, if the consequent is linear in its params."""

    def batches(self, random: np.random.RandomState) -> Iterator[Tile | None]:
        """Those of one epoch; None stands for all the rows."""
        yield None

    def unsound_stage(self) -> Stage | None:
        return None


def losses_and_slope(
    runner: Runner, loss: Loss, outputs: Array, targets: Array
) -> tuple[Array, Array]:
    """Each row's loss, and its gradient by the outputs."""
    slope = loss.gradient(runner.xp, outputs, targets)
    if slope is not None:
        return loss.row_losses(runner.xp, outputs, targets), slope
    losses, pullback = runner.tiler.backend.derive(loss.row_losses, outputs, targets)
    return losses, pullback(runner.xp.ones_like(losses))


def total_and_slope(
    runner: Runner, loss: Loss, outputs: Array, targets: Array, weights: Array | None
) -> tuple[Array, Array]:
    losses, slope = losses_and_slope(runner, loss, outputs, targets)
    if weights is not None:
        losses, slope = losses * weights[:, 0], slope * weights
    return runner.xp.sum(losses, axis=0), slope
