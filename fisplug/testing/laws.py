"""The algebraic laws that a stage may claim in its `laws`."""

from collections.abc import Callable

import numpy as np

from fisplug.arrays import HostArray
from fisplug.interfaces.stages import Stage
from fisplug.spelling import unknown_name
from fisplug.testing.specimen import Specimen, require, require_close


def verify(law: str, stage: Stage) -> None:
    known = LAWS.get(stage.kind, {})
    require(law in known, unknown_name(f"{stage.kind} law", law, known))
    known[law](Specimen.of(stage))


def _around_centre(one: Specimen) -> tuple[HostArray, HostArray]:
    """The first set's mu, walking left and walking right from its centre."""
    steps = np.linspace(0, 4, 81)[:, None, None]
    left, right = (one.at(one.params["center"][0] + side * steps).plain() for side in (-1, 1))
    return left[:, 0], right[:, 0]


def _never_falls(values: HostArray, problem: str) -> None:
    require((np.diff(values, axis=0) >= -1e-12).all(), problem)


def normal(one: Specimen) -> None:
    """mu is 1 at the centre."""
    require_close(_around_centre(one)[0][0], 1, "mu at the centre")


def symmetric(one: Specimen) -> None:
    """mu is the same on both sides of the centre."""
    require_close(*_around_centre(one), "mu differs between the two sides of the centre")


def unimodal(one: Specimen) -> None:
    """mu never rises on the way out from the centre."""
    _never_falls(-np.stack(_around_centre(one), axis=1), "mu rises away from the centre.")


def _left_to_right(one: Specimen) -> HostArray:
    return one.at(np.linspace(-4, 5, 181)[:, None, None] + 0 * one.inputs[:1]).plain()


def rising(one: Specimen) -> None:
    """mu never falls as x grows."""
    _never_falls(_left_to_right(one), "mu falls as x grows.")


def falling(one: Specimen) -> None:
    """mu never rises as x grows."""
    _never_falls(-_left_to_right(one), "mu rises as x grows.")


def commutative(one: Specimen) -> None:
    """The order of the inputs does not matter."""
    result, rolled = one.plain(), one.at(np.roll(one.inputs, 1, axis=-1)).plain()
    expected = np.roll(result, 1, axis=-1) if result.shape == one.inputs.shape else result
    require_close(rolled, expected, "The result depends on the order of the inputs")


def monotone(one: Specimen) -> None:
    """f never falls as a membership rises."""
    for raised in np.eye(one.inputs.shape[-1]):
        path = [one.at(one.inputs * (1 - share * raised)).plain() for share in (0, 0.1, 0.5, 1)]
        _never_falls(np.array(path), "f falls as a membership rises.")


def _padded(one: Specimen, logs: HostArray) -> HostArray:
    """f of these memberships, with 1 in the remaining places."""
    missing = one.inputs.shape[-1] - logs.shape[-1]
    return one.at(np.pad(logs, [(0, 0), (0, 0), (0, missing)])).plain()


def identity(one: Specimen) -> None:
    """T(a, 1, ..., 1) = a."""
    require_close(_padded(one, one.inputs[..., :1]), np.exp(one.inputs[..., 0]), "T(a, 1)")


def associative(one: Specimen) -> None:
    """T(T(a, b), c, ...) = T(a, b, c, ...), with 1 in the places left over."""
    pair = np.log(_padded(one, one.inputs[..., :2]))[..., None]
    nested = _padded(one, np.concatenate([pair, one.inputs[..., 2:]], axis=-1))
    require_close(nested, one.plain(), "T(T(a, b), c) is not T(a, b, c)")


def idempotent(one: Specimen) -> None:
    """T(a, ..., a) = a."""
    same = np.broadcast_to(one.inputs[..., :1], one.inputs.shape)
    require_close(one.at(same).plain(), np.exp(same[..., 0]), "T(a, a)")


def nilpotent(one: Specimen) -> None:
    """f can be 0 although no membership is."""
    lowest = one.at(np.full_like(one.inputs, np.log(max(one.floor, 1e-9))))
    require((lowest.plain() <= 1e-14 * (one.floor > 0)).all(), "f stays above 0.")


def normalized(one: Specimen) -> None:
    """The weights sum to 1."""
    require_close(one.plain().sum(axis=-1), 1, "The sum of the weights")


def scale_free(one: Specimen) -> None:
    """The weights depend only on the ratios of the firing strengths."""
    require_close(one.at(one.inputs - 2).plain(), one.plain(), "The weights change with f's scale")


def _named(*laws: Callable[[Specimen], None]) -> dict[str, Callable[[Specimen], None]]:
    return {law.__name__: law for law in laws}


LAWS = {
    "membership": _named(normal, symmetric, unimodal, rising, falling),
    "tnorm": _named(commutative, monotone, identity, associative, idempotent, nilpotent),
    "defuzzifier": _named(commutative, normalized, scale_free),
}
