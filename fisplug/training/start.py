"""The untrained model that a recipe gives for a table."""

from dataclasses import replace
from typing import Any

import numpy as np

from fisplug.arrays import HostArray
from fisplug.interfaces.stages import Layout
from fisplug.interfaces.structure import ColumnStats, Sample
from fisplug.model import Model
from fisplug.network import Network
from fisplug.recipe import Recipe
from fisplug.scaler import Scaler, reach
from fisplug.training.data import TrainingSet
from fisplug.wiring import compact_table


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
        self._known: list[tuple[tuple[Any, ...], Any]] = []

    def model(self, recipe: Recipe) -> Model:
        stats, n_outputs = self._stats, self._data.host_targets.shape[1]
        table = compact_table(recipe.rule_base.table(recipe.n_sets), recipe.n_sets)
        stages = recipe.membership, recipe.tnorm, recipe.defuzzifier, recipe.consequent
        network = Network(*stages, int(recipe.n_sets.max()), len(stats.mean), n_outputs, table)
        x_scaler = self._once(self._scaler, recipe, recipe.scaling)
        z_scaler = Scaler(stats.mean, stats.deviation) if recipe.consequent.standardize else None

        placed = self._once(
            self._place, recipe, recipe.scaling, recipe.init, recipe.n_sets.tobytes()
        )
        layout = Layout(placed[0], placed[1], recipe.n_sets, network.n_rules, n_outputs)
        values = {
            stage.kind: {
                name: np.asarray(array, dtype=self._dtype)
                for name, array in stage.initial_params(layout).items()
            }
            for stage in stages
        }
        if not values["consequent"]:
            raise ValueError(f"{recipe.consequent} has nothing to train: give it `initial_params`.")
        return Model(
            self._support, self._all_stats, x_scaler, z_scaler, network, values, self._dtype
        )

    def _once(self, build: Any, recipe: Recipe, *key: Any) -> Any:
        # A list, since a part need not be hashable.
        for known, result in self._known:
            if len(known) == len(key) and all(
                a is b or repr(a) == repr(b) for a, b in zip(known, key, strict=True)
            ):
                return result
        self._known.append((key, result := build(recipe)))
        return result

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
