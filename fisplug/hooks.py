"""The hooks that a plugin may implement. The standard components use the same ones."""

from collections.abc import Callable

import pluggy

from fisplug.experiments import Experiment
from fisplug.interfaces.component import Component
from fisplug.presets import Preset

PROJECT = "fisplug"
"""The name of the pluggy project and of the entry-point group."""

hookimpl = pluggy.HookimplMarker(PROJECT)
hookspec = pluggy.HookspecMarker(PROJECT)


class PluginWarning(UserWarning):
    """A plugin was left out because it is faulty."""


@hookspec
def register_components(register: Callable[[str, Component], None]) -> None:
    """Call `register(name, instance)` for each part. The instance holds its defaults."""


@hookspec
def register_presets(register: Callable[[str, Preset], None]) -> None:
    """Call `register(name, preset)` for each preset."""


@hookspec
def register_experiments(register: Callable[[Experiment], None]) -> None:
    """Call `register(experiment)` for each row of published figures."""
