"""ALETSK, on a log-sum-exp softmin, and DG-ALETSK, which selects features and rules with gates.

Xue, Wang, Yuan, Dai, "DG-ALETSK: A High-Dimensional Fuzzy Approach With Simultaneous Feature
Selection and Rule Extraction", IEEE Transactions on Fuzzy Systems 31(11):3866-3880, 2023,
doi:10.1109/TFUZZ.2023.3270445.
"""

import math
from collections.abc import Callable
from dataclasses import replace

from fisplug import (
    Component,
    CrossValidation,
    Experiment,
    FirstOrder,
    Phase,
    Preset,
    Samples,
    adam_rate,
    hookimpl,
)
from fisplug_aletsk.parts import AleSoftmin, ExponentialGate

__all__ = ["AleSoftmin", "ExponentialGate"]

ZETAS = (0.05, 0.1, 0.15, 0.2, 0.25, 0.3)


ALETSK = Preset(
    description="ALETSK: Gaussians and the log-sum-exp softmin, in batches of 10%.",
    membership="gaussian",
    tnorm="ale_softmin",
    learning_rate=adam_rate(regression=0.3),
    epochs=50,
    batch_size=lambda shape: math.ceil(shape.n_rows / 10),
)
GATED = {
    "consequent": "zero_order",
    "epochs": 10,
    "learning_rate": 0.01,
    "train_antecedents": False,
}
DG_ALETSK = replace(
    ALETSK,
    description="DG-ALETSK: a rule per sample, then gates keep a few features and rules.",
    n_sets=lambda shape: min(shape.n_rows, 100 if shape.n_features < 10_000 else 50),
    init=Samples(seeds_biases=True),
    # In regression, slopes on min-max scaled inputs are too large to be reached in 50 epochs.
    consequent=lambda shape: FirstOrder(standardize=not shape.is_classification),
    gate="exponential_gate",
    feature_zeta=ZETAS,
    rule_zeta=ZETAS,
    phases=(Phase(name="selection", settings=GATED, feature_gates="membership", rule_gates=True),),
)


@hookimpl
def register_components(register: Callable[[str, Component], None]) -> None:
    register("ale_softmin", AleSoftmin())
    register("exponential_gate", ExponentialGate())


@hookimpl
def register_presets(register: Callable[[str, Preset], None]) -> None:
    register("aletsk", ALETSK)
    register("dg-aletsk", DG_ALETSK)


@hookimpl
def register_experiments(register: Callable[[Experiment], None]) -> None:
    gated = Experiment(
        preset="dg-aletsk",
        protocol=CrossValidation(repeats=1),
        published={"colon": 81.95, "srbct": 95.00},
        published_sizes={"colon": (6.8, 6.4), "srbct": (15.6, 10.1)},
        source="Xue et al. 2023, as quoted in highFIS's documentation",
    )
    register(gated)
    unpublished = dict.fromkeys(gated.published)
    register(
        replace(gated, preset="aletsk", published=unpublished, published_sizes={}, source="none")
    )
