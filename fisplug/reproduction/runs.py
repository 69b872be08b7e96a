"""Running experiments on all cores, each beside a linear baseline on the same splits."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tqdm.auto import tqdm

from fisplug.arrays import HostArray
from fisplug.backends.selection import HOST, choose
from fisplug.estimators import TSKClassifier
from fisplug.experiments import Experiment, Split
from fisplug.registry import registry
from fisplug.reproduction import datasets
from fisplug.reproduction.datasets import Dataset

BASELINE = make_pipeline(StandardScaler(), RidgeClassifierCV(np.logspace(-2, 5, 8)))


@dataclass(frozen=True)
class Result:
    """Accuracies are in percent."""

    experiment: Experiment
    dataset: Dataset
    published: float | None
    accuracies: list[HostArray]
    """For each repetition, one per run."""
    baseline: float
    summary: str
    """Of the last model trained."""

    @property
    def measured(self) -> float:
        return float(np.concatenate(self.accuracies).mean())


def select(presets: Sequence[str]) -> list[Experiment]:
    """The experiments of these presets; with none named, those that plugins flag."""
    experiments = registry().experiments
    if not presets:
        return [experiment for experiment in experiments if experiment.by_default]
    covered = dict.fromkeys(experiment.preset for experiment in experiments)
    for preset in presets:
        registry().find("preset", preset)
        if preset not in covered:
            raise ValueError(
                f"The preset {preset!r} has no published protocol. These have: {', '.join(covered)}."
            )
    return [e for preset in dict.fromkeys(presets) for e in experiments if e.preset == preset]


def reproduce(
    experiments: Sequence[Experiment], folder: Path | None, backend: str, device: str | None = None
) -> tuple[list[Result], list[str]]:
    """The results, and the names of the data sets that were not at hand."""
    computing = choose(backend, device, HOST)
    if folder is not None and not folder.is_dir():
        raise ValueError(f"--data must be a folder of .npz or .mat files, and {folder} is not.")
    names = dict.fromkeys(name for experiment in experiments for name in experiment.published)
    found = {name: datasets.find(name, folder) for name in names}
    plan = [
        (experiment, dataset, published, experiment.protocol.repetitions(dataset.X, dataset.y))
        for experiment in experiments
        for name, published in experiment.published.items()
        if (dataset := found[name]) is not None
    ]
    template = TSKClassifier(backend=computing, dtype="float64", random_state=0)
    jobs = [
        delayed(_run)(
            clone(template).set_params(preset=e.preset, **e.params), data.X, data.y, split
        )
        for e, data, _, repetitions in plan
        for splits in repetitions
        for split in splits
    ]
    finished = Parallel(n_jobs=-1 if computing.on_host else 1, return_as="generator")(jobs)
    runs = iter(list(tqdm(finished, total=len(jobs), desc="Reproducing", unit="fit", leave=False)))

    results = []
    for experiment, dataset, published, repetitions in plan:
        mine = [[next(runs) for _ in splits] for splits in repetitions]
        accuracies = [np.array([run.accuracy for run in repetition]) for repetition in mine]
        baseline = float(np.mean([run.baseline for repetition in mine for run in repetition]))
        results.append(
            Result(experiment, dataset, published, accuracies, baseline, mine[-1][-1].summary)
        )
    return results, [name for name, dataset in found.items() if dataset is None]


@dataclass(frozen=True)
class _Run:
    accuracy: float
    baseline: float
    summary: str


def _run(model: TSKClassifier, X: HostArray, y: HostArray, split: Split) -> _Run:
    train, test = split

    def accuracy(estimator: BaseEstimator) -> float:
        return 100 * float(estimator.fit(X[train], y[train]).score(X[test], y[test]))

    return _Run(accuracy(model), accuracy(clone(BASELINE)), model.summary())
