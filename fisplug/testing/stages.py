"""The checks of a differentiable part on its own."""

from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from unittest import SkipTest

import array_api_compat
import numpy as np

from fisplug.backends.selection import HOST, home_of
from fisplug.interfaces.learning import Loss
from fisplug.interfaces.stages import Consequent, Defuzzifier, Membership, Stage, TNorm
from fisplug.testing.specimen import (
    N_FEATURES,
    N_ROWS,
    WIDE,
    Specimen,
    other_backends,
    require,
    require_close,
)

Part = Stage | Loss


def shapes(part: Part) -> None:
    for sizes in [(N_ROWS, N_FEATURES), (1, N_FEATURES), (N_ROWS, 1)]:
        one = Specimen.of(part, *sizes)
        found = {"the formula's result": one.plain()} | one.results()
        wanted = [one.shape, one.shape, *(one.params[n].shape for n in one.trained())]
        for (what, array), shape in zip(found.items(), [*wanted, one.inputs.shape], strict=False):
            require(
                array.shape == shape,
                f"For an input of shape {one.inputs.shape}, {what} has {array.shape}, not {shape}.",
            )


def rows_are_independent(part: Part) -> None:
    one = Specimen.of(part)
    alone = one.at(one.inputs[2:4]).value()
    require_close(alone, one.value()[2:4], "A row's result depends on the other rows of its tile")


def dtype(part: Part) -> None:
    one = Specimen.of(part)
    for name in ("float32", "float64"):
        for what, array in ({"the formula": one.plain(name)} | one.results(HOST, name)).items():
            require(array.dtype == name, f"From {name}, {what} is {array.dtype}.")


def device(part: Part) -> None:
    """On devices that stand in for a GPU: one refuses to mix, the other to be read."""
    probes = []
    with suppress(ImportError):
        strict = import_module("array_api_strict")
        probes.append(strict.zeros(1, device=strict.Device("device1")))
    with suppress(ImportError):
        backend = next(other for other in other_backends() if other.xp.__name__.endswith("torch"))
        probes.append(backend.xp.zeros(1, device="meta"))
    if not probes:
        raise SkipTest("needs array-api-strict or torch")
    one = Specimen.of(part)
    for probe in probes:
        backend = home_of(probe)
        value, pullback = one.stage.forward(backend.xp, *one.on(backend))
        by_params, by_inputs = pullback(value) if pullback else ({}, None)
        for array in (value, *by_params.values(), *([] if by_inputs is None else [by_inputs])):
            found = array_api_compat.device(array)
            require(found == backend.device, f"An input on {backend.device} gave {found}.")


def value_range(part: Part) -> None:
    if not isinstance(part, Membership | TNorm | Defuzzifier):
        return require(np.isfinite(Specimen.of(part).plain()).all(), "The result is not finite.")
    low = part.lower_bound if isinstance(part, Membership) else 0
    high = np.inf if isinstance(part, Defuzzifier) else 1
    for where, one in [("ordinary input", Specimen.of(part)), *_edges(part)]:
        values = one.value() if isinstance(part, Defuzzifier) else np.exp(one.value())
        # A logarithm hides a negative value. The formula's own NaN at an edge does no harm.
        values = np.append(values, np.nan_to_num(one.plain(), nan=low))
        outside = values[~((values >= low - 1e-9) & (values <= high + 1e-9))]
        require(not outside.size, f"With {where} it gives {outside[:1]}, outside [{low}, {high}].")


def forward_follows_the_formula(part: Part) -> None:
    one = Specimen.of(part)
    value, expected = one.value(), one.formula_alone().value()
    if isinstance(part, Membership | TNorm):
        value, expected = np.exp(value), np.exp(expected)
    require_close(value, expected, "`forward` and the formula differ")


def pullback_follows_the_derived_gradient(part: Part) -> None:
    one = Specimen.of(part)
    derived = one.formula_alone().results()
    for what, found in list(one.results().items())[1:]:
        require_close(found, derived[what], f"The pullback and the formula differ in {what}")


def shortcuts(part: Part) -> None:
    one, xp = Specimen.of(part), HOST.xp
    if isinstance(part, Membership) and part.has_log_product:
        params, x = one.on(HOST)
        total, pullback = part.log_product(xp, params, x[:, 0])
        require_close(total, one.value().sum(axis=-1), "`log_product` is not the sum of ln mu")
        _, derived = HOST.derive(lambda xp, p, x: xp.log(part.degree(xp, p, x)), params, x)
        expected = derived(np.broadcast_to(total[..., None], one.shape))
        for name in one.trained():
            require_close(pullback(total)[0][name], expected[name], "`log_product`'s pullback")
    if isinstance(one.stage, TNorm) and (power := one.stage.product_power(N_FEATURES)):
        require_close(np.log(one.plain()), power * one.inputs.sum(axis=-1), "`product_power`")
    if isinstance(part, Consequent) and (features := part.features(xp, one.inputs)) is not None:
        require(set(features) == set(one.params), "`features` must name every param.")
        by_param = (
            np.einsum("nk,rck->nrc", block, one.params[name].reshape(*one.shape[1:], -1))
            for name, block in features.items()
        )
        require_close(sum(by_param), one.plain(), "The params times `features` are not g")


def finite_at_the_edges(part: Part) -> None:
    for where, one in _edges(part):
        _require_finite(one, where)


def ten_thousand_features(part: Part) -> None:
    one = Specimen.of(part, n_features=WIDE)
    if isinstance(part, Defuzzifier):
        one = one.at(one.inputs - 0.1 * WIDE)  # as a product of that many memberships gives
    _require_finite(one, f"{WIDE:,} features")
    if isinstance(one.stage, TNorm) and "nilpotent" not in one.stage.laws:
        # Every membership of rule 0 is the square root of rule 1's.
        logs = one.at(one.inputs[:, :1] * np.array([0.5, 1, 1])[:, None]).value()
        require(
            (logs[:, 0] > logs[:, 1]).all() and (logs > -1e30).all(),
            f"On {WIDE:,} features it cannot tell a strong rule from a weak one, so all would "
            "weigh the same. Write `forward` in logarithms, or claim the law 'nilpotent'.",
        )


def backends_agree(part: Part) -> None:
    one = Specimen.of(part)
    expected = one.results()
    for backend in other_backends():
        for what, found in one.results(backend).items():
            require_close(found, expected[what], f"{backend} and NumPy differ in {what}")


def _edges(part: Part) -> Iterator[tuple[str, Specimen]]:
    one = Specimen.of(part)
    inputs = one.inputs
    if isinstance(part, Membership):
        if "center" in one.params:
            yield "rows on the centres", one.at(one.params["center"][:, None, :])
        yield "rows far from every set", one.at(np.concatenate([30 * inputs, -1e3 * inputs]))
    elif isinstance(part, TNorm | Defuzzifier):
        first, lowest = np.arange(inputs.shape[-1]) == 0, np.log(one.floor)
        yield "every input at 1", one.at(np.zeros_like(inputs))
        yield "one input at 1", one.at(np.where(first, 0, inputs))
        yield "equal inputs", one.at(np.broadcast_to(inputs[..., :1], inputs.shape))
        yield "tiny inputs", one.at(np.maximum(1e3 * inputs, lowest))
        yield "one input at its lowest", one.at(np.where(first, lowest, inputs))
        yield "every input at its lowest", one.at(np.full_like(inputs, lowest))
    else:
        yield "inputs of 0", one.at(np.zeros_like(inputs))
        yield "large inputs", one.at(1e3 * inputs)
        if isinstance(part, Loss):
            yield "outputs on the targets", one.at(one.params["target"])


def _require_finite(one: Specimen, where: str) -> None:
    for name in ("float64", "float32"):
        for what, array in one.results(HOST, name).items():
            in_logs = what == "the result" and isinstance(one.stage, Membership | TNorm)
            sound = np.isfinite(np.exp(array) if in_logs else array)
            require(sound.all(), f"With {where}, {what} is {array[~sound][:1]} in {name}.")


CHECKS = [
    shapes,
    rows_are_independent,
    dtype,
    device,
    value_range,
    forward_follows_the_formula,
    pullback_follows_the_derived_gradient,
    shortcuts,
    finite_at_the_edges,
    ten_thousand_features,
    backends_agree,
]
