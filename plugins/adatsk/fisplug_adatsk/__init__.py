"""ADATSK: a TSK system whose softmin adapts its exponent, for thousands of features.

Xue, Chang, Wang, Zhang, Pal, "An Adaptive Neuro-Fuzzy System With Integrated Feature Selection
and Rule Extraction for High-Dimensional Classification Problems", IEEE Transactions on Fuzzy
Systems 31(7):2167-2181, 2023, doi:10.1109/TFUZZ.2022.3220950.
"""

from collections.abc import Callable
from dataclasses import replace

from fisplug import Component, CrossValidation, Experiment, FirstOrder, Preset, hookimpl
from fisplug_adatsk.fsre import FSRE, Enhanced, SignedGate
from fisplug_adatsk.memberships import CompositeGaussian, ExtendedGaussian, UnitGaussian
from fisplug_adatsk.softmin import AdaSoftmin

__all__ = [
    "AdaSoftmin",
    "CompositeGaussian",
    "Enhanced",
    "ExtendedGaussian",
    "SignedGate",
    "UnitGaussian",
]

# The article gives no rate or step count. With x in [0, 1], descent is stable below
# 2 / (D + 1), which 0.05 satisfies up to 38 features.
PAPER = Preset(
    description="ADATSK as in the article: consequents on min-max scaled inputs, 1000 steps.",
    membership="unit_gaussian",
    tnorm="ada_softmin",
    optimizer="gradient_descent",
    learning_rate=lambda shape: 0.05 if shape.n_features <= 38 else 1 / (shape.n_features + 1),
    epochs=1000,
    train_antecedents=lambda shape: not shape.is_wide,
)
PRACTICAL = replace(
    PAPER,
    description="ADATSK with standardised consequent inputs, 300 steps of gradient descent.",
    consequent=FirstOrder(standardize=True),
    learning_rate=lambda shape: min(0.1, 1 / (shape.n_features + 1)),
    epochs=300,
)
TABLE_III = {
    "iris": 95.5,
    "wine": 98.7,
    "wdbc": 94.3,
    "colon": 71.9,
    "srbct": 87.5,
    "leukemia": 80.0,
}


@hookimpl
def register_components(register: Callable[[str, Component], None]) -> None:
    register("unit_gaussian", UnitGaussian())
    register("composite_gaussian", CompositeGaussian())
    register("extended_gaussian", ExtendedGaussian())
    register("ada_softmin", AdaSoftmin())
    register("enhanced", Enhanced())
    register("signed_gate", SignedGate())


@hookimpl
def register_presets(register: Callable[[str, Preset], None]) -> None:
    register("adatsk", PRACTICAL)
    register("adatsk-paper", PAPER)
    register("fsre-adatsk", FSRE)


@hookimpl
def register_experiments(register: Callable[[Experiment], None]) -> None:
    paper = Experiment(
        preset="adatsk-paper",
        protocol=CrossValidation(),
        published=TABLE_III,
        source="Xue et al. 2023, Table III, as quoted in highFIS's documentation",
        by_default=True,
    )
    register(paper)
    register(replace(paper, preset="adatsk", published=dict.fromkeys(TABLE_III), source="none"))
    register(
        Experiment(
            preset="fsre-adatsk",
            protocol=CrossValidation(repeats=1),
            published={"iris": 96.5, "wine": 97.3, "wdbc": 95.4},
            published_sizes={"iris": (2.1, 6.1), "wine": (6.3, 6.3), "wdbc": (6.2, 4.9)},
            source="Xue et al. 2023, as quoted in highFIS's documentation",
        )
    )
