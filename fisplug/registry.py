"""Names for presets and components, gathered from plugins at the first look-up."""

import pickle
import threading
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import EntryPoint, entry_points
from typing import Any

import pluggy

from fisplug import hooks
from fisplug.experiments import Experiment
from fisplug.interfaces import KINDS
from fisplug.interfaces.component import Component
from fisplug.presets import Preset
from fisplug.spelling import unknown_name

STANDARD = EntryPoint("standard", "fisplug.standard", hooks.PROJECT)
THIS_PROCESS = "(registered here)"
OTHER_PROCESS = "(registered elsewhere)"
"""What stands for the package of a name that `register` added, here or in a parent process."""


@dataclass(frozen=True)
class Entry:
    value: Component | Preset
    package: str


@dataclass
class Registry:
    entries: dict[str, dict[str, Entry]] = field(
        default_factory=lambda: {kind: {} for kind in ("preset", *KINDS)}
    )
    experiments: list[Experiment] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def add(self, name: str, value: Component | Preset, package: str) -> None:
        if not isinstance(name, str) or not isinstance(value, Component | Preset):
            raise TypeError(
                f"register takes a name and an instance of a component or a Preset; "
                f"got {name!r} and {value!r}."
            )
        kind = "preset" if isinstance(value, Preset) else value.kind
        taken = self.entries[kind].get(name)
        if taken and taken.package not in (THIS_PROCESS, OTHER_PROCESS):
            raise ValueError(f"The {kind} name {name!r} is already taken by {taken.package}.")
        self.entries[kind][name] = Entry(value, package)

    def find(self, kind: str, given: object) -> Any:
        """The preset or component that a parameter's value stands for."""
        interface = Preset if kind == "preset" else KINDS[kind]
        if isinstance(given, interface):
            return given
        known = self.entries[kind]
        if not isinstance(given, str):
            raise ValueError(
                f"{kind} must be an instance of fisplug.{interface.__name__} or one of "
                f"{', '.join(known)}; got {given!r}."
            )
        if given not in known:
            raise ValueError(" ".join([unknown_name(kind, given, known), *self.faults]))
        return known[given].value

    def copy(self) -> "Registry":
        return Registry({kind: dict(named) for kind, named in self.entries.items()})

    def pack(self) -> list[tuple[str, str, bytes]]:
        """The entries that another process would not find installed, each pickled by value."""
        import cloudpickle

        packed = []
        for kind, named in self.entries.items():
            for name, entry in named.items():
                # One that cannot travel must not stop the estimators that do without it.
                if entry.package in (THIS_PROCESS, OTHER_PROCESS):
                    with suppress(pickle.PicklingError, TypeError):
                        packed.append((kind, name, cloudpickle.dumps(entry.value)))
        return packed

    def unpack(self, packed: list[tuple[str, str, bytes]]) -> None:
        """Take another process's entries, but never in place of this one's own."""
        for kind, name, pickled in packed:
            taken = self.entries[kind].get(name)
            if taken is None or taken.package == OTHER_PROCESS:
                with suppress(ImportError, AttributeError):
                    self.entries[kind][name] = Entry(pickle.loads(pickled), OTHER_PROCESS)

    def add_plugin(self, plugin: object, package: str) -> None:
        """Add all of a plugin's parts or, if this raises, none."""
        # A manager of its own, so that whatever goes wrong is this plugin's doing.
        manager = pluggy.PluginManager(hooks.PROJECT)
        manager.add_hookspecs(hooks)
        manager.register(plugin)
        manager.check_pending()
        if not manager.get_hookcallers(plugin):
            raise ValueError("It has no function marked with @fisplug.hookimpl.")
        grown = self.copy()

        def add(name: str, value: Component | Preset) -> None:
            grown.add(name, value, package)

        manager.hook.register_components(register=add)
        manager.hook.register_presets(register=add)
        manager.hook.register_experiments(register=grown.experiments.append)
        self.entries, self.experiments = grown.entries, self.experiments + grown.experiments

    def load(self, points: Iterable[EntryPoint]) -> None:
        """Add these plugins, less the faulty ones."""
        # Our own distribution goes first, so that a stranger cannot take over one of its names.
        for point in sorted(points, key=lambda point: (_stranger(point) or "", point.value)):
            package = _stranger(point) or point.module.partition(".")[0]
            try:
                self.add_plugin(point.load(), package)
            except Exception as error:
                self.faults.append(
                    f"The plugin {point.value} of the package {package} was left out: "
                    f"{type(error).__name__}: {error}"
                )
        for fault in self.faults:
            warnings.warn(fault, hooks.PluginWarning, stacklevel=2)


def _stranger(point: EntryPoint) -> str | None:
    name = point.dist.name if point.dist else None
    return None if name == hooks.PROJECT else name


_loading = threading.RLock()
_installed: Registry | None = None


def registry() -> Registry:
    """Everything installed. A plugin that looks a name up as it loads sees those before it."""
    global _installed
    with _loading:
        if _installed is None:
            _installed = Registry()
            try:
                _installed.load([STANDARD, *entry_points(group=hooks.PROJECT)])
            except KeyboardInterrupt:
                _installed = None
                raise
        return _installed


def register(name: str, value: Component | Preset) -> None:
    """Give a part or a preset a name in this process, with no package.

    Calling it again, as when a notebook cell is rerun, replaces the value. The name travels with
    estimators to joblib's workers.
    """
    with _loading:
        registry().add(name, value, THIS_PROCESS)
