"""fisplug beside highFIS and plain torch autograd: `nox -s benchmarks -- [SECTION...]`."""

import sys
import warnings
from dataclasses import replace
from functools import partial
from statistics import geometric_mean

import numpy as np
import torch
from sklearn.base import clone

from fisplug import TSKClassifier
from fisplug.reproduction.report import environment
from tests import articles
from tests.benchmarks.default import default
from tests.benchmarks.families import families
from tests.benchmarks.interfaces import interfaces
from tests.benchmarks.sizes import growth, mapped
from tests.benchmarks.workloads import (
    LEUKEMIA,
    OTHER,
    PRESETS,
    SRBCT,
    STANDARD,
    WDBC,
    K,
    Workload,
    against,
    seconds,
    show,
)
from tests.interfaces.test_stages import Cauchy, Harmonic
from tests.support import peak_memory


def fits(workloads, presets=PRESETS, repeats=3, backends=("numpy", "torch")):
    """Prints the table, and returns NumPy's speed-ups by preset."""
    rows, ratios = [], {preset: [] for preset in presets}
    for preset in presets:
        for workload in workloads:
            models = [workload.ours(preset, backend=name) for name in backends]
            data = workload.data()
            calls = [partial(model.fit, *data) for model in (workload.theirs(preset), *models)]
            theirs, *ours = seconds(*calls, repeats=repeats)
            rows.append([preset, workload, f"{theirs:.3g}", *(against(theirs, t) for t in ours)])
            ratios[preset].append(theirs / ours[0])
    show(["preset", "workload", "highFIS, s", *(f"{name}, s" for name in backends)], rows)
    return ratios


def fit():
    """The whole fit call in float32. Targets: NumPy 10x, geometric mean 15x; torch 4x."""
    for preset, ratios in fits(STANDARD, repeats=7, backends=("numpy", "torch", "jax")).items():
        print(f"{preset} on NumPy: least {min(ratios):.1f}x, mean {geometric_mean(ratios):.1f}x")


def frozen():
    """Above 1000 features ADATSK freezes its antecedents. Timed once. Target: 200x."""
    fits([replace(workload, epochs=300) for workload in (SRBCT, LEUKEMIA)], ["adatsk"], repeats=1)


def shapes():
    """Shapes that the code was not tuned on."""
    fits(OTHER)


def own_parts():
    """A fit with one part that is only a formula, as a multiple of the preset's time. Target: 3."""
    rows = []
    cases = [("adatsk", Cauchy()), ("adatsk", Harmonic()), ("ayatsk", Harmonic())]
    cases += [("auto", Cauchy()), ("auto", Harmonic())]
    for workload in STANDARD:
        for backend in ("numpy", "torch"):
            rows.append([workload, backend])
            for preset, part in cases:
                model = TSKClassifier(preset, backend=backend, random_state=0)
                if preset != "auto":
                    model.set_params(epochs=workload.epochs, train_antecedents=True)
                models = model, clone(model).set_params(**{part.kind: part})
                plain, own = seconds(*(partial(m.fit, *workload.data("float64")) for m in models))
                rows[-1].append(f"{own / plain:.1f}")
    show(["workload", "backend", *(f"{p} + {type(part).__name__}" for p, part in cases)], rows)


def float64():
    """The whole fit call in float64, beside the formulas under torch autograd. Target: 4x."""
    rows = []
    for preset in PRESETS:
        for workload in STANDARD:
            X, y = workload.data("float64")
            plain, ours = seconds(
                partial(articles.fit, preset, X, y, workload.epochs, K),
                partial(workload.ours(preset).fit, X, y),
            )
            rows.append([preset, workload, f"{plain:.3g}", against(plain, ours)])
    show(["preset", "workload", "autograd, s", "NumPy, s"], rows)


def predict():
    """predict in float32 on NumPy, in milliseconds. Target: 5x."""
    rows = []
    for preset in PRESETS:
        for workload in STANDARD:
            workload, (X, y) = replace(workload, epochs=3), workload.data()
            models = workload.theirs(preset).fit(X, y), workload.ours(preset).fit(X, y)
            rows.append([preset, workload.label])
            for part in (X, X[:1]):
                theirs, ours = (seconds(partial(m.predict, part), repeats=21)[0] for m in models)
                rows[-1] += [f"{1e3 * theirs:.3g}", against(theirs, ours, 1e3)]
    show(["preset", "data", "all rows: highFIS", "fisplug", "one row: highFIS", "fisplug"], rows)


def memory():
    """Peak extra memory of fit and predict in float64. Bound: 2 X + 5 params + 100 MB."""
    rows = []
    for shape in [(50, 100_000), (1_000_000, 50)]:
        X = np.random.default_rng(0).random(shape)
        for preset in ["auto", *PRESETS]:
            peak, bound = peak_memory(
                TSKClassifier(preset, epochs=None if preset == "auto" else 3), X, X[:, 0] > 0.5
            )
            rows.append(
                [preset, "{:,} x {:,}".format(*shape), round(peak / 1e6), round(bound / 1e6)]
            )
    show(["preset", "X", "peak, MB", "bound, MB"], rows)


def cuda():
    """The whole fit call on CUDA in float32, from NumPy input, after a warm-up fit."""
    if not torch.cuda.is_available():
        print("Not run: there is no GPU.")
        return
    large = Workload("random", (200_000, 500), 2, 30)
    cases = [(WDBC, False, 0.15), (replace(LEUKEMIA, epochs=300), False, 0.25)]
    rows = []
    for workload, compiled, target in [*cases, (large, False, 1.2), (large, True, 0.6)]:
        data = workload.data()
        for preset in PRESETS:
            model = workload.ours(preset, backend="torch", device="cuda")
            model.set_params(backend__compile=compiled).fit(*data)
            torch.cuda.reset_peak_memory_stats()
            (taken,) = seconds(partial(model.fit, *data))
            peak = torch.cuda.max_memory_allocated() / 1e9
            rows.append([preset, workload, compiled, f"{taken:.3g}", target, f"{peak:.2f}"])
    print(torch.cuda.get_device_name())
    show(["preset", "workload", "compiled", "s", "target on an H100, s", "peak, GB"], rows)


def main(wanted):
    sections = {
        s.__name__: s
        for s in (
            default,
            fit,
            frozen,
            shapes,
            own_parts,
            float64,
            predict,
            families,
            memory,
            growth,
            mapped,
            interfaces,
            cuda,
        )
    }
    if unknown := set(wanted) - set(sections):
        sys.exit(f"Unknown sections {sorted(unknown)}; choose from {', '.join(sections)}.")
    warnings.filterwarnings("ignore", module="highfis")
    print(environment(["torch", "jax", "highfis"]))
    # First calls load modules, which is no part of a fit.
    warm_up = replace(WDBC, epochs=2)
    if wanted != ["cuda"]:
        for model in (warm_up.theirs("ayatsk"), warm_up.ours("ayatsk", backend="torch")):
            model.fit(*warm_up.data())
    for name in wanted or sections:
        print(f"\n## {name}\n\n{sections[name].__doc__}\n", flush=True)
        sections[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
