"""The objective in its general form."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from fisplug.arrays import Array, map_arrays
from fisplug.interfaces.stages import Stage
from fisplug.model import Runner
from fisplug.network import Backward, Values
from fisplug.recipe import Recipe
from fisplug.tiles import long_axis_last
from fisplug.training.data import TrainingSet
from fisplug.training.objective import Objective, Tile, total_and_slope
from fisplug.training.packing import Packing
from fisplug.training.regularizers import batch_normalized, dropped_rules, uniformity_slope

UNDECAYED = {"bias", "gamma", "beta", "feature_gate", "rule_gate"}


class TiledObjective(Objective):
    """The general form: the vector holds the params, and a gradient is a sum over tiles."""

    holds_params = True

    def __init__(self, runner: Runner, recipe: Recipe, data: TrainingSet) -> None:
        super().__init__(runner, recipe, data)
        xp, network, frozen = runner.xp, runner.network, not recipe.train_antecedents
        self._rule_weights = runner.weights(data.X) if frozen and not recipe.drop_rule else None
        self._stages = network.stages[-1:] if frozen else network.stages
        runner.circuit.prepare_gradients(runner.values, [stage.kind for stage in self._stages])
        self._packing = Packing(xp, runner.values, self._stages)
        self._decay = None
        if recipe.weight_decay:
            decays = map_arrays(xp.zeros_like, runner.values)
            for name in set(decays["consequent"]) - UNDECAYED:
                decays["consequent"][name] += recipe.weight_decay
            self._decay = xp.concat(self._packing.flatten(decays))

        # Scaled tiles are kept if most fit the budget. Mini-batches are new rows every time.
        copies = 2 if network.consequent.standardize and not frozen else 1
        self._row_bytes = copies * network.n_features * runner.itemsize
        room = data.backend.cache_bytes / self._row_bytes
        room = 0 if recipe.batch_size or 2 * room < len(data) else room
        # Not on the threads: once glibc's heap for a thread is nearly full of kept tiles, it maps
        # and unmaps another for every tile's temporaries, which more than doubles the time.
        self._tiles: list[Tile | slice] = [
            self._load(rows) if rows.stop <= room else rows for rows in self._cut(len(data))
        ]

    def start(self) -> Array:
        return self.runner.xp.concat(self._packing.flatten(self.runner.values))

    def loss_and_gradient(self, vector: Array, batch: Tile | None = None) -> tuple[Array, Array]:
        runner, xp, values = self.runner, self.runner.xp, self.values(vector)
        n_rows = len(self.data) if batch is None else batch.targets.shape[0]
        tiles = self._tiles if batch is None else self._split(batch, self._cut(n_rows))
        evening = self._evening(values, tiles, n_rows)

        def of_tile(rows: Tile | slice) -> Array:
            tile = self._load(rows)
            outputs, _, backward = self._forward(values, tile, evening)
            loss, slope = total_and_slope(
                runner, self.recipe.loss, outputs, tile.targets, tile.row_weights
            )
            return xp.concat([*self._packing.flatten(backward(slope)), loss[None]])

        total = runner.tiler.sum(of_tile, tiles)
        total /= n_rows
        gradient = self._packing.pull_back(vector, total[:-1])
        if self._decay is not None:
            gradient = gradient + self._decay * vector
        return xp.sum(total[-1:], axis=0), gradient  # a view would keep all of `total` alive

    def batches(self, random: np.random.RandomState) -> Iterator[Tile | None]:
        runner, data, recipe, n_rows = self.runner, self.data, self.recipe, len(self.data)
        if (size := recipe.batch_size) is None:
            yield None
            return
        order = data.backend.from_numpy(random.permutation(n_rows))
        # Many small batches are picked and scaled at once, as each call costs more than its work.
        together = size * max(1, data.backend.tile_bytes // (size * self._row_bytes))
        for start in range(0, n_rows, together):
            block = self._load(order[start : min(start + together, n_rows)])
            count = block.targets.shape[0]
            if recipe.drop_rule:
                logs = dropped_rules((count, runner.network.n_rules), recipe.drop_rule, random)
                block = block._replace(
                    log_factors=data.backend.from_numpy(logs.astype(data.host_targets.dtype))
                )
            cuts = [slice(first, min(first + size, count)) for first in range(0, count, size)]
            for batch in self._split(block, cuts):
                if recipe.batch_norm:
                    batch = batch._replace(z=batch_normalized(runner.xp, batch.z))
                yield batch

    def passes(self, vector: Array) -> Iterator[tuple[Array, Array]]:
        values = self.values(vector)
        return self.runner.tiler.map(
            lambda rows: self._forward(values, self._load(rows))[:2], self._tiles
        )

    def values(self, vector: Array) -> Values:
        return self._packing.unpack(vector)

    def with_consequents(self, vector: Array, values: Values) -> Array:
        """The vector with these values' consequents in place of its own."""
        slots, pieces = self._packing.slots, self._packing.flatten(values)
        return self.runner.xp.concat(
            [
                piece if slot.kind == "consequent" else vector[slot.where]
                for slot, piece in zip(slots, pieces, strict=True)
            ]
        )

    def row_curvatures(self) -> Array | None:
        runner, xp = self.runner, self.runner.xp
        if not runner.feature_sizes(self.data.X):
            return None

        def of_tile(rows: Tile | slice) -> Array:
            tile = self._load(rows)
            features = runner.circuit.features(tile.x if tile.z is None else tile.z)
            squares: Array = sum(xp.vecdot(block, block) for block in features.values())
            squares = xp.max(squares, axis=1) if squares.ndim == 2 else squares
            return squares if tile.row_weights is None else squares * tile.row_weights[:, 0]

        return runner.tiler.concat(of_tile, self._tiles)

    def unsound_stage(self) -> Stage | None:
        xp, gradient = self.runner.xp, self.loss_and_gradient(self.start())[1]
        faulty = {s.kind for s in self._packing.slots if not xp.all(xp.isfinite(gradient[s.where]))}
        return next((stage for stage in self._stages[::-1] if stage.kind in faulty), None)

    def _cut(self, n_rows: int) -> list[slice]:
        return self.runner.cut(n_rows, antecedents=self._rule_weights is None)

    def _split(self, tile: Tile, cuts: list[slice]) -> list[Tile]:
        if len(cuts) == 1:
            return [tile]
        xp = self.runner.xp
        return [
            Tile(*(part if part is None else long_axis_last(xp, part[rows, :]) for part in tile))
            for rows in cuts
        ]

    def _load(self, rows: Tile | slice | Array) -> Tile:
        if isinstance(rows, Tile):
            return rows
        runner, xp, data = self.runner, self.runner.xp, self.data

        def pick(table: Array) -> Array:
            return table[rows, :] if isinstance(rows, slice) else xp.take(table, rows, axis=0)

        rule_weights, row_weights, targets = (
            table if table is None else long_axis_last(xp, pick(table))
            for table in (self._rule_weights, data.weights, data.targets)
        )
        raw = runner.read(pick(data.X))
        x = runner.x(raw) if rule_weights is None else None
        z = runner.z(raw) if x is None or runner.network.consequent.standardize else None
        return Tile(x, rule_weights, z, row_weights, targets)

    def _evening(self, values: Values, tiles: Sequence[Tile | slice], n_rows: int) -> Array | None:
        """What uniform regularisation adds to the gradient of each row's rule weights."""
        runner, strength = self.runner, self.recipe.uniform_penalty
        if not (strength and self.recipe.train_antecedents):
            return None

        def of_tile(rows: Tile | slice) -> Array:
            tile = self._load(rows)
            weights = runner.circuit.weights(values, tile.x, tile.log_factors)[0]
            return runner.xp.sum(_weighted(weights, tile.row_weights), axis=0)

        return uniformity_slope(
            runner.tiler.sum(of_tile, tiles) / n_rows, strength, runner.network.n_outputs
        )

    def _forward(
        self, values: Values, tile: Tile, evening: Array | None = None
    ) -> tuple[Array, Array, Backward]:
        """The outputs, the rule weights, and the way back from the outputs."""
        circuit, z = self.runner.circuit, tile.x if tile.z is None else tile.z
        weights, pull = tile.rule_weights, None
        if weights is None:
            weights, pull = circuit.weights(values, tile.x, tile.log_factors)

        def backward(gradient: Array) -> Values:
            assert pull is not None
            return pull(
                gradient if evening is None else gradient + _weighted(evening, tile.row_weights)
            )

        trains = self.recipe.train_antecedents
        outputs, whole = circuit.outputs(values, z, weights, backward if trains else None)
        return outputs, weights, whole


def _weighted(values: Array, row_weights: Array | None) -> Array:
    return values if row_weights is None else values * row_weights
