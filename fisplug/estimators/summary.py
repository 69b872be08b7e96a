"""A fitted model described in a few lines."""

from fisplug.interfaces.backend import Backend
from fisplug.model import Model
from fisplug.recipe import Recipe
from fisplug.training.loop import History


class Summary(str):
    """Text that a prompt or a notebook shows without quotes."""

    def __repr__(self) -> str:
        return str(self)


def summarize(
    title: str, model: Model, recipe: Recipe, history: History, backend: Backend, n_rows: int
) -> Summary:
    network = model.network
    counts = {kind: sum(a.size for a in params.values()) for kind, params in model.values.items()}
    consequent = counts.pop("consequent")
    antecedent = sum(counts.values())
    constant = len(model.support) - network.n_features
    batches = f"batches of {recipe.batch_size}" if recipe.batch_size else "full batch"
    sets = " to ".join(map(str, sorted({recipe.n_sets.min(), recipe.n_sets.max()})))
    library = backend.xp.__name__.removeprefix("array_api_compat.").partition(".")[0]
    solver = "" if recipe.solver == "gradient" else recipe.solver.replace("_", " ")
    steps = f"{recipe.optimizer}, rate {history.rate:.3g}" if history.rate else ""
    decay = f"weight decay {history.weight_decay:.3g}" if history.weight_decay else ""
    best = f" (kept epoch {history.best_epoch:,})" if history.best_epoch else ""
    lines = {
        "Data": f"{n_rows:,} rows, {network.n_features:,} features"
        + (f" (and {constant:,} constant, left out)" if constant else "")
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
        "Solver": ", ".join(filter(None, [solver, steps, decay])),
        "Training": f"{len(history.losses):,} epoch{'s' * (len(history.losses) != 1)}{best}, "
        f"{batches}, {model.dtype} on {library} ({backend.device or 'cpu'})",
        "Loss": f"{recipe.loss}, from {history.first_loss:.4g} to {history.final_loss:.4g}",
    }
    return Summary("\n".join([title, *(f"  {label:<12} {text}" for label, text in lines.items())]))
