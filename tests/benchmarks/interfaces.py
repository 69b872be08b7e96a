"""Everything that a user calls, timed once, on shapes that nothing was tuned on."""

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
    model = fisplug.TSKClassifier(preset, random_state=0)
    calls = [
        (model.fit, X, y),
        (model.predict, X),
        (lambda: str(model.rules()),),
        (model.explain, X),
        (draw, model, X, y),
        (fisplug.save, model, path),
        (fisplug.load, path),
        (fisplug.to_onnx, model, path),
    ]
    return [f"{once(*call):.2g}" for call in calls]


def interfaces():
    """Seconds for each command, and for each call with each preset's defaults."""
    with tempfile.TemporaryDirectory() as folder:
        run = partial(subprocess.run, cwd=folder, capture_output=True, check=True)
        path = Path(folder) / "m"
        commands = [
            "-c pass",
            "-c import\tfisplug",
            *(f"-m fisplug {c}" for c in ("list", "new-plugin a", "check ayatsk", "check")),
        ]
        show(
            ["python", "s"],
            [
                [c.expandtabs(1), f"{once(run, [sys.executable, *c.split(' ')]):.2f}"]
                for c in commands
            ],
        )
        headers = ["fit", "predict", "rules", "explain", "5 plots", "save", "load", "ONNX"]
        for shape in [(240, 17), (6000, 37), (130, 5500)]:
            X, y = make_classification(*shape, n_informative=6, n_classes=3, random_state=1)
            if shape[0] == 240:
                uses("auto", X, y, path)  # loads modules
            show(
                ["{:,} x {:,}".format(*shape), *headers],
                [[p, *uses(p, X, y, path)] for p in names("preset")],
            )
            forms = {"frame": pd.DataFrame(X).add_prefix("c"), "tensor": torch.from_numpy(X)}
            rows = [
                [f"{p}, {form}", *uses(p, table, y, path)]
                for p in ("auto", "ayatsk")
                for form, table in forms.items()
            ]
            show(["{:,} x {:,}".format(*shape), *headers], rows)
