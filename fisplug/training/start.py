"""The untrained model that a recipe gives for a table."""

from dataclasses import fields

import numpy as np

from fisplug.arrays import Array, HostArray
from fisplug.interfaces.backend import Backend
from fisplug.interfaces.stages import Layout
from fisplug.interfaces.structure import ColumnStats, Sample
from fisplug.model import Model
from fisplug.network import Network
from fisplug.recipe import Recipe
from fisplug.scaler import Scaler, reach
from fisplug.wiring import compact_table


def initial_model(
    recipe: Recipe,
    backend: Backend,
    X: Array,
    stats: ColumnStats,
    support: HostArray,
    n_outputs: int,
    classes: HostArray | None,
    dtype: str,
    random: np.random.RandomState,
) -> Model:
    stats = ColumnStats(*(getattr(stats, entry.name)[support] for entry in fields(stats)))
    n_features = len(stats.mean)
    table = compact_table(recipe.rule_base.table(recipe.n_sets), recipe.n_sets)
    stages = recipe.membership, recipe.tnorm, recipe.defuzzifier, recipe.consequent
    network = Network(*stages, int(recipe.n_sets.max()), n_features, n_outputs, table)

    x_scaler = Scaler(*recipe.scaling.offset_and_unit(stats))
    z_scaler = Scaler(stats.mean, stats.deviation) if recipe.consequent.standardize else None
    sample = Sample(
        x_scaler.exact(stats.minimum),
        x_scaler.exact(stats.maximum),
        lambda: x_scaler.exact(backend.to_numpy(X)[:, support]),
        classes,
    )
    largest = max(sample.maximum.max(), -sample.minimum.min())
    if not largest <= reach(np, dtype):
        raise ValueError(
            f"With {recipe.scaling}, X reaches {largest:.3g}, too large to train on in {dtype}. "
            "Use scaling='minmax', or dtype='float64'."
        )

    center, width = _place(recipe, sample, random)
    layout = Layout(center, width, recipe.n_sets, network.n_rules, n_outputs)
    values = {
        stage.kind: {
            name: np.asarray(array, dtype=dtype)
            for name, array in stage.initial_params(layout).items()
        }
        for stage in stages
    }
    if not values["consequent"]:
        raise ValueError(f"{recipe.consequent} has nothing to train: give it `initial_params`.")
    return Model(support, x_scaler, z_scaler, network, values, dtype)


def _place(
    recipe: Recipe, sample: Sample, random: np.random.RandomState
) -> tuple[HostArray, HostArray]:
    """Centres and widths, (S, D). A feature with fewer sets repeats its last."""
    counts = np.unique(recipe.n_sets).tolist()
    if len(counts) == 1:
        return recipe.init.place(sample, counts[0], random)
    placed = np.empty((2, counts[-1], len(recipe.n_sets)))
    for count in counts:
        own = np.array(recipe.init.place(sample, count, random))
        # Sets of separate placings have nothing in common but their rank.
        ranks = np.argsort(own[:1], axis=1)[:, np.minimum(np.arange(counts[-1]), count - 1)]
        np.copyto(placed, np.take_along_axis(own, ranks, axis=1), where=recipe.n_sets == count)
    return placed[0], placed[1]
