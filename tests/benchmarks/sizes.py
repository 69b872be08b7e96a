"""Tables larger than memory, and how time and memory grow with the job."""

import subprocess
import sys
import tempfile
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np
import psutil

from fisplug import TSKClassifier
from tests.benchmarks.workloads import seconds, show
from tests.support import peak_memory


def labels(X):
    return np.asarray((X[:, 0] - 0.5) * (X[:, 1] - 0.5) > 0)


def mapped():
    """Fit and predict from a 2 GB file, in a new process. Target: 500 MB of its own memory."""
    rows = []
    for shape, dtype, presets in [
        ((2_500_000, 100), "float64", ["auto", "ayatsk"]),
        ((10_000_000, 50), "float32", ["ayatsk"]),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            path, random = Path(folder) / "X.npy", np.random.default_rng(0)
            X = np.lib.format.open_memmap(path, "w+", dtype, shape)
            for block in np.array_split(X, 100):
                block[:] = random.random(block.shape, dtype)
            np.save(path.with_name("y.npy"), labels(X).astype(int))
            del X
            for preset in presets:
                command = [sys.executable, "-m", __name__, folder, preset]
                printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
                rows.append(["{:,} x {}".format(*shape), dtype, preset, *printed.split()])
    show(["X", "dtype", "preset", "fit, s", "predict, s", "peak, MB"], rows)


def fit_mapped(folder, preset):
    X, y = np.load(f"{folder}/X.npy", mmap_mode="r"), np.load(f"{folder}/y.npy")
    peak, process = [0], psutil.Process()

    def watch():
        while True:
            used = process.memory_info()  # the file's pages count as shared
            peak[0] = max(peak[0], used.rss - used.shared)
            time.sleep(0.002)

    threading.Thread(target=watch, daemon=True).start()
    model = TSKClassifier(preset, epochs=None if preset == "auto" else 3, random_state=0)
    times = seconds(partial(model.fit, X, y), partial(model.predict, X), repeats=1)
    print(*(f"{taken:.1f}" for taken in times), round(peak[0] / 1e6))


def growth():
    """Time and peak memory of fit and predict at ten times the size, as multiples. Target: 12."""
    rows = []
    for preset in ("auto", "ayatsk", "adatsk", "htsk"):
        rows.append([preset])
        for small, large in [
            ((10_000, 50, None), (100_000, 50, None)),
            ((100, 2000, None), (100, 20_000, None)),
            ((5000, 10, None), (5000, 100, None)),
            ((5000, 20, 10), (5000, 20, 100)),
        ]:
            costs = []
            for n_rows, n_features, n_sets in (small, large):
                X = np.random.default_rng(0).random((n_rows, n_features))
                model = TSKClassifier(preset, n_sets=n_sets, random_state=0)
                model.set_params(epochs=None if preset == "auto" else 10)
                peak, _ = peak_memory(model, X, labels(X))
                (taken,) = seconds(lambda m=model, X=X: m.fit(X, labels(X)).predict(X), repeats=1)
                costs.append(np.array([taken, peak]))
            rows[-1].append("{:.1f} / {:.1f}".format(*costs[1] / costs[0]))
    show(["preset", "10,000 rows", "2,000 features", "10 features", "10 rules"], rows)


if __name__ == "__main__":
    fit_mapped(*sys.argv[1:])
