"""Checks on the user's data. Tensors are checked where they are; scikit-learn does the rest."""

import math
from collections.abc import Sequence
from datetime import date, time, timedelta
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    _check_sample_weight,
    assert_all_finite,
    column_or_1d,
    validate_data,
)

from fisplug.arrays import Array, HostArray
from fisplug.backends.selection import HOST
from fisplug.interfaces.backend import Backend
from fisplug.interfaces.structure import ColumnStats

FLOATS = (np.float64, np.float32)


def read_table(estimator: BaseEstimator, X: Any, home: Backend, *, reset: bool) -> Array:
    """X as a float32 or float64 array of its own library, with its width and names checked."""
    if home is not HOST:
        X = _read_tensor(home, X)
    elif not (type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype in FLOATS):
        return _read_array_like(estimator, X, reset)
    # For a plain array, scikit-learn's look at the names costs more than predicting a row.
    if reset or hasattr(estimator, "feature_names_in_") or X.shape[1] != estimator.n_features_in_:
        validate_data(estimator, X, reset=reset, skip_check_array=True)
    return X


def _read_tensor(home: Backend, X: Array) -> Array:
    xp, X = home.xp, home.adopt(X)
    if X.ndim != 2:
        raise ValueError(
            f"Expected a 2D array of rows by features, got shape {tuple(X.shape)}. Reshape your "
            "data to (-1, 1) for one feature, or to (1, -1) for one row."
        )
    if 0 in X.shape:
        missing = "sample" if X.shape[0] == 0 else "feature"
        raise ValueError(f"X has 0 {missing}(s) (shape={tuple(X.shape)}), and needs at least 1.")
    if xp.isdtype(X.dtype, "complex floating"):
        raise ValueError("Complex data not supported.")
    with home.computing():
        return X if X.dtype in (xp.float32, xp.float64) else xp.astype(X, xp.float64)


def _read_array_like(estimator: BaseEstimator, X: Any, reset: bool) -> Array:
    if sparse.issparse(X):
        raise TypeError(
            "Sparse input is not supported. Pass X.toarray(), set sparse_output=False on the "
            "OneHotEncoder that made it, or reduce it with sklearn.decomposition.TruncatedSVD."
        )
    if np.ma.isMaskedArray(X):
        # scikit-learn would drop the mask and read whatever lies under it.
        X = np.ma.filled(X if X.dtype in FLOATS else X.astype(np.float64), np.nan)
    # A file of whole or short numbers is converted a tile at a time, and never as a whole.
    mapped = isinstance(X, np.memmap) and X.dtype.kind in "biuf" and X.itemsize <= 8
    try:
        return validate_data(
            estimator, X, reset=reset, dtype=None if mapped else FLOATS, ensure_all_finite=False
        )
    except (TypeError, ValueError) as error:
        if found := _first_non_number(X):
            column, value = found
            raise ValueError(
                f"Column {_label(column, getattr(X, 'columns', None))} of X is not numeric: it "
                f"holds {str(value)!r}. Encode it with sklearn.preprocessing.OneHotEncoder or "
                "OrdinalEncoder in a ColumnTransformer, or drop it."
            ) from error
        raise


def _first_non_number(X: Any) -> tuple[int, object] | None:
    if hasattr(X, "columns"):
        columns = [np.asarray(X[name]) for name in X.columns]
    else:
        cells = X if isinstance(X, np.ndarray) else np.asarray(X, dtype=object)
        columns = list(cells.T) if cells.ndim == 2 else []
    for column, values in enumerate(columns):
        for value in () if values.dtype.kind in "biufc" else values.flat:
            if isinstance(value, date | time | timedelta | np.datetime64 | np.timedelta64):
                return column, value
            if isinstance(value, str | bytes):
                try:
                    float(value)
                except ValueError:
                    return column, value
    return None


def check_values(backend: Backend, X: Array, dtype: str, names: Sequence[str] | None) -> None:
    """Refuse NaN, infinity, and values that the dtype cannot hold."""
    xp, limit = backend.xp, float(np.finfo(dtype).max)
    if -limit <= float(xp.min(X)) and float(xp.max(X)) <= limit:
        return
    sizes = backend.to_numpy(xp.max(xp.abs(X), axis=0)).astype(np.float64)
    faulty = np.flatnonzero(~(sizes <= limit))
    where, size = f"in column {_label(int(faulty[0]), names)}", float(sizes[faulty[0]])
    others = f" ({len(faulty)} columns are affected)" if len(faulty) > 1 else ""
    if math.isnan(size):
        raise ValueError(
            f"Input X contains NaN {where}{others}. Fill missing values with "
            "sklearn.impute.SimpleImputer in a Pipeline, or drop those rows."
        )
    if math.isinf(size):
        raise ValueError(
            f"Input X contains infinity {where}{others}. Drop those rows, or replace the values "
            "by NaN and fill them with sklearn.impute.SimpleImputer in a Pipeline."
        )
    raise ValueError(
        f"Input X contains a value of size {size:.3g} {where}{others}, too large for {dtype}. "
        "Use dtype='float64'."
    )


def check_ranges(stats: ColumnStats, table: str, names: Sequence[str] | None = None) -> None:
    if len(wide := np.flatnonzero(np.isinf(stats.maximum - stats.minimum))):
        raise ValueError(
            f"The range of column {_label(int(wide[0]), names)} of {table} is too large for "
            "float64. If its extreme values stand for missing ones, impute them."
        )


def check_lengths(n_rows: int, y: HostArray) -> None:
    if len(y) != n_rows:
        raise ValueError(f"X and y have inconsistent numbers of samples: {n_rows} and {len(y)}.")


def read_weights(weights: Any, n_rows: int) -> HostArray | None:
    if weights is None:
        return None
    rows = np.empty((n_rows, 0))
    return np.asarray(
        _check_sample_weight(weights, rows, dtype=np.float64, ensure_non_negative=True)
    )


def read_labels(y: Any) -> HostArray:
    """Class labels as a 1-D array that keeps their type."""
    # NumPy goes first, as scikit-learn would turn pandas' nullable types into floats.
    labels = np.asarray(y)
    if labels.dtype == object or isinstance(y, list | tuple):
        cells = np.asarray(y, dtype=object)
        if not all(isinstance(cell, str) for cell in cells.flat):
            labels = np.array(cells.tolist())
            if labels.ndim and labels.dtype.kind in "OU":
                raise ValueError(
                    "y has missing labels, or labels that are neither all text nor all numbers."
                )
    labels = column_or_1d(labels, warn=True)
    assert_all_finite(labels, input_name="y")
    check_classification_targets(labels)
    return np.asarray(labels)


def _label(column: int, names: Sequence[object] | None) -> str:
    name = column if names is None else names[column]
    return repr(str(name)) if isinstance(name, str) else str(name)
