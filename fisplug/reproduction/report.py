"""Results as a table for people, or as JSON."""

import json
import platform
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import numpy as np
from joblib import cpu_count
from tabulate import tabulate

from fisplug.presets import Preset
from fisplug.reproduction.runs import Result

LEGEND = """\
Mean test accuracy in percent, in float64. "sd runs" is the standard deviation over all splits,
"sd reps" over the means of the repetitions. "ridge" is a linear baseline on the same splits."""


def as_json(results: Sequence[Result]) -> str:
    return json.dumps(list(map(_record, results)), indent=2, default=repr)


def as_text(results: Sequence[Result], backend: str) -> str:
    headers = ["preset", "params", "data", "article", "fisplug", "sd runs", "sd reps", "ridge"]
    rows = list(map(_row, results))
    if any(map(_sizes, results)):
        headers += ["features / rules: article", "fisplug"]
        for row, result in zip(rows, results, strict=True):
            row += [
                both and "{:.1f} / {:.1f}".format(*both) for both in (_sizes(result), result.sizes)
            ]
    table = tabulate(rows, headers, floatfmt=".2f", missingval="-")
    methods = dict.fromkeys(
        f"{r.experiment.preset}: {r.experiment.protocol}. Article: {r.experiment.source}."
        for r in results
    )
    origins = dict.fromkeys(str(result.dataset) for result in results)
    return "\n\n".join(
        [
            table,
            "\n".join([LEGEND, *methods, f"Data: {', '.join(origins)}."]),
            f"Last model: {results[-1].summary}",
            environment(["array-api-compat", backend]),
        ]
    )


def environment(packages: Iterable[str]) -> str:
    """The versions of the main libraries and of these packages, and the processor."""
    versions = [f"Python {platform.python_version()}"]
    for package in dict.fromkeys(["fisplug", "numpy", "scipy", "scikit-learn", *packages]):
        # A backend need not be named after a package.
        with suppress(PackageNotFoundError):
            versions.append(f"{package} {version(package)}")
    return f"Versions: {', '.join(versions)}\nProcessor: {_processor()}, {cpu_count()} cores"


def _processor() -> str:
    # On Linux, platform.processor() is empty or just the architecture.
    with suppress(OSError):
        if found := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return f"{found[1]} ({platform.machine()})"
    return platform.processor() or platform.machine()


def _params(result: Result) -> dict[str, object]:
    params = result.experiment.params.items()
    return {
        name: value.description if isinstance(value, Preset) else value for name, value in params
    }


def _sizes(result: Result) -> tuple[float, float] | None:
    return result.experiment.published_sizes.get(result.dataset.name)


def _record(result: Result) -> dict[str, object]:
    record = {
        "preset": result.experiment.preset,
        "dataset": result.dataset.name,
        "params": _params(result),
        "published": result.published,
        "measured": result.measured,
    }
    sizes = _sizes(result)
    return record | ({"published_sizes": sizes, "measured_sizes": result.sizes} if sizes else {})


def _row(result: Result) -> list[object]:
    return [
        result.experiment.preset,
        ", ".join(f"{name}={value}" for name, value in _params(result).items()),
        result.dataset.name,
        result.published,
        result.measured,
        _deviation(list(np.concatenate(result.accuracies))),
        _deviation([repetition.mean() for repetition in result.accuracies]),
        result.baseline,
    ]


def _deviation(values: Sequence[float]) -> float | None:
    return float(np.std(values, ddof=1)) if len(values) > 1 else None
