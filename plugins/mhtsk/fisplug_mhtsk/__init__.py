"""MHTSK: many heads, each a few rules on its own random handful of features.

Bian, Chang, Wang, Pal, "Multihead Takagi-Sugeno-Kang Fuzzy System", IEEE Transactions on Fuzzy
Systems 33(8):2561-2573, 2025, doi:10.1109/TFUZZ.2025.3569227.
"""

from collections.abc import Callable
from dataclasses import replace

from fisplug import Component, Experiment, Phase, Preset, RandomSplits, hookimpl
from fisplug_mhtsk.extraction import telling_rules
from fisplug_mhtsk.heads import FuzzyCMeans, RandomHeads

__all__ = ["WITH_EXTRACTION", "FuzzyCMeans", "RandomHeads"]

MHTSK = Preset(
    description="MHTSK: heads of three fuzzy c-means rules, each on a few random features.",
    membership="gaussian",
    tnorm="product",
    rule_base="random_heads",
    init="fuzzy_cmeans",
    epochs=100,
    batch_size=64,
    train_antecedents=lambda shape: not shape.is_wide,
)
WITH_EXTRACTION = replace(
    MHTSK,
    description="MHTSK, retrained on the rules that fire most or tell the classes apart best.",
    phases=(Phase(name="rule extraction", select_rules=telling_rules, keep="sets"),),
)


@hookimpl
def register_components(register: Callable[[str, Component], None]) -> None:
    register("random_heads", RandomHeads())
    register("fuzzy_cmeans", FuzzyCMeans())


@hookimpl
def register_presets(register: Callable[[str, Preset], None]) -> None:
    register("mhtsk", MHTSK)


@hookimpl
def register_experiments(register: Callable[[Experiment], None]) -> None:
    register(
        Experiment(
            preset="mhtsk",
            protocol=RandomSplits(),
            published={"colon": 88.95, "leukemia": 97.27},
            source="Bian et al. 2025, as quoted in highFIS's documentation",
        )
    )
