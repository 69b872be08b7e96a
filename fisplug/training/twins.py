"""Merging rules that pruning has made identical, as it does wherever values repeat."""

from dataclasses import replace

import numpy as np

from fisplug.arrays import HostArray
from fisplug.model import Model, Runner
from fisplug.progress import Progress
from fisplug.tiles import Tiler
from fisplug.training.data import TrainingSet
from fisplug.training.pruning import Selection, pruned


def without_twins(progress: Progress, data: TrainingSet, tiler: Tiler) -> Progress:
    """The same function, with each group of equal rules as one rule of their total weight."""
    model, network = progress.model, progress.model.network
    leaders = _first_equals(model)
    kept = leaders == np.arange(network.n_rules)
    if not network.n_outputs <= kept.sum() < network.n_rules:
        return progress

    def totals(by_rule: HostArray | None) -> HostArray:
        return np.asarray(np.bincount(leaders, by_rule, network.n_rules)[kept], np.float64)

    def smaller(whole: Model) -> Model:
        return pruned(whole, Selection(np.ones(network.n_features, bool), kept))

    merged = smaller(model)
    factors = totals(network.rule_weights)
    merged = replace(merged, network=replace(merged.network, rule_weights=factors))
    # Not every defuzzifier gives a rule of twice the strength twice the weight.
    rows = data.rows(data.pick(50))
    before, after = (
        data.backend.to_numpy(Runner(one, tiler, "float64").weights(rows))
        for one in (model, merged)
    )
    if not np.allclose(list(map(totals, before)), after, rtol=1e-9, atol=1e-12):
        return progress
    untrained = replace(model, values=model.values | {"membership": progress.first_sets})
    return replace(
        progress,
        model=merged,
        history=replace(progress.history, coverage=totals(progress.history.coverage)),
        first_sets=smaller(untrained).values["membership"],
    )


def _first_equals(model: Model) -> HostArray:
    """For each rule, the first with the same IF and THEN."""
    network = model.network
    sets = model.values["membership"].values() if network.rule_table is None else ()
    arrays = network.rule_table, network.columns, *sets, *model.values["consequent"].values()
    by_rule = [a for a in arrays if a is not None and a.shape[:1] == (network.n_rules,)]
    first: dict[bytes, int] = {}
    keys = (b"".join(a[rule].tobytes() for a in by_rule) for rule in range(network.n_rules))
    return np.array([first.setdefault(key, rule) for rule, key in enumerate(keys)])
