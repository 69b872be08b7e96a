"""HDFIS: a product over sets that widen with the number of features, or a plain minimum.

Xue, Wang, Zhang, Pal, "High-Dimensional Fuzzy Inference Systems", IEEE Transactions on Systems,
Man, and Cybernetics: Systems 54(1):507-519, 2024, doi:10.1109/TSMC.2023.3311475.
"""

from collections.abc import Callable
from dataclasses import replace

from fisplug import Component, Experiment, Preset, RandomSplits, adam_rate, hookimpl
from fisplug_hdfis.membership import DimensionalGaussian

__all__ = ["DimensionalGaussian"]


PROD = Preset(
    description="HDFIS-prod: a product of Gaussians that widen with the number of features.",
    membership="dimensional_gaussian",
    tnorm="product",
    learning_rate=adam_rate(regression=1, classification=1),
    epochs=100,
    batch_size=64,
)
MIN = replace(
    PROD,
    description="HDFIS-min: the minimum of frozen Gaussians.",
    membership="gaussian",
    tnorm="minimum",
    train_antecedents=False,
)
PUBLISHED = {
    "hdfis-prod": {"colon": 87.89, "leukemia": 99.09, "srbct": 99.20},
    "hdfis-min": {"colon": 87.37, "leukemia": 99.09},
}


@hookimpl
def register_components(register: Callable[[str, Component], None]) -> None:
    register("dimensional_gaussian", DimensionalGaussian())


@hookimpl
def register_presets(register: Callable[[str, Preset], None]) -> None:
    register("hdfis-prod", PROD)
    register("hdfis-min", MIN)


@hookimpl
def register_experiments(register: Callable[[Experiment], None]) -> None:
    for preset, published in PUBLISHED.items():
        source = "Xue et al. 2024, as quoted in highFIS's documentation"
        register(
            Experiment(preset=preset, protocol=RandomSplits(), published=published, source=source)
        )
