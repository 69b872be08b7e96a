"""A fitted model described in a few lines."""

import numpy as np

from fisplug.interfaces.backend import Backend
from fisplug.progress import Progress
from fisplug.recipe import Recipe
from fisplug.scaler import varying
from fisplug.settings import REGULARIZERS

EVEN_FIRING = 0.1


class Summary(str):
    """Text that a prompt or a notebook shows without quotes."""

    def __repr__(self) -> str:
        return str(self)


def summarize(
    title: str, progress: Progress, recipe: Recipe, backend: Backend, n_rows: int
) -> Summary:
    model, history, network = progress.model, progress.history, progress.model.network
    counts = {
        stage.kind: sum(
            a.size for name, a in model.values[stage.kind].items() if name not in stage.fixed
        )
        for stage in network.stages
    }
    consequent = counts.pop("consequent")
    antecedent = sum(counts.values())
    n_varying = int((varying(model.stats) | model.support).sum())
    left_out = {
        "constant": len(model.support) - n_varying,
        "pruned": n_varying - network.n_features,
    }
    others = " and ".join(f"{count:,} {why}" for why, count in left_out.items() if count)
    batches = f"batches of {recipe.batch_size}" if recipe.batch_size else "full batch"
    sets = str(network.n_sets if network.columns is None else recipe.n_sets[0])
    if np.ptp(recipe.n_sets):
        sets = f"{recipe.n_sets.min()} to {recipe.n_sets.max()}"
    library = backend.xp.__name__.removeprefix("array_api_compat.").partition(".")[0]
    solver = "" if recipe.solver == "gradient" else recipe.solver.replace("_", " ")
    steps = f"{recipe.optimizer}, rate {history.rate:.3g}" if history.rate else ""
    decay = f"weight decay {history.weight_decay:.3g}" if history.weight_decay else ""
    best = f" (kept epoch {history.best_epoch:,})" if history.best_epoch else ""
    extras = [f"{name} {getattr(recipe, name)}" for name in REGULARIZERS if getattr(recipe, name)]
    lines = {
        "Data": f"{n_rows:,} rows, {network.n_features:,} features"
        + (f" (and {others}, left out)" if others else "")
        + f", {network.n_outputs:,} output{'s' * (network.n_outputs > 1)}",
        "Scaling": recipe.scaling,
        "Membership": f"{network.membership}, {sets} sets per feature from {recipe.init}",
        "Rule base": f"{recipe.rule_base}, {network.n_rules:,} rules",
        "T-norm": network.tnorm,
        "Defuzzifier": network.defuzzifier,
        "Consequent": network.consequent,
        "Parameters": f"{antecedent + consequent:,}: {antecedent:,} antecedent"
        + ("" if recipe.train_antecedents else " (frozen)")
        + f", {consequent:,} consequent",
        "Solver": ", ".join(filter(None, [solver, steps, decay, *extras])),
        "Training": f"{len(history.losses):,} epoch{'s' * (len(history.losses) != 1)}{best}, "
        f"{batches}, {model.dtype} on {library} ({backend.device or 'cpu'})",
        "Loss": f"{recipe.loss}, from {history.first_loss:.4g} to {history.final_loss:.4g}",
    }
    for number, phase in enumerate(progress.phases, 1):
        kept = f"kept {len(phase.features):,} features and {len(phase.rules):,} rules"
        lines[f"Phase {number}"] = f"{phase.name}, {len(phase.loss_curve):,} epochs, {kept}"
    if network.n_rules == 1:
        lines["Note"] = "There is only one rule, so the model is in effect linear."
    elif history.firing_spread < EVEN_FIRING:
        lines["Note"] = (
            f"The rules fire almost equally on all rows (their weights vary by "
            f"{history.firing_spread:.1%}), so the model is in effect linear."
        )
    return Summary("\n".join([title, *(f"  {label:<12} {text}" for label, text in lines.items())]))


def without_training(summary: Summary) -> Summary:
    """For a model that was written down and has seen no data."""
    title, *lines = summary.splitlines()
    of_training = ("Data", "Solver", "Training", "Loss", "Note")
    kept = [line for line in lines if line.split()[0] not in of_training]
    return Summary("\n".join([title.replace("own preset", "written rules"), *kept]))
