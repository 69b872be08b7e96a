"""The plain TSK system, and HTSK and LogTSK, which keep it from saturating on many features.

Takagi, Sugeno, IEEE Transactions on Systems, Man, and Cybernetics 15(1):116-132, 1985,
doi:10.1109/TSMC.1985.6313399. Cui, Wu, Xu, "Curse of Dimensionality for TSK Fuzzy Neural
Networks: Explanation and Solutions", IJCNN 2021, doi:10.1109/IJCNN52387.2021.9534265.
"""

from collections.abc import Callable
from dataclasses import replace

from fisplug import Component, Experiment, Preset, RandomSplits, adam_rate, hookimpl
from fisplug_classic.parts import InverseLog, JitteredKMeans

__all__ = ["InverseLog", "JitteredKMeans"]

ARTICLES_RATE = 0.01


TSK = Preset(
    description="The plain TSK system: 30 k-means rules and a product, with early stopping.",
    scaling="standard",
    membership="gaussian",
    tnorm="product",
    n_sets=lambda shape: min(30, shape.n_rows),
    init="jittered_kmeans",
    loss=lambda shape: "cross_entropy" if shape.is_classification else "squared",
    learning_rate=adam_rate(regression=1),
    epochs=200,
    batch_size=lambda shape: 512 if shape.n_rows >= 512 else 60,
    early_stopping=True,
)


@hookimpl
def register_components(register: Callable[[str, Component], None]) -> None:
    register("inverse_log", InverseLog())
    register("jittered_kmeans", JitteredKMeans())


@hookimpl
def register_presets(register: Callable[[str, Preset], None]) -> None:
    register("tsk", TSK)
    htsk = "HTSK: the plain system with a geometric mean for its product."
    register("htsk", replace(TSK, description=htsk, tnorm="geometric_mean"))
    logtsk = "LogTSK: the plain system with weights of -1 / ln f."
    register("logtsk", replace(TSK, description=logtsk, defuzzifier="inverse_log"))


@hookimpl
def register_experiments(register: Callable[[Experiment], None]) -> None:
    htsk = Experiment(
        preset="htsk",
        params={"learning_rate": ARTICLES_RATE},
        protocol=RandomSplits(),
        published={"colon": 94.74},
        source="Cui et al. 2021, as quoted in highFIS's documentation",
    )
    register(htsk)
    for preset in ("tsk", "logtsk"):
        register(replace(htsk, preset=preset, published={"colon": None}, source="none"))
