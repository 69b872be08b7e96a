import re
import runpy
import sys
from types import ModuleType

import pytest

from fisplug.registry import Registry
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def code_of(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S))


def run_page(page, monkeypatch):
    module = ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", module)
    exec(compile(code_of(page), str(page), "exec"), vars(module))
    return module


@pytest.mark.parametrize("name", ["README.md", "docs/estimators.md"])
def test_pages_run_and_print_a_model(name, monkeypatch, capsys):
    run_page(ROOT / name, monkeypatch)
    assert "CompositeExponential(k=" in capsys.readouterr().out


def test_the_plugin_of_the_manual_loads(monkeypatch):
    loaded = Registry()
    loaded.add_plugin(run_page(ROOT / "docs/extending.md", monkeypatch), "manual")
    assert loaded.find("preset", "rational").membership == loaded.find("membership", "rational")
    assert len(loaded.experiments) == 1


def test_no_page_with_code_is_left_out():
    assert [page.stem for page in PAGES if code_of(page)] == ["README", "estimators", "extending"]


@pytest.mark.parametrize(
    "path", sorted((ROOT / "docs/examples").glob("*.py")), ids=lambda p: p.stem
)
def test_examples_train(path):
    example = runpy.run_path(str(path))
    assert example["model"].score(example["X"], example["y"]) > 0.9


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        text = (page.parent / target if target else page).read_text("utf-8")
        assert not anchor or f"# {anchor.replace('-', ' ')}\n" in text.lower()
