"""Installing as a stranger would: into a clean environment, outside the checkout, without torch."""

import os
import re
import subprocess
import sys
import venv

import pytest

from tests.support import ROOT, code_of

pytestmark = pytest.mark.installs


def call(command, folder, **options):
    environment = {name: value for name, value in os.environ.items() if name != "FISPLUG_DATA"}
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, **options
    )
    assert done.returncode == 0, (done.stdout + done.stderr)[-5000:]
    return done.stdout


@pytest.fixture
def python(tmp_path):
    venv.create(tmp_path / "env", with_pip=True)
    program = tmp_path / "env" / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    return lambda *arguments: call([program, *arguments], tmp_path)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    call([sys.executable, "-m", "build", "--outdir", folder, ROOT], folder)
    return folder


def test_a_new_plugin_installs_and_trains(python, tmp_path):
    python("-m", "pip", "install", "--no-compile", ROOT)
    python("-m", "fisplug", "new-plugin", "my-tsk")
    python("-m", "pip", "install", "--no-compile", "./my-tsk[test]")
    assert " passed" in python("-m", "pytest", "my-tsk")
    assert "preset my-tsk: 3 passed" in python("-m", "fisplug", "check", "my-tsk")
    assert "MyTskMembership(" in python("-c", code_of(tmp_path / "my-tsk" / "README.md"))


@pytest.mark.slow
@pytest.mark.parametrize("source", ["*.whl", "*.tar.gz", "git"])
def test_each_way_to_install_reproduces_and_runs_the_quick_start(source, built, python):
    python(
        "-m",
        "pip",
        "install",
        f"git+{ROOT.as_uri()}" if source == "git" else next(built.glob(source)),
    )
    assert "torch" not in python("-m", "pip", "list")
    assert re.search(
        r"ayatsk +membership__k=10 +wine +98.44 +98\.", python("-m", "fisplug", "reproduce")
    )
    for page in ("README.md", "docs/index.md"):
        assert "THEN" in python("-c", code_of(ROOT / page))


@pytest.mark.slow
def test_the_readmes_commands_work_in_a_fresh_clone(tmp_path):
    call(["git", "clone", ROOT, "clone"], tmp_path)
    install, test = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)
    assert "adatsk-paper" in call(install, tmp_path / "clone", shell=True)
    assert " passed" in call(test, tmp_path / "clone", shell=True)
