"""The `fisplug` command."""

import argparse
import shlex
import sys
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from textwrap import indent

from fisplug import __version__, catalogue
from fisplug.registry import registry
from fisplug.scaffold import new_plugin


def main(argv: Sequence[str] | None = None) -> None:
    parser = _parser()
    arguments = parser.parse_args(argv)
    try:
        arguments.command(arguments)
    except (ValueError, ImportError, OSError) as error:
        parser.exit(2, f"fisplug: error: {error}\n")
    except KeyboardInterrupt:
        parser.exit(130)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("fisplug", description="Pluggable TSK neuro-fuzzy models.")
    parser.add_argument("--version", action="version", version=f"fisplug {__version__}")
    commands = parser.add_subparsers(required=True, title="commands")

    show = commands.add_parser("list", help="show every preset and component")
    show.set_defaults(command=_list)
    show.add_argument("--markdown", action="store_true", help="print the full reference")

    check = commands.add_parser("check", help="run the conformance kit")
    check.set_defaults(command=_check)
    check.add_argument(
        "names", nargs="*", metavar="NAME", help="a part, preset or plugin package; default: all"
    )

    new = commands.add_parser("new-plugin", help="write a plugin package to start from")
    new.set_defaults(command=_new_plugin)
    new.add_argument("folder", type=Path, metavar="NAME", help="its folder, and its preset's name")

    rerun = commands.add_parser("reproduce", help="rerun published experiments")
    rerun.set_defaults(command=_reproduce)
    add = rerun.add_argument
    add("presets", nargs="*", metavar="PRESET", help="default: those that their plugins flag")
    add("--data", type=Path, metavar="DIR", help="a folder of NAME.npz or NAME.mat files")
    add("--backend", default="numpy", metavar="NAME", help="default: numpy")
    add("--device", help="such as cuda, with --backend torch")
    add("--dask", metavar="ADDRESS", help="run the fits on the cluster of this Dask scheduler")
    add("--json", action="store_true", help="print JSON in place of the report")
    return parser


def _list(arguments: argparse.Namespace) -> None:
    print((catalogue.as_markdown if arguments.markdown else catalogue.as_table)(registry()))


def _check(arguments: argparse.Namespace) -> None:
    from fisplug.testing import checks  # loads scikit-learn

    totals: Counter[str] = Counter()
    for subject, group in groupby(checks(*arguments.names), lambda check: check.subject):
        outcomes = [(check.name, *check.outcome()) for check in group]
        counts = Counter(outcome for _, outcome, _ in outcomes)
        totals += counts
        print(f"{subject}: {_tally(counts)}", flush=True)
        for name, outcome, why in outcomes:
            if outcome == "failed" or (
                outcome == "skipped" and (arguments.names or not counts["passed"])
            ):
                print(indent(f"{outcome.upper()} {name}: {why}", "  "))
    faults = [] if arguments.names else registry().faults
    print(*faults, f"In all: {_tally(totals)}", sep="\n")
    if totals["failed"] or faults:
        sys.exit(1)


def _tally(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {outcome}" for outcome, count in sorted(counts.items()))


def _new_plugin(arguments: argparse.Namespace) -> None:
    print(*new_plugin(arguments.folder), sep="\n")
    print(f'Next: cd {shlex.quote(str(arguments.folder))} && pip install -e ".[test]" && pytest')


def _reproduce(arguments: argparse.Namespace) -> None:
    # These load joblib, which the other commands do without.
    from fisplug.reproduction import report, runs

    experiments = runs.select(arguments.presets)
    with runs.on_cluster(arguments.dask) as spread:
        results, missing = runs.reproduce(
            experiments, arguments.data, arguments.backend, arguments.device, spread
        )
    hint = f"To add {', '.join(missing)}, pass --data DIR, a folder with NAME.npz or NAME.mat."
    if not results:
        raise ValueError(f"There is nothing to run. {hint if missing else ''}")
    print(report.as_json(results) if arguments.json else report.as_text(results, arguments.backend))
    if missing:
        print(hint, file=sys.stderr)
