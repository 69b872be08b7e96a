"""The one training loop."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from fisplug.arrays import Array
from fisplug.interfaces.backend import Backend, State
from fisplug.model import Model, Runner, map_values
from fisplug.recipe import Recipe
from fisplug.tiles import Tiler
from fisplug.training.objectives import Objective, objective_for

DIVERGED = 10
"""A final loss of this many times the first counts as divergence."""


@dataclass(frozen=True)
class History:
    losses: list[float]
    """The loss before each epoch's update."""
    final_loss: float
    rate: float


def train(
    model: Model,
    recipe: Recipe,
    tiler: Tiler,
    X: Array,
    targets: Array,
    random: np.random.RandomState,
    verbose: bool,
) -> tuple[Model, History, Array]:
    """The trained model, how training went, and the outputs on the training rows."""
    backend, xp = tiler.backend, tiler.backend.xp
    objective = objective_for(Runner(model, tiler, model.dtype), recipe, X, targets)
    rate = _rate(recipe, objective, backend)

    def step(state: State, batch: Array | None = None) -> tuple[State, Array]:
        loss, gradient = objective.loss_and_gradient(state[0], batch)
        vector, rest = recipe.optimizer.update(xp, state[0], gradient, state[1:], rate)
        return (vector, *rest), loss

    def batched_epochs(state: State, size: int) -> Iterator[tuple[State, Array]]:
        n_rows = X.shape[0]
        while True:
            order, total = backend.from_numpy(random.permutation(n_rows)), 0.0
            for start in range(0, n_rows, size):
                batch = order[start : min(start + size, n_rows)]
                state, loss = step(state, batch)
                total = total + loss * (batch.shape[0] / n_rows)
            yield state, total

    state = (objective.start, *recipe.optimizer.start(xp, objective.start))
    if recipe.batch_size is None:
        epochs = backend.iterate(step, state)
    else:
        epochs = batched_epochs(state, recipe.batch_size)
    losses = []
    with _progress(recipe.epochs, verbose) as advance:
        for state, loss in islice(epochs, recipe.epochs):  # noqa: B007
            losses.append(loss)
            # Reading a loss on a GPU would stall it, so there the check waits for the end.
            seen = float(loss) if backend.on_host else None
            advance(seen)
            if seen is not None and not math.isfinite(seen):
                break

    outputs = objective.outputs(state[0])
    losses.append(xp.mean(recipe.loss.row_losses(xp, outputs, targets)))
    curve = backend.to_numpy(xp.stack(losses)).tolist()
    _refuse_divergence(curve, rate, recipe.rate_is_default)
    values = map_values(backend.to_numpy, objective.values(state[0]))
    return replace(model, values=values), History(curve[:-1], curve[-1], rate), outputs


def _rate(recipe: Recipe, objective: Objective, backend: Backend) -> float:
    """The user's rate as it is, or the preset's, lowered if descent could diverge at it."""
    rate = recipe.learning_rate
    if not (recipe.rate_is_default and recipe.optimizer.linear):
        return rate
    curvatures = objective.row_curvatures()
    if curvatures is None:
        return rate
    if recipe.batch_size is not None:
        return min(rate, 1 / float(backend.xp.max(curvatures)))
    # The mean bounds the largest eigenvalue of the Hessian, and descent is stable below 2 / that.
    curvature = float(backend.xp.mean(curvatures))
    return rate if rate * curvature < 2 else 1 / curvature


@contextmanager
def _progress(epochs: int, verbose: bool) -> Iterator[Callable[[float | None], None]]:
    if not verbose:
        yield lambda loss: None
        return
    from tqdm.auto import tqdm

    with tqdm(total=epochs, desc="Training", unit="epoch") as bar:

        def advance(loss: float | None) -> None:
            if loss is not None:
                bar.set_postfix(loss=loss, refresh=False)
            bar.update()

        yield advance


def _refuse_divergence(curve: list[float], rate: float, rate_is_default: bool) -> None:
    """`curve[e]` is the loss after e epochs."""
    # Adam's first steps overshoot on wide data. At a preset's rate it recovers, so a short run
    # that ends in the overshoot is only unfinished.
    limit = math.inf if rate_is_default else DIVERGED * curve[0]
    sound = [epoch for epoch, loss in enumerate(curve) if math.isfinite(loss) and loss <= limit]
    if not sound:
        raise ValueError(
            f"The loss is {curve[0]} before the first epoch: one of the model's parts gives "
            "values that are not finite on this data."
        )
    if sound[-1] < len(curve) - 1:
        raise ValueError(
            f"Training diverged at epoch {sound[-1] + 1}: the loss went from {curve[0]:.3g} to "
            f"{curve[-1]:.3g}. Lower learning_rate, which is {rate:g}."
        )
