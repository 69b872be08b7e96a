"""What is timed, and how."""

import statistics
import time
from dataclasses import dataclass

import numpy as np
from sklearn.datasets import make_classification
from sklearn.preprocessing import minmax_scale
from tabulate import tabulate

from fisplug import TSKClassifier
from fisplug.reproduction import datasets
from tests.support import DATA

PRESETS = ["ayatsk", "adatsk"]
K = 10


@dataclass(frozen=True)
class Workload:
    name: str
    shape: tuple[int, int]
    n_classes: int
    epochs: int
    n_sets: int = 3
    batch_size: int | None = None

    def data(self, dtype="float32"):
        """The named set, or a random one of its shape; in [0, 1], as highFIS expects."""
        if found := datasets.find(self.name, DATA):
            X, y = found.X, found.y
        else:
            X, y = make_classification(
                *self.shape, n_informative=10, n_classes=self.n_classes, random_state=0
            )
        return np.ascontiguousarray(minmax_scale(X), dtype=dtype), y

    @property
    def label(self):
        name = self.name if datasets.find(self.name, DATA) else "random"
        return f"{name} {self.shape[0]:,} x {self.shape[1]:,}"

    def __str__(self):
        notes = [self.label, f"{self.epochs} epochs"]
        notes += [f"{self.n_classes} classes"] * (self.n_classes > 4)
        notes += [f"{self.n_sets} rules"] * (self.n_sets != 3)
        notes += [f"batch {self.batch_size}"] * bool(self.batch_size)
        return ", ".join(notes)

    def ours(self, preset, **params):
        sizes = {"epochs": self.epochs, "n_sets": self.n_sets, "batch_size": self.batch_size}
        model = TSKClassifier(preset, **sizes, **params)
        return model.set_params(membership__k=K) if preset == "ayatsk" else model

    def theirs(self, preset):
        # highFIS is GPL, and is only ever called.
        import highfis

        settings = {"epochs": self.epochs, "n_mfs": self.n_sets, "batch_size": self.batch_size}
        settings |= {"patience": None, "eval_metrics_every": 0}
        if preset == "ayatsk":
            return highfis.AYATSKClassifier(k=K, **settings)
        return highfis.ADATSKClassifier(**settings)


WINE = Workload("wine", (178, 13), 3, 300)
WDBC = Workload("wdbc", (569, 30), 2, 300)
SRBCT = Workload("srbct", (83, 2308), 4, 100)
LEUKEMIA = Workload("leukemia", (72, 7129), 2, 30)
STANDARD = [
    WINE,
    WDBC,
    SRBCT,
    LEUKEMIA,
    Workload("random", (20_000, 100), 2, 10),
]
OTHER = [
    Workload("random", (3000, 64), 40, 30),
    Workload("random", (1000, 50), 3, 30, n_sets=30),
    Workload("random", (5000, 40), 3, 5, batch_size=64),
    Workload("random", (600, 800), 3, 20),
    Workload("random", (3000, 1500), 3, 10),
]


def show(headers, rows):
    print(tabulate(rows, headers, "github", disable_numparse=True), end="\n\n", flush=True)


def against(reference, ours, unit=1):
    return f"{unit * ours:.3g} ({reference / ours:.1f}x)"


def seconds(*calls, repeats=3):
    """The median time of each call. They take turns, so that a slow spell hits them all."""
    times = [[] for _ in calls]
    for _ in range(repeats):
        for call, own in zip(calls, times, strict=True):
            start = time.perf_counter()
            call()
            own.append(time.perf_counter() - start)
    return [statistics.median(own) for own in times]
