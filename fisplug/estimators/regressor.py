from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags, check_array
from sklearn.utils.metaestimators import available_if

from fisplug.arrays import Array, HostArray
from fisplug.backends.selection import HOST, to_host
from fisplug.estimators.base import BaseTSK, Call, Targets
from fisplug.estimators.docstrings import ATTRIBUTES_DOC, PARAMETERS_DOC
from fisplug.estimators.validation import check_ranges
from fisplug.model import Runner
from fisplug.scaler import Scaler, column_stats
from fisplug.tiles import Tiler


class TSKRegressor(RegressorMixin, BaseTSK):  # type: ignore[misc]
    __doc__ = f"""A Takagi-Sugeno-Kang fuzzy regressor, for one target or several.

    Targets are standardised inside the model, and the loss is in those units.
    {PARAMETERS_DOC}
    Attributes
    ----------{ATTRIBUTES_DOC}"""

    @available_if(BaseTSK._can_stream)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """One epoch on these rows. The first call fixes the scaling of X and of y."""
        return self._fit_chunk(X, y, sample_weight)

    def predict(self, X: Any) -> Array:
        """Predictions in the targets' units, shaped like the y of `fit`.

        A float32 model returns float64 for targets that float32 would blur, such as timestamps.
        """
        return self._run(
            lambda run, X: run.outputs(X, partial(self._in_users_units, run)), X, "predict"
        )

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The coefficient of determination, R^2."""
        predicted = to_host(self.predict(X))
        return float(r2_score(to_host(y), predicted, sample_weight=to_host(sample_weight)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _in_users_units(self, runner: Runner, outputs: Array) -> Array:
        predicted = self._target_scaler.on(runner.tiler.backend).invert(outputs)
        if self._fits_float32:
            predicted = runner.xp.astype(predicted, runner.dtype, copy=False)
        return predicted[:, 0] if self._flat_target else predicted

    def _output_scaler(self) -> Scaler:
        return self._target_scaler

    def _output_names(self) -> list[str]:
        return self._target_names

    def _stand_in_targets(self, outputs: Sequence[Any], n_rows: int) -> HostArray:
        column = np.linspace(-1, 1, n_rows)
        return column if len(outputs) == 1 else np.tile(column[:, None], len(outputs))

    def _read_targets(
        self, y: Any, weights: HostArray | None
    ) -> tuple[HostArray, HostArray | None]:
        return check_array(y, ensure_2d=False, dtype=np.float64, input_name="y"), weights

    def _encode(self, y: HostArray, weights: HostArray | None, call: Call) -> Targets:
        table = y.reshape(len(y), -1)
        if not call.resume:
            self._flat_target = y.ndim == 1
            self._target_names = _target_names(call, table.shape[1])
            self._fit_target_scaler(table, None if weights is None else weights / weights.mean())
        if table.shape[1] != (expected := len(self._target_scaler.unit)):
            raise ValueError(f"y has {table.shape[1]} targets, and the model has {expected}.")
        return self._target_scaler.exact(table), None

    def _fit_target_scaler(self, table: HostArray, weights: HostArray | None) -> None:
        with Tiler(HOST, table, 1) as tiler:
            stats = column_stats(tiler, table, weights)
            check_ranges(stats, "y")
        mean, deviation = stats.mean, stats.deviation
        self._target_scaler = Scaler(mean, np.where(deviation > 0, deviation, 1.0))
        # Rounding must stay near 1e-4 deviations, and the farthest row's output must stay finite.
        resolved = (np.abs(mean) <= 1e3 * deviation) & (deviation > 1e-18) & (deviation < 1e18)
        self._fits_float32 = bool(resolved.all())


def _target_names(call: Call, count: int) -> list[str]:
    """Those of y's columns, or else of the written rules, or else numbers."""
    names = list(getattr(call.y, "columns", [getattr(call.y, "name", None)]))
    if len(names) != count or not all(name and isinstance(name, str) for name in names):
        names = call.outputs or (["y"] if count == 1 else [f"y{c}" for c in range(count)])
    elif count > 1 and call.outputs and names != list(call.outputs):
        raise ValueError(f"y must have the rules' targets, in order: {call.outputs}.")
    return list(map(str, names))
