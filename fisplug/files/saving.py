"""`save` and `load`: an estimator to the document of a model file, and back."""

import os
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from fisplug import __version__
from fisplug.configuration import MissingPluginError, UnstorableError, from_config, to_config
from fisplug.estimators import TSKClassifier, TSKRegressor
from fisplug.estimators.base import BaseTSK
from fisplug.estimators.summary import Summary
from fisplug.files import archive
from fisplug.interfaces.structure import ColumnStats
from fisplug.model import Model
from fisplug.network import Network
from fisplug.presets import Preset
from fisplug.progress import History, PhaseResult, Progress
from fisplug.reading.host import host_runner
from fisplug.reading.importance import Sensitivity
from fisplug.registry import registry
from fisplug.scaler import Scaler
from fisplug.wiring import compact_table

FORMAT = 1
"""Raise it with any change to the document, and keep reading the earlier ones."""
LOST_PRESET = "(an unregistered preset with functions in it, which a file cannot hold)"


def save(model: BaseTSK, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator to one file of arrays and JSON, which replaces any other at once."""
    if not isinstance(model, TSKClassifier | TSKRegressor):
        raise TypeError(
            f"save takes a TSKClassifier or a TSKRegressor; got {type(model).__name__}."
        )
    progress = model._view().progress
    names = getattr(model, "feature_names_in_", None)
    document = {
        "format": FORMAT,
        "written_by": f"fisplug {__version__}",
        "params": _params(model),
        "feature_names": None if names is None else names.tolist(),
        "names_optional": model._names_optional,
        "set_labels": model._set_labels,
        "targets": _targets(model),
        "model": _model_fields(progress.model),
        "history": _fields(progress.history),
        "first_sets": progress.first_sets,
        "chosen": to_config(dict(progress.chosen), registry()),
        "phases": [phase._asdict() for phase in progress.phases],
        "effects": model._sensitivity.effects,
        "summary": str(model.summary()),
    }
    archive.write(path, document)


def load(path: str | os.PathLike[str]) -> BaseTSK:
    """The estimator that `save` wrote, on NumPy. No code from the file is run."""
    with Path(path).open("rb") as file:
        try:
            document = archive.read(file)
            if document["format"] <= FORMAT:
                return _estimator(document)
        except archive.NotAnArchive:
            raise ValueError(f"{path} is not a fisplug model file.") from None
        except archive.TooLarge as error:
            raise ValueError(f"{path} is too large to load: {error}.") from None
        except MissingPluginError as error:
            raise ValueError(f"{path} cannot be loaded here. {error}") from None
        except Exception as error:
            # zipfile, json and NumPy can raise nearly anything on damaged bytes.
            why = f"{type(error).__name__}: {str(error)[:200]}"
            raise ValueError(f"{path} is cut short or damaged ({why}).") from error
    raise ValueError(
        f"{path} has the newer format {document['format']}, and this fisplug reads up to {FORMAT}. "
        "Upgrade fisplug."
    )


def _fields(record: Any) -> Any:
    return record and {entry.name: getattr(record, entry.name) for entry in fields(record)}


def _model_fields(model: Model) -> Any:
    records = {name: _fields(getattr(model, name)) for name in ("stats", "x_scaler", "z_scaler")}
    stages = {stage.kind: to_config(stage, registry()) for stage in model.network.stages}
    return _fields(model) | records | {"network": _fields(model.network) | stages}


def _params(model: BaseTSK) -> dict[str, Any]:
    """Less those that belong to this process or machine."""
    params = model.get_params(deep=False) | dict.fromkeys(["backend", "device", "callback"])
    params["dtype"] = model._dtype_name()
    if isinstance(params["random_state"], np.random.RandomState):
        params["random_state"] = None
    if isinstance(preset := params["preset"], Preset):
        named = (
            name for name, entry in registry().entries["preset"].items() if entry.value is preset
        )
        params["preset"] = next(named, preset)
        try:
            to_config(params["preset"], registry())
        except UnstorableError:
            params["preset"] = LOST_PRESET
    return {name: to_config(value, registry()) for name, value in params.items()}


def _targets(model: BaseTSK) -> dict[str, Any]:
    if isinstance(model, TSKClassifier):
        classes = model.classes_.tolist() if model.classes_.dtype == object else model.classes_
        return {"classes": classes, "temperature": model.temperature_}
    assert isinstance(model, TSKRegressor)
    own = {"names": model._target_names, "flat": model._flat_target, "float32": model._fits_float32}
    return own | {"scaler": _fields(model._target_scaler)}


def _estimator(document: dict[str, Any]) -> BaseTSK:
    targets, model = document["targets"], _model(document["model"])
    params = {name: from_config(value, registry()) for name, value in document["params"].items()}
    estimator: BaseTSK
    if "classes" in targets:
        estimator = TSKClassifier(**params)
        classes = targets["classes"]
        estimator.classes_ = np.array(classes, object) if isinstance(classes, list) else classes
        estimator.temperature_ = float(targets["temperature"])
    else:
        estimator = TSKRegressor(**params)
        estimator._target_scaler = Scaler(**targets["scaler"])
        estimator._target_names = targets["names"]
        estimator._flat_target, estimator._fits_float32 = targets["flat"], targets["float32"]
    estimator.n_features_in_ = len(model.support)
    if document["feature_names"] is not None:
        estimator.feature_names_in_ = np.array(document["feature_names"], object)
    estimator._names_optional = document["names_optional"]
    estimator._set_labels = document["set_labels"]
    phases = tuple(PhaseResult(**phase) for phase in document["phases"])
    chosen = from_config(document["chosen"], registry())
    progress = Progress(
        model, History(**document["history"]), document["first_sets"], chosen, phases
    )
    estimator._start_afresh()
    estimator._adopt(progress, Sensitivity(document["effects"]), Summary(document["summary"]))
    view = estimator._view()
    counts = len(view.feature_names), len(view.output_names)
    if counts != (len(model.support), model.network.n_outputs):
        raise ValueError("its names do not fit its model")
    return estimator


def _model(saved: dict[str, Any]) -> Model:
    own = saved["network"]
    kinds = ("membership", "tnorm", "defuzzifier", "consequent")
    network = Network(**own | {kind: from_config(own[kind], registry()) for kind in kinds})
    scalers: dict[str, Any] = {
        name: saved[name] and Scaler(**saved[name]) for name in ("x_scaler", "z_scaler")
    }
    parts: dict[str, Any] = {"network": network, "stats": ColumnStats(**saved["stats"])}
    model = Model(**saved | scalers | parts)
    if network.n_features != model.support.sum() or model.dtype not in ("float32", "float64"):
        raise ValueError("its sizes do not agree")
    if network.rule_table is not None:
        compact_table(network.rule_table, np.full(network.n_features, network.n_sets))
    with host_runner(model) as runner:
        outputs, weights = runner.forward(model.stats.mean[None])
    if (outputs.shape, weights.shape) != ((1, network.n_outputs), (1, network.n_rules)):
        raise ValueError("its arrays do not fit together")
    return model
