"""Choosing among a preset's options by leave-one-out error."""

from collections.abc import Sequence
from typing import NamedTuple

from fisplug.arrays import HostArray
from fisplug.model import Model, Runner
from fisplug.recipe import Recipe
from fisplug.sampling import clearly_lower
from fisplug.tiles import Tiler
from fisplug.training.data import TrainingSet
from fisplug.training.least_squares import LeastSquares
from fisplug.training.ridge import count_unknowns

MARGIN = 0.5
"""How many standard errors a larger model must gain, to be worth having."""


class Candidate(NamedTuple):
    recipe: Recipe
    model: Model
    penalty: float | None = None
    """The ridge penalty that suits it, if the search saw enough of the rows to know."""


def best_candidate(candidates: Sequence[Candidate], data: TrainingSet, tiler: Tiler) -> Candidate:
    if len(candidates) == 1:
        return candidates[0]
    ordered = sorted(candidates, key=_size)
    runners = [Runner(one.model, tiler, one.model.dtype) for one in ordered]
    some = data.subset(data.pick(_affordable_rows(len(data), count_unknowns(runners[-1], data.X))))

    best, lowest = ordered[0], None
    penalties: dict[str, float] = {}  # each search begins where its nearest kin's ended
    for candidate, runner in zip(ordered, runners, strict=True):
        n_rules = runner.network.n_rules
        if n_rules == 1 and lowest is not None and _same_consequents(candidate, best):
            continue  # a lone rule has all the weight, whatever its antecedents
        kin = repr(runner.network.stages) if n_rules > 1 else ""
        penalty, errors = _judge(runner, candidate.recipe, some, penalties.get(kin))
        penalties[kin] = penalty
        margin = MARGIN if _size(candidate) > _size(best) else 0
        if lowest is None or clearly_lower(errors, lowest, margin):
            known = penalty if 3 * len(some) >= len(data) else None
            best, lowest = candidate._replace(penalty=known), errors
    return best


def _judge(
    runner: Runner, recipe: Recipe, data: TrainingSet, start: float | None
) -> tuple[float, HostArray]:
    """The best penalty and the rows' errors. The system is freed before the next is built."""
    solver = LeastSquares(runner, recipe, data, start=start)
    return solver.penalty, solver.row_errors()


def _size(candidate: Candidate) -> int:
    return candidate.model.network.n_rules * candidate.model.network.n_features


def _same_consequents(first: Candidate, second: Candidate) -> bool:
    same_inputs = first.model.x_scaler is second.model.x_scaler
    return same_inputs and first.recipe.consequent == second.recipe.consequent


def _affordable_rows(n_rows: int, n_unknowns: int) -> int:
    """The most rows on which one solve stays within a budget that grows with the table."""
    multiplications = min(6e7 * max(1, n_rows / 700) ** 2, 1.5e10)
    return int(max(multiplications ** (1 / 3), multiplications / n_unknowns**2))
