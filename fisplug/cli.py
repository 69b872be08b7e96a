"""The `fisplug` command."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from tabulate import tabulate

from fisplug import __version__
from fisplug.registry import registry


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
    commands.add_parser("list", help="show every preset and component").set_defaults(command=_list)

    rerun = commands.add_parser("reproduce", help="rerun published experiments")
    rerun.set_defaults(command=_reproduce)
    add = rerun.add_argument
    add("presets", nargs="*", metavar="PRESET", help="default: those that their plugins flag")
    add("--data", type=Path, metavar="DIR", help="a folder of NAME.npz or NAME.mat files")
    add("--backend", default="numpy", metavar="NAME", help="default: numpy")
    add("--device", help="such as cuda, with --backend torch")
    add("--json", action="store_true", help="print JSON in place of the report")
    return parser


def _list(arguments: argparse.Namespace) -> None:
    rows = [
        (kind, name, entry.package, entry.value.description)
        for kind, named in registry().entries.items()
        for name, entry in named.items()
    ]
    print(tabulate(rows, ["kind", "name", "package", "description"], disable_numparse=True))


def _reproduce(arguments: argparse.Namespace) -> None:
    # These load joblib, which the other commands do without.
    from fisplug.reproduction import report, runs

    results, missing = runs.reproduce(
        runs.select(arguments.presets), arguments.data, arguments.backend, arguments.device
    )
    hint = f"To add {', '.join(missing)}, pass --data DIR, a folder with NAME.npz or NAME.mat."
    if not results:
        raise ValueError(f"There is nothing to run. {hint if missing else ''}")
    print(report.as_json(results) if arguments.json else report.as_text(results, arguments.backend))
    if missing:
        print(hint, file=sys.stderr)
