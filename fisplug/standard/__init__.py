"""The standard components and the default preset, registered like any plugin's."""

from collections.abc import Callable

from fisplug.backends.numpy import NumpyBackend
from fisplug.backends.torch import TorchBackend
from fisplug.hooks import hookimpl
from fisplug.interfaces.component import Component
from fisplug.presets import Preset
from fisplug.standard import (
    consequents,
    defuzzifiers,
    initializers,
    losses,
    optimizers,
    rule_bases,
    scalings,
)
from fisplug.standard.auto import AUTO
from fisplug.standard.memberships import gaussian, logistic, mixed, piecewise
from fisplug.standard.relevance import RelevanceScaling
from fisplug.standard.tnorms import basic, families, means

COMPONENTS: dict[str, Component] = {
    "minmax": scalings.MinMaxScaling(),
    "standard": scalings.StandardScaling(),
    "relevance": RelevanceScaling(),
    "none": scalings.NoScaling(),
    "gaussian": gaussian.Gaussian(),
    "generalized_bell": logistic.GeneralizedBell(),
    "sigmoid": logistic.Sigmoid(),
    "sigmoid_difference": logistic.SigmoidDifference(),
    "sigmoid_product": logistic.SigmoidProduct(),
    "triangular": piecewise.Triangular(),
    "trapezoidal": piecewise.Trapezoidal(),
    "s_shape": piecewise.SShape(),
    "z_shape": piecewise.ZShape(),
    "pi_shape": piecewise.PiShape(),
    "mixed": mixed.Mixed(),
    "coco": rule_bases.CoCo(),
    "full_grid": rule_bases.FullGrid(),
    "index_table": rule_bases.IndexTable(),
    "per_cluster": rule_bases.PerCluster(),
    "per_sample": rule_bases.PerSample(),
    "product": basic.Product(),
    "minimum": basic.Minimum(),
    "geometric_mean": means.GeometricMean(),
    "softmin": means.Softmin(),
    "lukasiewicz": basic.Lukasiewicz(),
    "einstein": families.Einstein(),
    "hamacher": families.Hamacher(),
    "dombi": families.Dombi(),
    "frank": families.Frank(),
    "schweizer_sklar": families.SchweizerSklar(),
    "sum": defuzzifiers.SumNormalization(),
    "softmax": defuzzifiers.Softmax(),
    "unnormalized_sum": defuzzifiers.UnnormalizedSum(),
    "winner_takes_all": defuzzifiers.WinnerTakesAll(),
    "zero_order": consequents.ZeroOrder(),
    "first_order": consequents.FirstOrder(),
    "grid": initializers.Grid(),
    "quantiles": initializers.Quantiles(),
    "kmeans": initializers.KMeans(),
    "samples": initializers.Samples(),
    "squared": losses.SquaredLoss(),
    "cross_entropy": losses.CrossEntropy(),
    "huber": losses.Huber(),
    "gradient_descent": optimizers.GradientDescent(),
    "adam": optimizers.Adam(),
    "numpy": NumpyBackend(),
    "torch": TorchBackend(),
}


@hookimpl
def register_components(register: Callable[[str, Component], None]) -> None:
    for name, component in COMPONENTS.items():
        register(name, component)


@hookimpl
def register_presets(register: Callable[[str, Preset], None]) -> None:
    register("auto", AUTO)
