"""The one training loop."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from fisplug.arrays import Array, map_arrays
from fisplug.interfaces.backend import State
from fisplug.model import Model, Runner
from fisplug.recipe import Recipe
from fisplug.tiles import Tiler
from fisplug.training.objectives import objective_for
from fisplug.training.stability import refuse_divergence, safe_rate


@dataclass(frozen=True)
class History:
    first_loss: float
    losses: list[float]
    """Before each epoch's update; with mini-batches, the mean over the epoch's steps."""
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
    backend, xp, n_rows = tiler.backend, tiler.backend.xp, X.shape[0]
    objective = objective_for(Runner(model, tiler, model.dtype), recipe, X, targets)
    rate = safe_rate(xp, recipe, objective, model.network.n_features)

    def step(state: State, batch: Array | None = None) -> tuple[State, Array]:
        loss, gradient = objective.loss_and_gradient(state[0], batch)
        vector, rest = recipe.optimizer.update(xp, state[0], gradient, state[1:], rate)
        return (vector, *rest), loss

    def batched_epochs(state: State, size: int) -> Iterator[tuple[State, Array]]:
        batch_step = backend.compiled(step)
        while True:
            order, total = backend.from_numpy(random.permutation(n_rows)), 0.0
            for start in range(0, n_rows, size):
                batch = order[start : min(start + size, n_rows)]
                state, loss = batch_step(state, batch)
                total = total + loss * (batch.shape[0] / n_rows)
            yield state, total

    def mean_loss(outputs: Array) -> Array:
        return xp.mean(recipe.loss.row_losses(xp, outputs, targets))

    state = (objective.start, *recipe.optimizer.start(xp, objective.start))
    if recipe.batch_size is None:
        epochs, before = backend.iterate(step, state), []
    else:
        # The first epoch's mean may already have diverged, so it is no yardstick.
        epochs = batched_epochs(state, recipe.batch_size)
        before = [mean_loss(objective.outputs(state[0]))]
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
    curve = backend.to_numpy(xp.stack([*before, *losses, mean_loss(outputs)])).tolist()
    refuse_divergence(curve, recipe, rate)
    history = History(curve[0], curve[len(before) : -1], curve[-1], rate)
    values = map_arrays(backend.to_numpy, objective.values(state[0]))
    return replace(model, values=values), history, outputs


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
