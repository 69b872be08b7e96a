"""The checks of the parts that are not differentiated, and of any part's configuration."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from fisplug.backends.selection import HOST
from fisplug.configuration import from_config, to_config
from fisplug.interfaces.backend import Backend
from fisplug.interfaces.columns import Columns
from fisplug.interfaces.component import Component
from fisplug.interfaces.gates import Gate
from fisplug.interfaces.learning import Optimizer
from fisplug.interfaces.stages import TNorm
from fisplug.interfaces.structure import ColumnStats, Initializer, RuleBase, Sample, Scaling
from fisplug.registry import THIS_PROCESS, registry
from fisplug.testing.specimen import N_FEATURES, N_SETS, Specimen, require, require_close
from fisplug.wiring import compact_table


def configuration(part: Component) -> None:
    """What saving a model needs."""
    known = registry().copy()
    if not any(type(entry.value) is type(part) for entry in known.entries[part.kind].values()):
        known.add("(under test)", part, THIS_PROCESS)
    for own in [part, Specimen.of(part).stage] if isinstance(part, TNorm) else [part]:
        text = json.dumps(to_config(own, known))
        rebuilt, own = from_config(json.loads(text), known), own.checked()
        for name in {*vars(rebuilt), *vars(own)}:
            require(
                repr(getattr(rebuilt, name, None)) == repr(getattr(own, name, None)),
                f"{name!r} is lost on the way through {text}. Make it a dataclass field.",
            )


def _sample(n_rows: int) -> Sample:
    rows = np.random.default_rng(0).random((n_rows, N_FEATURES))
    rows[:, 0] = rows[:, 0] > 0.7
    return Sample(
        rows.min(axis=0), rows.max(axis=0), rows.__getitem__, rows[:, :1], np.ones(n_rows)
    )


def units(scaling: Scaling) -> None:
    minimum = np.array([-3.0, 0.0, 1e9])
    span = np.array([5.0, 1e-6, 1e3])
    found = scaling.offset_and_unit(
        ColumnStats(minimum, minimum + span, minimum + span / 3, span / 4)
    )
    require(np.shape(found) == (2, 3), "The offset and the unit must each have the shape (D,).")
    require(np.isfinite(found).all() and (found[1] > 0).all(), f"Bad offset and unit: {found}.")
    factors = np.broadcast_to(scaling.relevance(_sample(90), np.random.RandomState(0)), N_FEATURES)
    require(((factors > 0) & (factors < np.inf)).all(), f"Bad relevance: {factors}.")


def table(rule_base: RuleBase) -> None:
    n_sets = np.full(N_FEATURES, N_SETS)
    compact_table(rule_base.for_columns(Columns(np.ones(N_FEATURES, bool))).table(n_sets), n_sets)


def placement(init: Initializer) -> None:
    sample = _sample(9)
    for n_sets in (1, N_SETS, 12):
        first, again = (init.place(sample, n_sets, np.random.RandomState(0)) for _ in range(2))
        shape = (2, n_sets, N_FEATURES)
        require(np.shape(first) == shape, f"Centres and widths are {np.shape(first)}, not {shape}.")
        require(np.isfinite(first).all(), f"With {n_sets} sets, a value is not finite.")
        require((first[1] > 0).all(), f"With {n_sets} sets, a width is not positive.")
        require(np.array_equal(first, again), "The same seed gives different sets.")


def updates(optimizer: Optimizer) -> None:
    def run(gradients: Any) -> Any:
        vector = np.zeros_like(gradients[0])
        state = optimizer.start(HOST.xp, vector)
        for gradient in gradients:
            for array in (vector, gradient, *(entry for entry in state if np.ndim(entry))):
                array.setflags(write=False)
            vector, state = optimizer.update(HOST.xp, vector, gradient, state, 0.01)
        require(all(hasattr(entry, "dtype") for entry in state), "The state must be all arrays.")
        return vector

    first, second = np.random.default_rng(0).normal(size=(2, 4, 6))
    require(run(np.float32(first)).dtype == np.float32, "It leaves float32.")
    require(np.isfinite(run(0 * first)).all(), "A gradient of 0 gives a step that is not finite.")
    require(run(first[:1]) @ first[0] < 0, "The first step goes uphill.")
    if optimizer.linear:
        mix = np.random.default_rng(1).normal(size=(6, 6))
        expected = run(first) @ mix + run(second)
        require_close(run(first @ mix + second), expected, "It claims to be linear")


def opens(gate: Gate) -> None:
    p = np.linspace(-3, 3, 61)
    opening, pullback = HOST.derive(lambda xp, p, _: gate.opening(xp, p), p, None)
    require((np.abs(opening) <= 1 + 1e-12).all(), "M leaves [-1, 1].")
    require(
        0 < abs(gate.opening(HOST.xp, np.array(gate.start))) < 0.5, "It must start almost shut."
    )
    if (slope := gate.slope(HOST.xp, p)) is not None:
        require_close(slope, pullback(np.ones_like(p)), "`slope` is not the gradient of M")


def transfers(backend: Backend) -> None:
    backend = backend.checked()
    for dtype in ("float32", "float64", "int64", "bool"):
        array = (np.arange(6).reshape(2, 3) / 3).astype(dtype)[::-1]
        own = backend.from_numpy(array)
        back = backend.to_numpy(own)
        require(backend.owns(own), "It does not own what `from_numpy` gives.")
        require(back.dtype == dtype and (back == array).all(), f"{dtype} does not come back whole.")
    require(not backend.owns([1.0]), "It claims to own a list.")


BY_KIND: dict[str, list[Callable[[Any], None]]] = {
    "scaling": [units],
    "rule_base": [table],
    "init": [placement],
    "optimizer": [updates],
    "gate": [opens],
    "backend": [transfers],
}
