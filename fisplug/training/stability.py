"""Keeping default learning rates safe, and refusing a run that diverged."""

import math
from collections.abc import Callable

from fisplug.interfaces.stages import Stage
from fisplug.recipe import Recipe
from fisplug.training.objective import Objective

DIVERGED = 10
"""A final loss of this many times the first is divergence."""
DIVERGED_AT_DEFAULT = 1e6
"""The same at a preset's rate. Adam's first steps overshoot far on wide data and then recover,
so a short run that ends there is only unfinished."""


class TrainingError(ValueError):
    """Training began, and gave no model."""


class Divergence(TrainingError):
    """A lower rate may help."""


def safe_rate(objective: Objective) -> float:
    """The user's rate as it is, or the preset's, lowered if training could diverge at it."""
    xp, recipe = objective.runner.xp, objective.recipe
    rate, linear = recipe.learning_rate, recipe.optimizer.linear
    batched = recipe.batch_size is not None
    at_risk = linear or (batched and {"batch_size", "drop_rule"} & recipe.overridden)
    if "learning_rate" in recipe.overridden or not at_risk:
        return rate
    curvatures = objective.row_curvatures()
    if curvatures is None:
        return rate
    curvatures = curvatures + (recipe.weight_decay or 0)
    if not batched:
        # The mean bounds the Hessian's largest eigenvalue, and descent is stable below 2 / that.
        mean = float(xp.mean(curvatures))
        return rate if rate * mean < 2 else 1 / mean
    largest, n_features = float(xp.max(curvatures)), objective.runner.network.consequent_size
    # Adam moves every weight by about the rate, so it moves an output by rate |phi|_1 at most.
    return min(rate, 1 / (largest if linear else math.sqrt((n_features + 1) * largest)))


def refuse_divergence(
    curve: list[float],
    recipe: Recipe,
    rate: float | None,
    blank_loss: float,
    unsound_stage: Callable[[], Stage | None],
) -> None:
    """`curve[e]` is the loss after e epochs, and `blank_loss` that of outputs of zero."""
    if not math.isfinite(curve[0]):
        raise TrainingError(
            f"The loss is {curve[0]} before the first epoch: one of the model's parts gives "
            "values that are not finite on this data."
        )
    recovers = not ("learning_rate" in recipe.overridden or recipe.optimizer.linear)
    factor = DIVERGED_AT_DEFAULT if recovers else DIVERGED
    limit = curve[0] + (factor - 1) * max(abs(curve[0]), abs(blank_loss))
    last_sound = max(epoch for epoch, loss in enumerate(curve) if -math.inf < loss <= limit)
    if last_sound < len(curve) - 1 and rate is not None:
        how = f"at epoch {last_sound + 1}: the loss went from {curve[0]:.3g} to {curve[-1]:.3g}"
        raise diverged(rate, how, unsound_stage())


def diverged(rate: float | None, how: str, unsound: Stage | None) -> TrainingError:
    if unsound is None:
        return Divergence(f"Training diverged {how}. Lower learning_rate, which is {rate:g}.")
    return TrainingError(
        f"The gradient of {unsound} is not finite on this data. Look for a root, a logarithm or a "
        "division at 0, as on a set's centre; `fisplug.testing.check` tries such cases."
    )
