"""FSRE-ADATSK: gates on the consequents select features, and then rules from a wider rule base."""

from dataclasses import dataclass
from typing import final

import numpy as np

from fisplug import Array, CoCo, Gate, HostArray, Namespace, Phase, Preset, RuleBase, Shape


@final
@dataclass(frozen=True)
class SignedGate(Gate):
    """M = p exp((1 - p^2) / 2), from p = 0.01. It opens towards -1 as well as 1."""

    def opening(self, xp: Namespace, p: Array) -> Array:
        return p * xp.exp((1 - p * p) / 2)

    def slope(self, xp: Namespace, p: Array) -> Array:
        return (1 - p * p) * xp.exp((1 - p * p) / 2)


@final
@dataclass(frozen=True)
class Enhanced(RuleBase):
    """En-FRB: the CoCo rules, and each with one feature moved to the set before or after."""

    def table(self, n_sets: HostArray) -> HostArray:
        coco, n_features = CoCo().table(n_sets), len(n_sets)
        if (count := len(coco) * (2 * n_features + 1)) * n_features > 2e7:
            raise ValueError(
                f"{self} on {n_features:,} features has {count:,} rules, too many for that width. "
                "Select fewer features first, or use rule_base='coco'."
            )
        eye = np.eye(n_features, dtype=int)
        rules = (coco[:, None] + np.r_[0 * eye[:1], -eye, eye]).reshape(-1, n_features) % n_sets
        return np.asarray(rules[np.sort(np.unique(rules, axis=0, return_index=True)[1])])


def _is_narrow(shape: Shape) -> bool:
    return shape.n_all_features <= 1000


# The article gives no scaling, rate or step counts. These come closest to its table.
FSRE = Preset(
    description="FSRE-ADATSK: gates select features, then rules; the rest is fine-tuned.",
    scaling="standard",
    membership="unit_gaussian",
    tnorm="ada_softmin",
    rule_base="enhanced",
    n_sets=5,
    optimizer="gradient_descent",
    learning_rate=0.1,
    epochs=1000,
    gate="signed_gate",
    feature_zeta=lambda shape: 0.5 if _is_narrow(shape) else 0.4,
    rule_zeta=lambda shape: 0.3 if _is_narrow(shape) else 0.5,
    phases=(
        Phase(
            name="feature selection",
            settings={"rule_base": "coco", "n_sets": 10, "train_antecedents": _is_narrow},
            feature_gates="consequent",
            keep="features",
        ),
        Phase(
            name="rule extraction",
            settings={"epochs": 600, "train_antecedents": _is_narrow},
            rule_gates=True,
        ),
    ),
)
