import difflib
from collections.abc import Iterable


def unknown_name(what: str, name: str, known: Iterable[str]) -> str:
    """The message for a misspelt name, with the nearest ones."""
    known = sorted(known)
    nearest = difflib.get_close_matches(name.lower(), known) or difflib.get_close_matches(
        name, known
    )
    hint = f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
    choices = ", ".join(known[:100]) + ", ..." * (len(known) > 100)
    return f"Unknown {what} {name!r}.{hint} The choices are: {choices or 'none'}."
