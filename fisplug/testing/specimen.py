"""A part set up with params and inputs to try it on, and what the checks share."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self
from unittest import SkipTest

import numpy as np

from fisplug.arrays import Array, Forward, HostArray, Namespace, Params, extended_log
from fisplug.backends.selection import HOST, choose
from fisplug.derivation import derived_forward
from fisplug.interfaces.backend import Backend
from fisplug.interfaces.learning import Loss
from fisplug.interfaces.stages import Consequent, Defuzzifier, Layout, Membership, Stage, TNorm
from fisplug.registry import registry

N_ROWS, N_SETS, N_FEATURES, N_OUTPUTS, WIDE = 7, 3, 5, 2, 10_000
"""All different, so that an axis cannot be mistaken for another."""


def require(condition: object, problem: str) -> None:
    if not condition:
        raise AssertionError(problem)


def require_close(found: Any, expected: Any, what: str, tolerance: float = 1e-7) -> None:
    found, expected = np.broadcast_arrays(found, expected)
    apart = ~np.isclose(found, expected, rtol=tolerance, atol=tolerance / 100)
    if apart.any():
        raise AssertionError(f"{what}: got {found[apart][0]:.9g}, not {expected[apart][0]:.9g}.")


def other_backends() -> list[Backend]:
    """Each registered backend that runs here, on the CPU and on CUDA, NumPy aside."""
    found = []
    for name in registry().entries["backend"]:
        for device in (None, "cuda"):
            with suppress(ImportError, ValueError):
                found.append(choose(name, device, HOST))
    if found == [HOST]:
        raise SkipTest("only NumPy is installed")
    return [backend for backend in found if backend != HOST]


def partner(tnorm: TNorm) -> Membership:
    """The first registered membership that this t-norm accepts."""
    for name in registry().entries["membership"]:
        with suppress(ValueError):
            membership: Membership = registry().find("membership", name)
            tnorm.adapt(membership, N_FEATURES)
            return membership
    raise SkipTest("it accepts none of the registered memberships")


@dataclass(frozen=True)
class LossStage(Stage):
    """A loss in the form of a stage, to get the same checks."""

    kind = "loss"
    loss: Loss
    fixed = ("target",)

    def initial_params(self, layout: Layout) -> dict[str, HostArray]:
        return {"target": np.eye(layout.n_outputs)[:1]}

    def forward(self, xp: Namespace, params: Params, outputs: Array, /) -> Forward:
        targets = xp.broadcast_to(params["target"], outputs.shape)
        losses = self.loss.row_losses(xp, outputs, targets)
        slope = self.loss.gradient(xp, outputs, targets)
        return losses, None if slope is None else lambda g: ({}, g[:, None] * slope)


@dataclass(frozen=True)
class FormulaAlone(Stage):
    """A stage's plain formula between the logarithms that `forward` takes and gives."""

    stage: Stage

    @property
    def reads_data(self) -> bool:  # type: ignore[override]
        return self.stage.reads_data

    def forward(self, xp: Namespace, params: Params, inputs: Array, /) -> Forward:
        result = self.plain(xp, params, inputs)
        in_logs = isinstance(self.stage, Membership | TNorm)
        return extended_log(xp, result) if in_logs else result, None

    def plain(self, xp: Namespace, params: Params, inputs: Array) -> Array:
        if isinstance(self.stage, LossStage):
            return self.stage.forward(xp, params, inputs)[0]
        formula = getattr(self.stage, self.stage.formula)
        if isinstance(self.stage, TNorm | Defuzzifier):
            return formula(xp, xp.exp(inputs), **params)
        return formula(xp, params, inputs)


@dataclass(frozen=True)
class Specimen:
    stage: Stage
    params: dict[str, HostArray]
    inputs: HostArray
    """What `forward` takes."""
    shape: tuple[int, ...]
    """Of what `forward` should give."""
    floor: float = 0.0
    """The lowest membership that can reach a t-norm."""

    @classmethod
    def of(cls, part: Stage | Loss, n_rows: int = N_ROWS, n_features: int = N_FEATURES) -> Self:
        random = np.random.default_rng(0)
        stage, floor = LossStage(part) if isinstance(part, Loss) else part, 0.0
        shape: tuple[int, ...] = (n_rows, N_SETS)
        if isinstance(stage, TNorm):
            membership = partner(stage)
            stage, floor = stage.adapt(membership, n_features), membership.lower_bound
            # Mostly near 1, where t-norms that can reach 0 do not.
            gaps = 0.6 * (1 - floor) * random.random((*shape, n_features)) ** 3
            inputs = np.log1p(-0.01 * (1 - floor) - gaps)
        elif isinstance(stage, Defuzzifier):
            inputs = -3 * random.random(shape)
        elif isinstance(stage, Membership):
            inputs, shape = random.uniform(-0.5, 1.5, (n_rows, 1, n_features)), (*shape, n_features)
        elif isinstance(stage, Consequent):
            inputs, shape = random.normal(size=(n_rows, n_features)), (*shape, N_OUTPUTS)
        else:
            inputs, shape = random.normal(size=(n_rows, N_OUTPUTS)), (n_rows,)

        center, width = random.random((2, N_SETS, n_features))
        layout = Layout(
            center, 0.3 + width, np.full(n_features, N_SETS), N_SETS, N_OUTPUTS, n_features
        )
        params = {name: np.array(v, float) for name, v in stage.initial_params(layout).items()}
        # As if trained a little: values that start equal, or at zero, would hide mistakes.
        for name in sorted(set(params) - set(stage.fixed)):
            params[name] *= random.uniform(0.9, 1.1, params[name].shape)
            if isinstance(stage, Consequent) and name not in stage.positive:
                params[name] += random.normal(0, 0.3, params[name].shape)
        return cls(stage, params, inputs, shape, floor)

    def at(self, inputs: Any) -> Self:
        return replace(self, inputs=np.array(inputs, float), shape=(len(inputs), *self.shape[1:]))

    def formula_alone(self) -> Self:
        return replace(self, stage=FormulaAlone(self.stage))

    def on(self, backend: Backend, dtype: str = "float64") -> tuple[Params, Array]:
        """The params and inputs. NumPy's are read-only, as no part may change them."""

        def put(array: HostArray) -> Array:
            array = array.astype(dtype)
            array.setflags(write=False)
            return backend.from_numpy(array)

        return {name: put(array) for name, array in self.params.items()}, put(self.inputs)

    def plain(self, dtype: str = "float64") -> HostArray:
        """What the formula gives: mu, f, w or g."""
        return np.asarray(FormulaAlone(self.stage).plain(HOST.xp, *self.on(HOST, dtype)))

    def value(self) -> HostArray:
        return np.asarray(self.stage.forward(HOST.xp, *self.on(HOST))[0])

    def results(self, backend: Backend = HOST, dtype: str = "float64") -> dict[str, HostArray]:
        """The value and the gradients that training would get, each under a description."""
        with backend.computing():
            params, inputs = self.on(backend, dtype)
            value, pullback = self.stage.forward(backend.xp, params, inputs)
            if pullback is None:
                value, pullback = derived_forward(backend, self.stage, params, inputs)
            found = backend.to_numpy(value)
            # No gradient reaches a membership or a firing strength of 0.
            gradient = np.random.default_rng(1).normal(size=found.shape) * (found > -1e30)
            by_params, by_inputs = pullback(backend.from_numpy(gradient.astype(dtype)))
        results = {"the result": found}
        for name in self.trained():
            require(name in by_params, f"The pullback gives no gradient of {name!r}.")
            results[f"the gradient of {name!r}"] = backend.to_numpy(by_params[name])
        if not self.stage.reads_data:
            require(by_inputs is not None, "The pullback gives no gradient of the input.")
            results["the gradient of the input"] = backend.to_numpy(by_inputs)
        return results

    def trained(self) -> list[str]:
        stage = self.stage.stage if isinstance(self.stage, FormulaAlone) else self.stage
        return [name for name in self.params if name not in stage.fixed]
