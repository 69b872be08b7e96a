"""The untrained model that a recipe gives for a table."""

from dataclasses import fields

import numpy as np

from fisplug.arrays import Array, HostArray
from fisplug.interfaces.backend import Backend
from fisplug.interfaces.stages import Layout
from fisplug.interfaces.structure import ColumnStats, Sample
from fisplug.model import Model
from fisplug.network import Network, compact_table
from fisplug.recipe import Recipe
from fisplug.scaler import Scaler, reach


def initial_model(
    recipe: Recipe,
    backend: Backend,
    X: Array,
    stats: ColumnStats,
    support: HostArray,
    n_outputs: int,
    dtype: str,
    random: np.random.RandomState,
) -> Model:
    stats = ColumnStats(*(getattr(stats, entry.name)[support] for entry in fields(stats)))
    n_features = len(stats.mean)
    table = compact_table(recipe.rule_base.table(recipe.n_sets, n_features), recipe.n_sets)
    stages = recipe.membership, recipe.tnorm, recipe.defuzzifier, recipe.consequent
    network = Network(*stages, recipe.n_sets, n_features, n_outputs, table)

    x_scaler = Scaler(*recipe.scaling.offset_and_unit(stats))
    z_scaler = Scaler(stats.mean, stats.deviation) if recipe.consequent.standardize else None
    sample = Sample(
        x_scaler.exact(stats.minimum),
        x_scaler.exact(stats.maximum),
        lambda: x_scaler.exact(backend.to_numpy(X)[:, support]),
    )
    largest = max(sample.maximum.max(), -sample.minimum.min())
    if not largest <= reach(np, dtype):
        raise ValueError(
            f"With {recipe.scaling}, X reaches {largest:.3g}, too large to train on in {dtype}. "
            "Use scaling='minmax', or dtype='float64'."
        )

    center, width = recipe.init.place(sample, recipe.n_sets, random)
    layout = Layout(center, width, network.n_rules, n_outputs)
    values = {
        stage.kind: {
            name: np.asarray(array, dtype=dtype)
            for name, array in stage.initial_params(layout).items()
        }
        for stage in stages
    }
    return Model(support, x_scaler, z_scaler, network, values, dtype)
