"""Making a model smaller: which features and rules stay, and the model of just those."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from fisplug.arrays import HostArray
from fisplug.model import Model
from fisplug.recipe import Recipe
from fisplug.scaler import Scaler


class Selection(NamedTuple):
    """Masks over a model's own features and rules."""

    features: HostArray
    rules: HostArray


def above_threshold(sizes: HostArray, zeta: float, at_least: int) -> HostArray:
    """Those above max - zeta (max - min), and in any case the largest few."""
    kept = sizes > sizes.max() - zeta * np.ptp(sizes)
    kept[np.argsort(-sizes, kind="stable")[:at_least]] = True
    return np.asarray(kept)


def selections(model: Model, recipe: Recipe, openings: dict[str, HostArray]) -> list[Selection]:
    """The distinct ones that the recipe's thresholds give."""
    network = model.network

    def masks(group: str, size: int, zetas: tuple[float, ...], at_least: int) -> list[HostArray]:
        if group not in openings:
            return [np.ones(size, bool)]
        found = (above_threshold(openings[group], zeta, at_least) for zeta in sorted(zetas))
        return list({mask.sum(): mask for mask in found}.values())

    # The weakest gate always falls, however open. So enough stay to tell the classes apart.
    fewest = max(1, (network.n_outputs - 1).bit_length())
    features = masks("feature_gate", network.n_features, recipe.feature_zeta, fewest)
    rules = masks("rule_gate", network.n_rules, recipe.rule_zeta, network.n_outputs)
    return [Selection(*pair) for pair in product(features, rules)]


def pruned(model: Model, selection: Selection) -> Model:
    """By convention a param's first axis may be the rules, and its last the features."""
    network, (features, rules) = model.network, selection
    private = network.rule_table is None
    cells = features if network.columns is None else slice(None)

    def cut(kind: str, param: HostArray) -> HostArray:
        if kind == "membership":
            return param[rules if private else slice(None)][:, cells] if param.ndim == 2 else param
        by_rule = param.shape[:1] == rules.shape and (kind != "tnorm" or param.ndim > 1)
        by_feature = param.ndim > 2 if kind == "consequent" else kind == "tnorm"
        param = param[rules] if by_rule else param
        return param[..., cells] if by_feature and param.shape[-1:] == features.shape else param

    def narrowed(scaler: Scaler) -> Scaler:
        return Scaler(scaler.offset[features], scaler.unit[features])

    support = model.support.copy()
    support[model.support] = features
    network = replace(
        network,
        n_sets=int(rules.sum()) if private else network.n_sets,
        n_features=int(features.sum()),
        rule_table=None if network.rule_table is None else network.rule_table[rules][:, features],
        columns=None if network.columns is None else network.columns[rules],
        rule_weights=None if network.rule_weights is None else network.rule_weights[rules],
    )
    return replace(
        model,
        support=support,
        x_scaler=narrowed(model.x_scaler),
        z_scaler=model.z_scaler and narrowed(model.z_scaler),
        network=network,
        values={k: {n: cut(k, p) for n, p in params.items()} for k, params in model.values.items()},
    )
