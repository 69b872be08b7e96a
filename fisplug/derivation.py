"""Gradients for a stage that has none of its own. The backend traces that stage alone."""

from __future__ import annotations

from fisplug.arrays import Array, Params, Pullback, extended_log, log_floor
from fisplug.interfaces.backend import Backend
from fisplug.interfaces.stages import Membership, Stage


def derived_forward(
    backend: Backend, stage: Stage, params: Params, inputs: Array
) -> tuple[Array, Pullback]:
    xp = backend.xp
    if stage.reads_data and not params:
        return stage.forward(xp, params, inputs)[0], lambda gradient: ({}, None)

    if isinstance(stage, Membership) and type(stage).forward is Membership.forward:
        # The commonest case. Tracing the logarithm would cost half as much as the formula again.
        degrees, pull = backend.derive(stage.degree, params, inputs)
        divisor = degrees + log_floor(xp, degrees.dtype)
        return extended_log(xp, degrees), lambda gradient: (pull(gradient / divisor), None)

    if stage.reads_data:
        result, pull = backend.derive(lambda xp, p, x: stage.forward(xp, p, x)[0], params, inputs)
        return result, lambda gradient: (pull(gradient), None)

    result, pull = backend.derive(
        lambda xp, both, _: stage.forward(xp, both[0], both[1])[0], (params, inputs), None
    )

    def pullback(gradient: Array) -> tuple[Params, Array]:
        # At mu = 0 or 1 the chain rule often multiplies 0 by infinity. The membership is flat at
        # both, and such an entry reaches no other, so it is dropped.
        by_params, by_inputs = pull(gradient)
        return by_params, xp.where(xp.isfinite(by_inputs), by_inputs, 0.0)

    return result, pullback
