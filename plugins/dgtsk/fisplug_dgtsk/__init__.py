"""DG-TSK: a rule for each sample, then two groups of gates keep a few features and rules.

Xue, Wang, Zhang, Yuan, Dai, "Double groups of gates based Takagi-Sugeno-Kang (DG-TSK) fuzzy
system for simultaneous feature selection and rule extraction", Fuzzy Sets and Systems 469:108627,
2023, doi:10.1016/j.fss.2023.108627.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, final

import numpy as np

from fisplug import (
    Array,
    Component,
    CrossValidation,
    Experiment,
    Gate,
    HostArray,
    Initializer,
    Namespace,
    Phase,
    Preset,
    Sample,
    Samples,
    Shape,
    hookimpl,
)


@final
@dataclass(frozen=True)
class MGate(Gate):
    """M = p^2 exp(1 - p^2), from p = 0.1."""

    start = 0.1

    def opening(self, xp: Namespace, p: Array) -> Array:
        return p * p * xp.exp(1 - p * p)

    def slope(self, xp: Namespace, p: Array) -> Array:
        return 2 * p * (1 - p * p) * xp.exp(1 - p * p)


@final
@dataclass(frozen=True)
class Points(Initializer):
    """Centres at training rows, biases at their targets, and their mean deviation as the width."""

    seeds_biases = True

    def place(
        self, sample: Sample, n_sets: int, random: np.random.RandomState
    ) -> tuple[HostArray, HostArray]:
        center, _ = Samples().place(sample, n_sets, random)
        width = center.std(axis=0, ddof=1).mean() if n_sets > 1 else 0
        return center, np.full_like(center, width or 1.0)


def _by_width(narrow: object, wide: object) -> Callable[[Shape], Any]:
    """The article's model is for few features. On many, its product saturates and its slopes fit
    the data before any gate opens, which leaves the majority class."""
    return lambda shape: narrow if shape.n_all_features <= 100 else wide


ZETAS = (0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.5)
SELECTION = {
    "train_antecedents": False,
    "tnorm": _by_width("product", "geometric_mean"),
    "consequent": _by_width("first_order", "zero_order"),
}
UNTRAINED = Preset(
    description="The point-based rule base, untrained.",
    membership="gaussian",
    tnorm="product",
    n_sets=lambda shape: min(shape.n_rows, 300),
    init="points",
    epochs=0,
)
DG_TSK = replace(
    UNTRAINED,
    description="DG-TSK: a rule per sample, then gates keep a few features and rules.",
    optimizer="gradient_descent",
    learning_rate=0.2,
    epochs=300,
    gate="m_gate",
    feature_zeta=_by_width(0.5, ZETAS),
    rule_zeta=_by_width(0.01, ZETAS),
    phases=(
        Phase(
            name="selection",
            settings=SELECTION,
            feature_gates="membership",
            rule_gates=True,
            keep="sets",
        ),
    ),
)


@hookimpl
def register_components(register: Callable[[str, Component], None]) -> None:
    register("m_gate", MGate())
    register("points", Points())


@hookimpl
def register_presets(register: Callable[[str, Preset], None]) -> None:
    register("dg-tsk", DG_TSK)


@hookimpl
def register_experiments(register: Callable[[Experiment], None]) -> None:
    trained = Experiment(
        preset="dg-tsk",
        protocol=CrossValidation(repeats=1),
        published={"iris": 96.8, "wine": 98.3, "wdbc": 96.2},
        published_sizes={"iris": (2.3, 3.1), "wine": (8.0, 3.0), "wdbc": (5.0, 2.2)},
        source="Xue et al. 2023, as quoted in highFIS's documentation",
    )
    register(trained)
    published = {"iris": 94.00, "wine": 96.63, "wdbc": 96.38}
    register(
        replace(trained, params={"preset": UNTRAINED}, published=published, published_sizes={})
    )
