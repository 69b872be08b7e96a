"""Taking columns into a trained model, once they begin to vary."""

from dataclasses import astuple, replace

import numpy as np

from fisplug.arrays import HostArray
from fisplug.interfaces.structure import ColumnStats
from fisplug.model import Model
from fisplug.scaler import Scaler, varying


def widened_stats(model: Model, latest: ColumnStats) -> ColumnStats:
    """The model's own, except for constant columns in which the latest rows differ."""
    old = model.stats
    low, high = np.minimum(old.minimum, latest.minimum), np.maximum(old.maximum, latest.maximum)
    # As if half of the rows held the old constant.
    gap = (latest.mean - old.mean) / 2
    both = ColumnStats(low, high, old.mean + gap, np.hypot(latest.deviation / 2**0.5, gap))
    new = varying(both) & ~varying(old)
    return ColumnStats(*np.where(new, astuple(both), astuple(old)))


def grown(model: Model, fresh: Model) -> Model:
    """The fresh, wider model, with all that the trained one has learnt of its own columns."""
    old = model.support[fresh.support]
    refusal = ValueError(
        f"The columns {np.flatnonzero(fresh.support & ~model.support).tolist()} were constant so "
        "far and now vary, and this model's rules cannot take in more. Start again, with first "
        "rows in which they vary."
    )
    if model.network.columns is not None:
        raise refusal

    def merged(trained: HostArray, start: HostArray) -> HostArray:
        if trained.shape == start.shape:
            return trained
        if start.shape != (*trained.shape[:-1], len(old)) or trained.shape[-1] != old.sum():
            raise refusal
        result = start.copy()
        result[..., old] = trained
        return result

    def scaler(trained: Scaler, start: Scaler) -> Scaler:
        return Scaler(merged(trained.offset, start.offset), merged(trained.unit, start.unit))

    values = {
        kind: {name: merged(model.values[kind][name], start) for name, start in params.items()}
        for kind, params in fresh.values.items()
    }
    return replace(fresh, x_scaler=scaler(model.x_scaler, fresh.x_scaler), values=values)
