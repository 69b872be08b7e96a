"""The torch backend. torch is optional and slow to load, so it is imported on first use."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any, Self, final

import array_api_compat
import numpy as np

from fisplug.arrays import Array, HostArray, Namespace, map_arrays
from fisplug.backends.namespaces import amended
from fisplug.interfaces.backend import Backend, State, Step
from fisplug.interfaces.threads import NativePool


@cache
def _torch() -> Any:
    try:
        import torch
    except ImportError as error:
        raise ImportError(
            "backend='torch' and device='cuda' need PyTorch. Run `pip install torch`, or use "
            "backend='numpy' on the CPU."
        ) from error
    return torch


class _IntraOp(NativePool):
    def _read(self) -> int:
        return int(_torch().get_num_threads())

    def _write(self, count: int, *, shared: bool) -> None:
        # torch sets a thread up on first use, which would undo a change made before that.
        self._read()
        _torch().set_num_threads(count)


_INTRA_OP = _IntraOp()


@final
@dataclass(frozen=True)
class TorchBackend(Backend):
    """PyTorch on the CPU or on CUDA."""

    graph: bool = True
    """Whether to replay full-batch steps on CUDA as a graph."""
    compile: bool = False
    """Whether to pass steps through `torch.compile`, which takes many seconds."""

    def checked(self) -> Self:
        torch = _torch()
        try:
            device = torch.device("cpu" if self.device is None else self.device)
        except (RuntimeError, TypeError) as error:
            raise ValueError(
                f"device must be 'cpu', 'cuda' or 'cuda:N'; got {self.device!r}."
            ) from error
        if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
            raise ValueError(
                f"device={str(device)!r} is not available: torch {torch.__version__} sees "
                f"{torch.cuda.device_count()} CUDA GPUs. Install a CUDA build of torch on a "
                "machine with a GPU, or use device='cpu'."
            )
        return replace(super().checked(), device=device)

    @property
    def xp(self) -> Namespace:
        return _namespace()

    def owns(self, array: object) -> bool:
        return bool(array_api_compat.is_torch_array(array))

    def from_numpy(self, array: HostArray) -> Array:
        # torch can share neither read-only memory nor negative or misaligned strides.
        if not array.flags.writeable or any(s < 0 or s % array.itemsize for s in array.strides):
            array = np.array(array)
        return _torch().from_numpy(array).to(self.device)

    def to_numpy(self, array: Array) -> HostArray:
        if array.dtype == _torch().bfloat16:
            array = array.double()
        return np.asarray(array.numpy(force=True))

    def adopt(self, array: Array) -> Array:
        if array.layout != _torch().strided:
            raise TypeError("Sparse tensors are not supported. Pass X.to_dense().")
        return _ordinary(array.detach().to(self.device))

    def derive(
        self, function: Callable[[Namespace, Any, Any], Array], variables: Any, constants: Any
    ) -> tuple[Array, Callable[[Array], Any]]:
        torch = _torch()
        with torch.inference_mode(False):
            variables, constants = _ordinary(variables), _ordinary(constants)
            value, pullback = torch.func.vjp(lambda v: function(self.xp, v, constants), variables)

        def pull(gradient: Array) -> Any:
            with torch.inference_mode(False):
                return pullback(_ordinary(gradient))[0]

        return value, pull

    @property
    def on_host(self) -> bool:
        return self.device is None or str(self.device).startswith("cpu")

    @property
    def tile_bytes(self) -> int:
        # A GPU wants few, large kernels, and a step holds about ten arrays of this size.
        # The compiler fuses most of those away, but takes longer for every tile.
        if self.on_host:
            return 2**25 if self.compile else super().tile_bytes
        return 2**29 if self.compile else 2**27

    @property
    def cache_bytes(self) -> float:
        return super().cache_bytes if self.on_host else 2**33

    @property
    def native_pool(self) -> NativePool | None:
        # A GPU, and compiled code, bring their own parallelism.
        return _INTRA_OP if self.on_host and not self.compile else None

    def computing(self) -> AbstractContextManager[object]:
        # Inference mode takes a sixth off the cost of each call.
        return _torch().inference_mode() if self.native_pool else nullcontext()

    def compiled(self, step: Callable[..., Any]) -> Callable[..., Any]:
        return _torch().compile(step, dynamic=False) if self.compile else step

    def iterate(self, step: Step, state: State) -> Iterator[tuple[State, Array]]:
        if self.graph and self.device.type == "cuda":
            return _replay(self.compiled(step), state, self.device)
        return super().iterate(step, state)


def _ordinary(tensors: Any) -> Any:
    """Copies of those made in inference mode, which autograd and in-place changes refuse."""
    return map_arrays(lambda one: one.clone() if one.is_inference() else one, tensors)


def _replay(step: Step, state: State, device: Any) -> Iterator[tuple[State, Array]]:
    """Record one step as a CUDA graph that updates the state in place, then replay it."""
    cuda = _torch().cuda
    state = tuple(array.clone() for array in state)
    with cuda.device(device):
        # Libraries set themselves up on a first call, which must come before the recording.
        stream = cuda.Stream()
        stream.wait_stream(cuda.current_stream())
        with cuda.stream(stream):
            step(state)
        cuda.current_stream().wait_stream(stream)
        graph = cuda.CUDAGraph()
        with cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            following, loss = step(state)
            for kept, new in zip(state, following, strict=True):
                kept.copy_(new)
    while True:
        graph.replay()
        yield state, loss.clone()


@cache
def _namespace() -> ModuleType:
    """array-api-compat's torch, with direct calls in place of its slowest wrappers."""
    torch, compat = _torch(), import_module("array_api_compat.torch")

    def reduction(direct: Callable[..., Array], general: Callable[..., Array]) -> Any:
        def reduce(x: Array, /, axis: Any = None, keepdims: bool = False, **options: Any) -> Array:
            if options or not isinstance(axis, int):
                return general(x, axis=axis, keepdims=keepdims, **options)
            return direct(x, axis, keepdims)

        return reduce

    def bound(general: Callable[..., Array], side: str) -> Any:
        # The wrapper would copy a Python number to the GPU, which no CUDA graph can record.
        def apply(a: Array, b: Array, /) -> Array:
            a, b = (a, b) if torch.is_tensor(a) else (b, a)
            return general(a, b) if torch.is_tensor(b) else torch.clamp(a, **{side: b})

        return apply

    def clip(x: Array, /, min: Array = None, max: Array = None) -> Array:
        if isinstance(min, float) and isinstance(max, float):
            return torch.clamp(x, min, max)
        return compat.clip(x, min, max)

    return amended(
        compat,
        sum=reduction(torch.sum, compat.sum),
        max=reduction(torch.amax, compat.max),
        min=reduction(torch.amin, compat.min),
        maximum=bound(compat.maximum, "min"),
        minimum=bound(compat.minimum, "max"),
        clip=clip,
        stop_gradient=torch.detach,
        vecdot=lambda a, b, axis=-1: (a * b).sum(axis),
    )
