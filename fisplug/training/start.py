"""The untrained model that a recipe gives for a table."""

from collections.abc import Container
from dataclasses import replace
from typing import Any

import numpy as np

from fisplug.arrays import HostArray
from fisplug.interfaces.structure import MAX_RULES, ColumnStats, Sample
from fisplug.model import Model, assembled
from fisplug.network import Network
from fisplug.recipe import Recipe
from fisplug.scaler import Scaler, reach
from fisplug.training.data import TrainingSet
from fisplug.wiring import compact_table

MAX_VALUES = 500_000_000


def _check_size(count: int, what: str, n_features: int, n_outputs: int) -> None:
    if count * n_features * (n_outputs + 2) > MAX_VALUES:
        raise ValueError(
            f"{count:,} {what} on {n_features:,} features with {n_outputs:,} outputs would take "
            f"more than {MAX_VALUES:,} values, which is the limit. Use fewer {what} or features."
        )


class Starter:
    """Builds models for one table. Recipes that agree on the scaling or the sets share them."""

    def __init__(
        self,
        data: TrainingSet,
        stats: ColumnStats,
        support: HostArray,
        random: np.random.RandomState,
    ) -> None:
        self._data, self._all_stats, self._support, self._random = data, stats, support, random
        self._stats, self._dtype = stats.of(support), data.host_targets.dtype.name
        self._known: dict[str, Any] = {}

    def model(self, recipe: Recipe) -> Model:
        n_features, n_sets = len(recipe.n_sets), int(recipe.n_sets.max())
        n_outputs = self._data.host_targets.shape[1]
        _check_size(n_sets, "sets", n_features, n_outputs)
        heads = recipe.rule_base.heads(n_features, self._random)
        table = compact_table(recipe.rule_base.table(recipe.n_sets), recipe.n_sets)
        network = Network(*recipe.stages, n_sets, n_features, n_outputs, table)
        _check_size(network.n_rules, "rules", n_features, n_outputs)
        scaler = self._once(self._scaler, recipe, recipe.scaling)
        sample = self._sample(scaler)
        if heads is None:
            placed = self._once(
                self._place, recipe, recipe.scaling, recipe.init, recipe.n_sets.tobytes()
            )
        elif len(heads) * n_sets > MAX_RULES:
            raise ValueError(f"{recipe.rule_base} gives more than {MAX_RULES:,} rules.")
        else:
            placed = recipe.init.place_in_heads(sample, heads, n_sets, self._random)
            network = replace(network, n_sets=len(placed[0]), columns=heads.repeat(n_sets, axis=0))
        model = assembled(
            network, self._support, self._all_stats, scaler, placed, recipe.n_sets, self._dtype
        )
        if recipe.init.seeds_biases and table is None and heads is None:
            self._seed_biases(model, sample, placed[0])
        return model

    def _once(self, build: Any, recipe: Recipe, *settings: Any) -> Any:
        if (key := repr(settings)) not in self._known:
            self._known[key] = build(recipe)
        return self._known[key]

    def _scaler(self, recipe: Recipe) -> Scaler:
        scaler = Scaler(*recipe.scaling.offset_and_unit(self._stats))
        sample = self._sample(scaler)
        largest = max(sample.maximum.max(), -sample.minimum.min())
        if not largest <= reach(np, self._dtype):
            raise ValueError(
                f"With {recipe.scaling}, X reaches {largest:.3g}, too large to train on in "
                f"{self._dtype}. Use scaling='minmax', or dtype='float64'."
            )
        return replace(scaler, unit=scaler.unit / recipe.scaling.relevance(sample, self._random))

    def _sample(self, scaler: Scaler) -> Sample:
        data, stats = self._data, self._stats

        def rows(indices: HostArray) -> HostArray:
            raw = data.backend.to_numpy(data.rows(indices))
            return np.asarray(scaler.exact(raw if self._support.all() else raw[:, self._support]))

        ends = scaler.exact(stats.minimum), scaler.exact(stats.maximum)
        return Sample(*ends, rows, data.host_targets, data.host_weights, data.classes)

    def _place(self, recipe: Recipe) -> tuple[HostArray, HostArray]:
        """Centres and widths, (S, D). A feature with fewer sets repeats its last."""
        sample = self._sample(self._once(self._scaler, recipe, recipe.scaling))
        fewest, most = int(recipe.n_sets.min()), int(recipe.n_sets.max())
        if fewest == most:
            return recipe.init.place(sample, most, self._random)
        placed = np.empty((2, most, len(recipe.n_sets)))
        for count in np.unique(recipe.n_sets).tolist():
            own = np.array(recipe.init.place(sample, count, self._random))
            # Sets of separate placings have nothing in common but their rank.
            ranks = np.argsort(own[:1], axis=1)[:, np.minimum(np.arange(most), count - 1)]
            np.copyto(placed, np.take_along_axis(own, ranks, axis=1), where=recipe.n_sets == count)
        return placed[0], placed[1]

    def _seed_biases(self, model: Model, sample: Sample, center: HostArray) -> None:
        """Each rule's bias becomes the target of the row nearest to its centre."""
        if "bias" not in model.values["consequent"]:
            return
        nearest, bias = np.full(len(center), np.inf), model.values["consequent"]["bias"]
        n_blocks = 1 + sample.n_rows * max(center.shape) // 2**20
        for block in np.array_split(np.arange(sample.n_rows), min(n_blocks, sample.n_rows)):
            rows = sample.rows(block)
            # Rounded, so that the first of several equal rows is taken on any machine.
            gaps = np.round((rows * rows).sum(axis=1) - 2 * center @ rows.T, 7)
            closer = gaps.min(axis=1) < nearest
            nearest[closer] = gaps.min(axis=1)[closer]
            bias[closer] = sample.targets[block[gaps.argmin(axis=1)]][closer]


def continued(model: Model, recipe: Recipe, kept: Container[str]) -> Model:
    """The model's rules with the recipe's stages. Stages of the `kept` kinds keep their values."""
    membership, tnorm, defuzzifier, consequent = recipe.stages
    network = replace(
        model.network,
        membership=membership,
        tnorm=tnorm,
        defuzzifier=defuzzifier,
        consequent=consequent,
    )
    sets, shape = model.values["membership"], (network.n_sets, network.rule_size)
    placed = sets.get("center", np.zeros(shape)), sets.get("width", np.ones(shape))
    fresh = assembled(
        network, model.support, model.stats, model.x_scaler, placed, recipe.n_sets, model.dtype
    )
    same_inputs = consequent.standardize == model.network.consequent.standardize
    for stage in network.stages[: None if same_inputs else -1]:
        own = fresh.values[stage.kind]
        for name, trained in model.values[stage.kind].items() if stage.kind in kept else ():
            if name not in stage.fixed and name in own and own[name].shape == trained.shape:
                own[name] = trained
    return fresh
