"""Which backend an array belongs to, which one computes, and moving arrays between them."""

from dataclasses import replace
from typing import Any

import array_api_compat
import numpy as np

from fisplug.arrays import Array
from fisplug.backends.generic import GenericBackend
from fisplug.backends.numpy import NumpyBackend
from fisplug.interfaces.backend import Backend
from fisplug.registry import registry

HOST = NumpyBackend()


def home_of(data: object) -> Backend:
    """The library and device of the user's data. Lists and data frames count as NumPy."""
    foreign = hasattr(data, "__dlpack__") and not isinstance(data, np.ndarray)
    if not (foreign and array_api_compat.is_array_api_obj(data)):
        return HOST
    device = array_api_compat.device(data)
    for entry in registry().entries["backend"].values():
        if isinstance(entry.value, Backend) and entry.value.owns(data):
            return replace(entry.value, device=device)
    return GenericBackend(device, namespace=array_api_compat.array_namespace(data))


def choose(given: str | Backend | None, device: Any, home: Backend) -> Backend:
    """The backend for an estimator's parameters; what they leave open follows the data."""
    if given is None and device is None:
        return home
    if given is None:
        given = "torch" if home is HOST and str(device) != "cpu" else home
    backend: Backend = registry().find("backend", given)
    if device is None:
        follows_data = backend.device is None and type(backend) is type(home)
        device = home.device if follows_data else backend.device
    return replace(backend, device=device).checked()


def move(array: Array, target: Backend) -> Array:
    if target.owns(array):
        return target.adopt(array)
    return target.from_numpy(home_of(array).to_numpy(array))


def to_host(data: Any) -> Any:
    """A tensor as a NumPy array; anything else as it is."""
    home = home_of(data)
    return data if home is HOST else home.to_numpy(data)
