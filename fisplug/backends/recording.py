"""Replaying a small step on NumPy, much as a CUDA graph does on a GPU.

On small arrays most of a step's time goes to Python, to views and to allocation. So the step is run
once on stand-ins that note each NumPy call, and from then on only those calls are made, into the
arrays of that run. The results are the same to the last bit.
"""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from fisplug.arrays import HostArray, leaves, map_arrays

PLAIN_CALLS = 8
"""Recording costs about as much as this many steps save, so that many run first."""
LARGEST_ARRAY, ALL_ARRAYS = 2**20, 2**25
"""In bytes. A recording keeps every temporary, and gains nothing on large ones."""
LAYOUT = {"shape", "ndim", "size", "dtype", "device", "strides", "itemsize", "nbytes"}
OF_LAYOUT = {np.shape, np.ndim, np.size, np.result_type, np.iscomplexobj}
"""The attributes and functions whose results are the same in every step."""


class NotReplayable(Exception):
    """The step must run as it is written."""


class Replayed:
    """A pure function of arrays, replayed for those shapes that recur and allow it."""

    def __init__(self, step: Callable[..., Any]) -> None:
        self._step = step
        self._calls: Counter[Any] = Counter()
        self._recordings: dict[Any, Recording] = {}

    def __call__(self, *arguments: Any) -> Any:
        arrays = leaves(arguments)
        shapes = tuple([array.shape for array in arrays])
        if recording := self._recordings.get(shapes):
            try:
                return recording.replay(arrays)
            except NotReplayable:
                del self._recordings[shapes]
        results = self._step(*arguments)
        self._calls[shapes] += 1
        if self._calls[shapes] == PLAIN_CALLS and (found := self._record(arguments, results)):
            self._recordings[shapes] = found
        return results

    def _record(self, arguments: Any, results: Any) -> Recording | None:
        try:
            recording = Recording(self._step, arguments)
            replayed = recording.replay(leaves(arguments))
        except Exception:
            return None  # the step has just run on arrays, so it is the stand-ins that it refuses
        # A part that draws random numbers, say, would otherwise keep one draw for good.
        return recording if all(map(np.array_equal, leaves(replayed), leaves(results))) else None


class Recording:
    """The NumPy calls of one run of a step, with the arrays that they read and write."""

    def __init__(self, step: Callable[..., Any], arguments: Any) -> None:
        self._calls: list[Callable[[], object]] = []
        self._thread, self._room = threading.get_ident(), ALL_ARRAYS
        for array in leaves(arguments):
            self._keep(array, LARGEST_ARRAY)
        inputs = map_arrays(np.array, arguments)
        self._inputs = leaves(inputs)
        self._results = _plain(step(*map_arrays(partial(StandIn, self), inputs)))

    def replay(self, arrays: list[HostArray]) -> Any:
        for own, array in zip(self._inputs, arrays, strict=True):
            own[...] = array
        for call in self._calls:
            call()
        return map_arrays(np.array, self._results)

    def run(self, function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        """Make a call, and note how to make it again."""
        if threading.get_ident() != self._thread:
            raise NotReplayable("Threads gain more than a recording.")
        target, of_stand_in = options.get("out"), isinstance(arguments[0], StandIn)
        if not isinstance(target, StandIn | None):
            raise NotReplayable("It writes to an array that is not made anew in each step.")
        for constant in (argument for argument in arguments if type(argument) is np.ndarray):
            self._keep(constant, ALL_ARRAYS)
        arguments, options = _plain(arguments), _plain(options)
        result = function(*arguments, **options)
        if function in OF_LAYOUT:
            return result
        if isinstance(function, np.ufunc):
            # A Python number would be converted in every call, which doubles a small one's cost.
            dtype = np.result_type(*arguments)
            arguments = tuple(
                np.array(a, dtype) if type(a) in (int, float) else a for a in arguments
            )
        again = partial(function, *arguments, **options)
        if target is not None or (result is None and of_stand_in):  # it works in place
            self._calls.append(again)
            return target

        if not isinstance(result, np.ndarray | np.generic):
            raise NotReplayable(f"{function} gives no array.")
        result = np.asarray(result)
        # A view stays up to date by itself.
        if not (of_stand_in and np.may_share_memory(result, arguments[0])):
            self._keep(result, LARGEST_ARRAY)
            takes_out = isinstance(getattr(function, "__self__", function), np.ufunc)
            self._calls.append(
                partial(again, out=result) if takes_out else partial(_refill, result, again)
            )
        return StandIn(self, result)

    def _keep(self, array: HostArray, limit: int) -> None:
        self._room -= array.nbytes
        if array.nbytes > limit or self._room < 0:
            raise NotReplayable("It is too large to gain.")


class StandIn(NDArrayOperatorsMixin):
    """An array whose values cannot be read, so that no use of them escapes the recording."""

    def __init__(self, recording: Recording, array: HostArray) -> None:
        self._recording, self._array = recording, array

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        others = (one for one in inputs if not isinstance(one, StandIn | np.ndarray))
        if any(hasattr(one, "__array_ufunc__") for one in others):
            return NotImplemented  # such as autograd's arrays, which then take the call over
        if "out" in options:
            (options["out"],) = options["out"]
        function = ufunc if method == "__call__" else getattr(ufunc, method)
        return self._recording.run(function, *inputs, **options)

    def __array_function__(self, function: Any, _: object, arguments: Any, options: Any) -> Any:
        return self._recording.run(function, *arguments, **options)

    def __getattr__(self, name: str) -> Any:
        if name in LAYOUT:
            return getattr(self._array, name)
        if name.startswith("_"):
            raise AttributeError(name)
        if callable(method := getattr(np.ndarray, name)):
            return partial(self._recording.run, method, self)
        return self._recording.run(getattr, self, name)

    def __getitem__(self, index: Any) -> Any:
        return self._recording.run(np.ndarray.__getitem__, self, index)

    def __setitem__(self, index: Any, value: Any) -> None:
        self._recording.run(np.ndarray.__setitem__, self, index, value)

    def __len__(self) -> int:
        return len(self._array)

    def __array__(self, *_: Any, **__: Any) -> Any:
        raise NotReplayable("It reads an array's values.")

    __bool__ = __array__


def as_one_call(function: Callable[..., HostArray]) -> Callable[..., HostArray]:
    """For a function that reads the values of its first argument, which a stand-in would refuse."""

    def dispatch(array: Any, *rest: Any) -> Any:
        if isinstance(array, StandIn):
            return array._recording.run(function, array, *rest)
        return function(array, *rest)

    return dispatch


def _plain(tree: Any) -> Any:
    """A call's arguments, with arrays in place of the stand-ins."""
    if isinstance(tree, StandIn):
        return tree._array
    if isinstance(tree, dict):
        return {name: _plain(branch) for name, branch in tree.items()}
    if isinstance(tree, list):
        return list(map(_plain, tree))
    return tuple(map(_plain, tree)) if isinstance(tree, tuple) else tree


def _refill(array: HostArray, call: Callable[[], HostArray]) -> None:
    values = call()
    if values.shape != array.shape:
        raise NotReplayable("A shape depends on the values.")
    array[...] = values
