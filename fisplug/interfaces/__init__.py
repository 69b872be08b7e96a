"""The abstract parts of a model. Nothing here knows of a concrete component."""

from fisplug.interfaces.backend import Backend
from fisplug.interfaces.component import Component
from fisplug.interfaces.gates import Gate
from fisplug.interfaces.learning import Loss, Optimizer
from fisplug.interfaces.stages import Consequent, Defuzzifier, Membership, TNorm
from fisplug.interfaces.structure import Initializer, RuleBase, Scaling

KINDS: dict[str, type[Component]] = {
    interface.kind: interface
    for interface in (
        Scaling,
        Membership,
        RuleBase,
        TNorm,
        Defuzzifier,
        Consequent,
        Initializer,
        Loss,
        Optimizer,
        Gate,
        Backend,
    )
}
"""Each interface, under the name of the estimator parameter that takes it."""
