import subprocess
import sys
import venv

import pytest

from fisplug.cli import main
from tests.support import ROOT


@pytest.mark.parametrize(
    ("name", "module"), [("my-tsk", "fisplug_my_tsk"), ("fisplug_Two2", "fisplug_two2")]
)
def test_the_package_is_written_in_the_folder(name, module, tmp_path, capsys):
    main(["new-plugin", str(tmp_path / name)])
    source = (tmp_path / name / module / "__init__.py").read_text()
    compile(source, module, "exec")
    assert f'register("{name}", PRESET)' in source
    assert "pytest" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("my plugin", "cannot name a plugin"),
        ("2nd", "cannot name a plugin"),
        ("auto", "already taken by fisplug"),
        ("Ayatsk", "already taken by fisplug_ayatsk"),
        ("used", "already exists"),
    ],
)
def test_refusals_write_nothing(name, message, tmp_path, capsys):
    (tmp_path / "used").mkdir()
    (tmp_path / "used" / "README.md").write_text("mine")
    with pytest.raises(SystemExit, match="2"):
        main(["new-plugin", str(tmp_path / name)])
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.rglob("*")] == ["used", "README.md"]


@pytest.mark.installs
def test_it_installs_in_a_clean_environment_and_trains(tmp_path):
    venv.create(tmp_path / "env", with_pip=True)
    python = tmp_path / "env" / ("Scripts" if sys.platform == "win32" else "bin") / "python"

    def run(*arguments):
        done = subprocess.run([python, *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run("-m", "pip", "install", "--no-compile", ROOT)
    run("-m", "fisplug", "new-plugin", "my-tsk")
    run("-m", "pip", "install", "--no-compile", "./my-tsk[test]")
    assert " passed" in run("-m", "pytest", "my-tsk")
    assert "preset my-tsk: 3 passed" in run("-m", "fisplug", "check", "my-tsk")
    readme = (tmp_path / "my-tsk" / "README.md").read_text()
    assert "MyTskMembership(" in run("-c", readme.split("```python")[1].removesuffix("```\n"))
