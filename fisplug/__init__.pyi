from . import plots, testing
from .arrays import (
    Array,
    Forward,
    HostArray,
    Namespace,
    Params,
    Pullback,
    at_least,
    constant,
    extended_log,
    finite_below,
    log_floor,
    safe_log,
    softmax,
    softplus,
    unit_exp,
    unit_power,
)
from .backends.numpy import NumpyBackend
from .backends.torch import TorchBackend
from .estimators import TSKClassifier, TSKRegressor, TSKSelector
from .experiments import CrossValidation, Experiment, Protocol, RandomSplits
from .files.onnx import to_onnx
from .files.saving import load, save
from .hooks import PluginWarning, hookimpl
from .interfaces.backend import Backend
from .interfaces.component import Component, parameter
from .interfaces.gates import Gate
from .interfaces.learning import Loss, Optimizer
from .interfaces.stages import Consequent, Defuzzifier, Layout, Membership, TNorm
from .interfaces.structure import ColumnStats, Initializer, RuleBase, Sample, Scaling
from .presets import Choice, Phase, Preset, Shape, adam_rate
from .registry import register
from .standard.consequents import FirstOrder, ZeroOrder
from .standard.defuzzifiers import Softmax, SumNormalization, UnnormalizedSum, WinnerTakesAll
from .standard.initializers import Grid, KMeans, Quantiles, Samples
from .standard.losses import CrossEntropy, Huber, SquaredLoss
from .standard.memberships.gaussian import CompositeMembership, Gaussian, log_bell
from .standard.memberships.logistic import (
    GeneralizedBell,
    LogMembership,
    Sigmoid,
    SigmoidDifference,
    SigmoidProduct,
)
from .standard.memberships.mixed import Mixed
from .standard.memberships.piecewise import PiShape, SShape, Trapezoidal, Triangular, ZShape
from .standard.optimizers import Adam, GradientDescent
from .standard.relevance import RelevanceScaling
from .standard.rule_bases import CoCo, FullGrid, IndexTable, PerCluster, PerSample
from .standard.scalings import MinMaxScaling, NoScaling, StandardScaling
from .standard.tnorms.basic import Lukasiewicz, Minimum, Product
from .standard.tnorms.families import Dombi, Einstein, Frank, Hamacher, SchweizerSklar
from .standard.tnorms.means import GeometricMean, PowerMean, Softmin
from .written.vocabulary import FuzzySet, Linear, Rule

__version__: str

__all__ = [
    "Adam", "Array", "Backend", "Choice", "CoCo", "ColumnStats", "Component", "CompositeMembership",
    "Consequent", "CrossEntropy", "CrossValidation", "Defuzzifier", "Dombi", "Einstein",
    "Experiment", "FirstOrder", "Forward", "Frank", "FullGrid", "FuzzySet", "Gate", "Gaussian",
    "GeneralizedBell", "GeometricMean", "GradientDescent", "Grid", "Hamacher", "HostArray", "Huber",
    "IndexTable", "Initializer", "KMeans", "Layout", "Linear", "LogMembership", "Loss",
    "Lukasiewicz", "Membership", "MinMaxScaling", "Minimum", "Mixed", "Namespace", "NoScaling",
    "NumpyBackend", "Optimizer", "Params", "PerCluster", "PerSample", "Phase", "PiShape",
    "PluginWarning", "PowerMean", "Preset", "Product", "Protocol", "Pullback", "Quantiles",
    "RandomSplits", "RelevanceScaling", "Rule", "RuleBase", "SShape", "Sample", "Samples",
    "Scaling", "SchweizerSklar", "Shape", "Sigmoid", "SigmoidDifference", "SigmoidProduct",
    "Softmax", "Softmin", "SquaredLoss", "StandardScaling", "SumNormalization", "TNorm",
    "TSKClassifier", "TSKRegressor", "TSKSelector", "TorchBackend", "Trapezoidal", "Triangular",
    "UnnormalizedSum", "WinnerTakesAll", "ZShape", "ZeroOrder", "adam_rate", "at_least", "constant",
    "extended_log", "finite_below", "hookimpl", "load", "log_bell", "log_floor", "parameter",
    "plots", "register", "safe_log", "save", "softmax", "softplus", "testing", "to_onnx",
    "unit_exp", "unit_power",
]  # fmt: skip
