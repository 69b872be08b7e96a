"""Everything that a user calls, timed once, on a small, a tall and a wide table."""

import io
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import matplotlib
import pandas as pd
import torch
from sklearn.datasets import make_classification

import fisplug
from tests.benchmarks.workloads import seconds, show
from tests.support import names

matplotlib.use("agg")

COMMANDS = ["list", "new-plugin a", "check ayatsk", "check", "reproduce ayatsk", "reproduce"]
SHAPES = [(240, 17), (6000, 37), (130, 5500)]
FORMS = ["array", "frame", "tensor"]


def once(call, *arguments):
    return seconds(partial(call, *arguments), repeats=1)[0]


def draw(model, X, y):
    plots = fisplug.plots
    for display in [
        plots.FuzzySetsDisplay.from_estimator(model, X),
        plots.LossCurveDisplay.from_estimator(model),
        plots.FiringDisplay.from_estimator(model, X, y),
        plots.ExplanationDisplay.from_estimator(model, X),
        plots.ResponseSurfaceDisplay.from_estimator(model, X, y, features=[0, 1]),
    ]:
        display.figure_.savefig(io.BytesIO())
        matplotlib.pyplot.close(display.figure_)


def uses(preset, X, y, path):
    """Seconds by call."""
    model = fisplug.TSKClassifier(preset, random_state=0)
    return {
        "fit": once(model.fit, X, y),
        "predict": once(model.predict, X),
        "rules": once(lambda: str(model.rules())),
        "explain": once(model.explain, X),
        "5 plots": once(draw, model, X, y),
        "save": once(fisplug.save, model, path),
        "load": once(fisplug.load, path),
        "ONNX": once(fisplug.to_onnx, model, path),
    }


def commands(folder):
    run = partial(subprocess.run, cwd=folder, capture_output=True, check=True)
    lines = [["-c", "import fisplug"], *(["-m", "fisplug", *line.split()] for line in COMMANDS)]
    rows = [[" ".join(line[1:]), f"{once(run, [sys.executable, *line]):.2f}"] for line in lines]
    show(["command", "s"], rows)


def interfaces():
    """Seconds for each command, and for each call with each preset's defaults."""
    times = {}
    with tempfile.TemporaryDirectory() as folder:
        commands(folder)
        path = Path(folder) / "model"
        uses("auto", *make_classification(), path)  # loads modules
        for shape in SHAPES:
            X, y = make_classification(*shape, n_informative=6, n_classes=3, random_state=1)
            tables = X, pd.DataFrame(X).add_prefix("c"), torch.from_numpy(X)
            for form, table in zip(FORMS, tables, strict=True):
                by_preset = {preset: uses(preset, table, y, path) for preset in names("preset")}
                times["{:,} x {:,}".format(*shape), form] = pd.DataFrame(by_preset).T

    shapes = list(dict.fromkeys(shape for shape, _ in times))
    rows = [
        [preset, *(" / ".join(f"{times[s, f].fit[preset]:.2g}" for f in FORMS) for s in shapes)]
        for preset in names("preset")
    ]
    show([f"fit: {' / '.join(FORMS)}", *shapes], rows)
    slowest = {key: table.drop(columns="fit").max() for key, table in times.items()}
    rows = [[*key, *(f"{taken:.2g}" for taken in calls)] for key, calls in slowest.items()]
    show(["the slowest preset", "input", *slowest[shapes[0], FORMS[0]].index], rows)
