from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags, check_array

from fisplug.arrays import Array, HostArray
from fisplug.backends.selection import HOST
from fisplug.estimators.base import ATTRIBUTES_DOC, BaseTSK, on_host
from fisplug.estimators.parameters import PARAMETERS_DOC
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

    def predict(self, X: Any) -> Array:
        """Predictions in the targets' units, shaped like the y of `fit`.

        A float32 model returns float64 for targets that float32 would blur, such as timestamps.
        """

        def in_users_units(runner: Runner, X: Array) -> Array:
            predicted = self._target_scaler.on(runner.tiler.backend).invert(runner.outputs(X))
            if self._fits_float32:
                predicted = runner.xp.astype(predicted, runner.dtype, copy=False)
            return predicted[:, 0] if self._flat_target else predicted

        return self._run(in_users_units, X, "predict")

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The coefficient of determination, R^2."""
        predicted = on_host(self.predict(X))
        return float(r2_score(on_host(y), predicted, sample_weight=on_host(sample_weight)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _encode(self, y: Any, dtype: str) -> HostArray:
        y = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        self._flat_target = y.ndim == 1
        y = y.reshape(len(y), -1)
        with Tiler(HOST, y, 1) as tiler:
            stats = column_stats(tiler, y)
            check_ranges(stats, "y")
        mean, deviation = stats.mean, stats.deviation
        self._target_scaler = Scaler(mean, np.where(deviation > 0, deviation, 1.0))
        # Rounding must stay near 1e-4 deviations, and the farthest row's output must stay finite.
        resolved = (np.abs(mean) <= 1e3 * deviation) & (deviation > 1e-18) & (deviation < 1e18)
        self._fits_float32 = bool(resolved.all())
        targets: HostArray = self._target_scaler.exact(y).astype(dtype)
        return targets
