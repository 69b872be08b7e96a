"""Writing a new plugin package from the files in `template/`."""

import re
from importlib.resources import files
from pathlib import Path
from string import Template

from fisplug.registry import registry

PLACES = {
    "pyproject.toml": "pyproject.toml",
    "README.md": "README.md",
    "plugin.py": "$module/__init__.py",
    "test.py": "tests/test_$module.py",
}


def new_plugin(folder: Path) -> list[Path]:
    """Write a package whose preset has the folder's name, and return its files."""
    name = folder.name
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name):
        raise ValueError(
            f"{name!r} cannot name a plugin. Use letters and digits, joined by - or _ and "
            "starting with a letter, as in my-tsk."
        )
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ValueError(f"{folder} already exists. Choose another name, or move it away.")
    words = re.split("[-_]", name.lower())
    own = words[1:] if words[0] == "fisplug" and words[1:] else words
    fields = {
        "name": name,
        "part": "_".join(own),
        "Part": "".join(word.capitalize() for word in own) + "Membership",
        "module": "_".join(["fisplug", *own]),
        "package": "-".join(["fisplug", *own]),
    }
    entries = registry().entries
    taken = [entries["preset"].get(name), entries["membership"].get(fields["part"])]
    taken += [
        e for named in entries.values() for e in named.values() if e.package == fields["module"]
    ]
    if clash := next(filter(None, taken), None):
        raise ValueError(f"The name {name!r} is already taken by {clash.package}.")

    written = []
    for source, place in PLACES.items():
        text = files("fisplug").joinpath("template", f"{source}.in").read_text("utf-8")
        written.append(folder / Template(place).substitute(fields))
        written[-1].parent.mkdir(parents=True, exist_ok=True)
        written[-1].write_text(Template(text).substitute(fields), "utf-8")
    return written
