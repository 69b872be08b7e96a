"""The standard components and the default preset, registered like any plugin's."""

from collections.abc import Callable

from fisplug.backends.numpy import NumpyBackend
from fisplug.backends.torch import TorchBackend
from fisplug.hooks import hookimpl
from fisplug.interfaces.component import Component
from fisplug.presets import Preset
from fisplug.standard.consequents import FirstOrder
from fisplug.standard.defuzzifiers import SumNormalization
from fisplug.standard.initializers import Grid, KMeans
from fisplug.standard.losses import SquaredLoss
from fisplug.standard.memberships import Gaussian
from fisplug.standard.optimizers import Adam, GradientDescent
from fisplug.standard.rule_bases import CoCo, FullGrid
from fisplug.standard.scalings import MinMaxScaling, NoScaling, StandardScaling
from fisplug.standard.tnorms import GeometricMean, Product

AUTO = Preset(
    description="The default: Gaussian sets and a geometric mean, trained by Adam.",
    membership="gaussian",
    tnorm="geometric_mean",
    # Adam moves every weight by about the rate, and an output adds up D of those moves.
    learning_rate=lambda shape: min(0.01, 1 / shape.n_features),
)


@hookimpl
def register_components(register: Callable[[str, Component], None]) -> None:
    register("minmax", MinMaxScaling())
    register("standard", StandardScaling())
    register("none", NoScaling())
    register("gaussian", Gaussian())
    register("coco", CoCo())
    register("full_grid", FullGrid())
    register("product", Product())
    register("geometric_mean", GeometricMean())
    register("sum", SumNormalization())
    register("first_order", FirstOrder())
    register("grid", Grid())
    register("kmeans", KMeans())
    register("squared", SquaredLoss())
    register("gradient_descent", GradientDescent())
    register("adam", Adam())
    register("numpy", NumpyBackend())
    register("torch", TorchBackend())


@hookimpl
def register_presets(register: Callable[[str, Preset], None]) -> None:
    register("auto", AUTO)
