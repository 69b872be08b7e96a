"""Running experiments on all cores, each beside a linear baseline on the same splits."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed, parallel_config
from tqdm.auto import tqdm

from fisplug.arrays import HostArray
from fisplug.backends.selection import HOST, choose
from fisplug.experiments import Experiment, Protocol, Split
from fisplug.interfaces.backend import Backend
from fisplug.registry import registry
from fisplug.reproduction import datasets
from fisplug.reproduction.datasets import Dataset

RIDGE_PENALTIES = np.logspace(-2, 5, 8)


@dataclass(frozen=True)
class Result:
    """Accuracies are in percent."""

    experiment: Experiment
    dataset: Dataset
    published: float | None
    accuracies: list[HostArray]
    """For each repetition, one per run."""
    baseline: float
    sizes: tuple[float, float]
    """The mean numbers of features and of rules."""
    summary: str
    """Of the last model trained."""

    @property
    def measured(self) -> float:
        return float(np.concatenate(self.accuracies).mean())


@dataclass(frozen=True)
class _Trial:
    """A data set split by a protocol. Experiments that agree on both share one."""

    dataset: Dataset
    repetitions: list[list[Split]]
    baseline: float


class _Run(NamedTuple):
    accuracy: float
    sizes: tuple[int, int]
    summary: str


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
                f"{preset!r} has no published protocol. These presets do: {', '.join(covered)}."
            )
    return [e for preset in dict.fromkeys(presets) for e in experiments if e.preset == preset]


@contextmanager
def on_cluster(address: str | None) -> Iterator[Parallel | None]:
    """What runs jobs on that Dask cluster, if there is one."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise ImportError("--dask needs Dask. Run `pip install distributed`.") from error
    with Client(address):
        with parallel_config(backend="dask"):
            cluster = Parallel(n_jobs=-1)
        yield cluster


def reproduce(
    experiments: Sequence[Experiment],
    folder: Path | None,
    backend: str,
    device: str | None = None,
    cluster: Parallel | None = None,
) -> tuple[list[Result], list[str]]:
    """The results, and the names of the data sets that were not at hand.

    The data is read here, so a cluster's workers need no copy of the folder.
    """
    computing = choose(backend, device, HOST)
    if folder is not None and not folder.is_dir():
        raise ValueError(f"--data must be a folder of .npz or .mat files, and {folder} is not.")
    parallel = Parallel(n_jobs=-1 if computing.on_host else 1, return_as="generator")

    wanted = dict.fromkeys((name, e.protocol) for e in experiments for name in e.published)
    prepared = parallel(delayed(_prepare)(name, protocol, folder) for name, protocol in wanted)
    trials = dict(zip(wanted, _progress(prepared, len(wanted), "Baselines"), strict=True))
    plan = [
        (experiment, trial, published)
        for experiment in experiments
        for name, published in experiment.published.items()
        if (trial := trials[name, experiment.protocol]) is not None
    ]
    named = registry().pack()
    jobs = [
        delayed(_run)(named, experiment, computing, trial.dataset, split)
        for experiment, trial, _ in plan
        for split in chain(*trial.repetitions)
    ]
    runs = iter(_progress((cluster or parallel)(jobs), len(jobs), "Fits"))

    results = []
    for experiment, trial, published in plan:
        mine = [[next(runs) for _ in splits] for splits in trial.repetitions]
        accuracies = [np.array([run.accuracy for run in repetition]) for repetition in mine]
        features, rules = np.mean([run.sizes for run in chain(*mine)], axis=0).tolist()
        facts = accuracies, trial.baseline, (features, rules), mine[-1][-1].summary
        results.append(Result(experiment, trial.dataset, published, *facts))
    return results, list(dict.fromkeys(name for (name, _), trial in trials.items() if not trial))


def _progress(finishing: Any, total: int, label: str) -> list[Any]:
    return list(tqdm(finishing, label, total, leave=False))


def _prepare(name: str, protocol: Protocol, folder: Path | None) -> _Trial | None:
    from sklearn.linear_model import RidgeClassifierCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    dataset = datasets.find(name, folder)
    if dataset is None:
        return None
    try:
        repetitions = protocol.repetitions(dataset.X, dataset.y)
    except ValueError as error:
        raise ValueError(f"Cannot split {dataset}: {error}") from error
    ridge = make_pipeline(StandardScaler(), RidgeClassifierCV(RIDGE_PENALTIES))
    accuracies = [_accuracy(ridge, dataset, split) for split in chain(*repetitions)]
    return _Trial(dataset, repetitions, float(np.mean(accuracies)))


def _run(
    named: list[tuple[str, str, bytes]],
    experiment: Experiment,
    backend: Backend,
    dataset: Dataset,
    split: Split,
) -> _Run:
    from fisplug.estimators import TSKClassifier

    registry().unpack(named)
    model = TSKClassifier(experiment.preset, backend=backend, dtype="float64", random_state=0)
    accuracy = _accuracy(model.set_params(**experiment.params), dataset, split)
    return _Run(accuracy, (model.get_support().sum(), model.n_rules_), str(model.summary()))


def _accuracy(estimator: Any, dataset: Dataset, split: Split) -> float:
    (train, test), X, y = split, dataset.X, dataset.y
    return 100 * float(estimator.fit(X[train], y[train]).score(X[test], y[test]))
