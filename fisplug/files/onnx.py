"""A fitted model as an ONNX graph, traced from the code that predicts."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from fisplug.arrays import Array, HostArray, Namespace, softmax
from fisplug.backends.namespaces import amended
from fisplug.estimators import TSKClassifier, TSKRegressor
from fisplug.files.archive import replacing
from fisplug.interfaces.backend import Backend
from fisplug.model import Runner
from fisplug.tiles import Tiler


def to_onnx(model: TSKClassifier | TSKRegressor, path: str | os.PathLike[str]) -> None:
    """Write a graph with one input, "X": raw rows, any number of them.

    A classifier's outputs are "label" and "probabilities", and a regressor's is "prediction". X is
    float64, unless the model was fitted on float32 input.
    """
    if not isinstance(model, TSKClassifier | TSKRegressor):
        raise TypeError(
            f"to_onnx takes a TSKClassifier or a TSKRegressor; got {type(model).__name__}."
        )
    ndonnx = _namespace()
    fitted, backend = model._view().progress.model, _Tracing()
    dtype = getattr(ndonnx, fitted.dtype if model.dtype is None else "float64")
    X = ndonnx.argument(shape=("N", len(fitted.support)), dtype=dtype)
    runner = Runner(fitted, Tiler(backend, X, 1), fitted.dtype)
    if isinstance(model, TSKRegressor):
        results = {"prediction": model._in_users_units(runner, runner.forward(X)[0])}
    else:
        outputs, classes = runner.forward(X)[0], model.classes_
        labels = ndonnx.asarray(classes.astype(str) if classes.dtype.kind in "OM" else classes)
        results = {
            "label": ndonnx.take(labels, ndonnx.argmax(outputs, axis=1), axis=0),
            "probabilities": softmax(backend.xp, outputs / model.temperature_),
        }
    graph = ndonnx.build({"X": X}, results)
    with replacing(path) as file:
        file.write(graph.SerializeToString())


@dataclass(frozen=True)
class _Tracing(Backend):
    @property
    def xp(self) -> Namespace:
        return _namespace()

    def owns(self, array: object) -> bool:
        return isinstance(array, self.xp.Array)

    def from_numpy(self, array: HostArray) -> Array:
        return self.xp.asarray(np.ascontiguousarray(array).reshape(array.shape))

    def to_numpy(self, array: Array) -> HostArray:
        raise TypeError("A graph has no values.")


@cache
def _namespace() -> Any:
    try:
        import ndonnx
    except ImportError as error:
        raise ImportError("to_onnx needs ndonnx. Run `pip install ndonnx`.") from error
    return amended(ndonnx)
