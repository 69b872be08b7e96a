import pickle
import re
import subprocess
import sys
from importlib.metadata import entry_points

import pytest
from sklearn.model_selection import GridSearchCV

import fisplug
from fisplug import PluginWarning, TSKClassifier
from fisplug.registry import STANDARD, Registry, registry
from tests.support import ROOT, table

GOOD = """
import fisplug

@fisplug.hookimpl
def register_presets(register):
    register("mine", fisplug.Preset(membership="gaussian", tnorm="product", description="Mine."))
"""
FAULTY = {
    "fails on import": ("import no_such_module", "No module named 'no_such_module'"),
    "takes a name": (
        GOOD.replace('"mine"', '"half"') + GOOD.splitlines()[-1].replace('"mine"', '"ayatsk"'),
        "'ayatsk' is already taken by fisplug_ayatsk",
    ),
    "misspells a hook": (GOOD.replace("register_presets", "register_preset"), "register_preset'"),
    "misnames an argument": (GOOD.replace("(register)", "(add)"), "add"),
    "forgets the marker": (GOOD.replace("@fisplug.hookimpl", ""), "hookimpl"),
    "registers a class": (GOOD + "    register('g', fisplug.Gaussian)", "an instance"),
}


def load(points):
    loaded = Registry()
    loaded.load(points)
    return loaded


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lays out a package as pip would, in a folder on the path."""
    monkeypatch.syspath_prepend(tmp_path)

    def write(package, source):
        module = package.replace("-", "_")
        info = tmp_path / f"{module}-1.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Name: {package}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[fisplug]\nplugin = {module}\n")
        (tmp_path / f"{module}.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path)

    yield write
    for path in tmp_path.glob("*.py"):
        sys.modules.pop(path.stem, None)


@pytest.mark.parametrize("fault", FAULTY)
def test_a_faulty_plugin_is_named_and_the_others_keep_working(fault, install):
    source, cause = FAULTY[fault]
    sound = set(registry().entries["preset"])
    install("acme-broken", source)
    install("zeta-fine", GOOD)
    with pytest.warns(PluginWarning, match=f"(?s)package acme-broken was left out.*{cause}"):
        loaded = load([STANDARD, *entry_points(group="fisplug")])
    presets = loaded.entries["preset"]
    assert set(presets) == sound | {"mine"}
    assert (presets["mine"].package, presets["ayatsk"].package) == ("zeta-fine", "fisplug_ayatsk")
    with pytest.raises(ValueError, match=r"Unknown preset 'half'.*acme-broken"):
        loaded.find("preset", "half")


def test_a_plugin_may_look_names_up_while_it_loads(install, tmp_path):
    install(
        "eager", "import fisplug\nfisplug.TSKClassifier('ayatsk').fit([[0], [1]], [0, 1])" + GOOD
    )
    command = [sys.executable, "-m", "fisplug", "list"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert re.search(r"preset +mine +eager +Mine\.", done.stdout)
    assert done.stderr == ""


def test_the_families_come_through_entry_points_alone():
    assert list(load([STANDARD]).entries["preset"]) == ["auto"]
    for path in (ROOT / "fisplug").rglob("*.py"):
        assert not re.search("a[dy]atsk|yager|ada.?softmin", path.read_text("utf-8"), re.I), path


def test_bundled_plugins_use_the_public_interface_alone():
    sources = [path.read_text("utf-8") for path in (ROOT / "plugins").rglob("*.py")]
    assert sources
    assert not any(re.search(r"(from|import) fisplug\.", source) for source in sources)


def local_membership(power):
    class Local(fisplug.Membership):
        def degree(self, xp, params, x):
            return (1 + (x - params["center"]) ** 2) ** -power

    return Local()


def test_one_call_registers_and_a_second_replaces(own_registry):
    first, second = local_membership(1), local_membership(2)
    fisplug.register("local", first)
    pickled = pickle.dumps(TSKClassifier(membership="local"))
    fisplug.register("local", second)
    pickle.loads(pickled)
    assert own_registry.find("membership", "local") is second
    with pytest.raises(ValueError, match="'gaussian' is already taken by fisplug"):
        fisplug.register("gaussian", first)


@pytest.mark.usefixtures("own_registry")
def test_registered_names_reach_worker_processes():
    def scores(n_jobs):
        search = GridSearchCV(
            TSKClassifier(), {"preset": ["local"]}, scoring="neg_log_loss", n_jobs=n_jobs, cv=2
        )
        return search.fit(*table()).best_score_

    seen = set()
    preset = fisplug.Preset(membership="local", tnorm="product", epochs=lambda shape: 20)
    fisplug.register("local", preset)
    for power in (1, 5):  # the workers live on, and must not keep the first
        fisplug.register("local", local_membership(power))
        seen.add(scores(2))
        assert scores(2) == pytest.approx(scores(1), abs=1e-12)
    assert len(seen) == 2
