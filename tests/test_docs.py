import re
import runpy
import sys
from types import ModuleType

import matplotlib
import pytest

from fisplug.catalogue import as_markdown
from fisplug.registry import Registry, registry
from fisplug.testing import check
from tests.support import ROOT, code_of

matplotlib.use("agg")

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_page(page, monkeypatch):
    module = ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", module)
    exec(compile(code_of(page), str(page), "exec"), vars(module))
    return module


@pytest.mark.usefixtures("own_registry")
@pytest.mark.parametrize("page", [p for p in PAGES if code_of(p)], ids=lambda page: page.stem)
def test_pages_run_and_print(page, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    run_page(page, monkeypatch)
    assert capsys.readouterr().out


@pytest.mark.usefixtures("own_registry")
def test_the_plugin_of_the_tutorial_loads(monkeypatch):
    loaded = Registry()
    loaded.add_plugin(run_page(ROOT / "docs/tutorial.md", monkeypatch), "manual")
    assert loaded.find("membership", loaded.find("preset", "rational").membership).power == 1
    assert len(loaded.experiments) == 1


def test_the_parts_of_the_manual_conform(monkeypatch):
    page = run_page(ROOT / "docs/extending.md", monkeypatch)
    check(page.Laplace())
    check(page.Weighted())


def test_the_reference_is_up_to_date():
    written = (ROOT / "docs/components.md").read_text("utf-8")
    assert written == as_markdown(registry()) + "\n", "fisplug list --markdown > docs/components.md"


@pytest.mark.parametrize(
    "path", sorted((ROOT / "docs/examples").glob("*.py")), ids=lambda p: p.stem
)
def test_examples_train(path, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    example = runpy.run_path(str(path))
    assert example["model"].score(example["X"], example["y"]) > 0.9
    assert (
        "label" not in example or (example["label"] == example["model"].predict(example["X"])).all()
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        text = (page.parent / target if target else page).read_text("utf-8", errors="replace")
        assert not anchor or f"# {anchor.replace('-', ' ')}\n" in text.lower().replace(",", "")
