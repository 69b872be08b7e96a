import pytest

from fisplug.cli import main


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
