"""What is registered, as a table or as a reference page."""

import inspect
from dataclasses import fields

from tabulate import tabulate

from fisplug.interfaces.component import Component
from fisplug.presets import Preset
from fisplug.registry import Registry
from fisplug.settings import SETTINGS, depends_on_shape


def as_table(known: Registry) -> str:
    rows = [
        (kind, name, entry.package, entry.value.description)
        for kind, named in known.entries.items()
        for name, entry in named.items()
    ]
    return tabulate(rows, ["kind", "name", "package", "description"], disable_numparse=True)


def as_markdown(known: Registry) -> str:
    blocks = [
        "# Components",
        "Every registered name, under the estimator parameter that takes it. "
        "`fisplug list --markdown` writes this page, with your own plugins in it.",
    ]
    for kind, named in known.entries.items():
        blocks.append(f"## {kind}")
        for name, entry in named.items():
            value = entry.value
            blocks.append(f"### {name}")
            blocks += _preset(value) if isinstance(value, Preset) else _component(value)
    return "\n\n".join(blocks)


def _preset(preset: Preset) -> list[str]:
    settings = {name: getattr(preset, name) for name in SETTINGS}
    texts = (
        f"{name} by the data's shape" if depends_on_shape(value) else f"`{name}={value!r}`"
        for name, value in settings.items()
        if value is not None
    )
    return [preset.description, ", ".join(texts)]


def _component(part: Component) -> list[str]:
    package = type(part).__module__.partition(".")[0]
    facts = [f"- `{package}.{part!r}`"]
    facts += [f"- `{f.name}` is {f.metadata['range']}" for f in fields(part) if f.metadata]
    if laws := getattr(part, "laws", ()):
        facts.append(f"- Laws: {', '.join(laws)}")
    return [f"```text\n{inspect.getdoc(part)}\n```", "\n".join(facts)]
