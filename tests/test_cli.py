import json
import re

import numpy as np
import pytest
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score

from fisplug import CrossValidation, Experiment, Gaussian, TSKClassifier, register
from fisplug.cli import main
from fisplug.registry import registry
from tests.support import DATA, load, table

QUICK = {"epochs": 10, "membership__k": 3}


@pytest.fixture
def quick_experiments(monkeypatch):
    common = {"protocol": CrossValidation(3, 2), "source": "a test", "params": QUICK}
    experiments = [
        Experiment(
            preset="ayatsk", published={"wine": 90.0, "Genes": None}, by_default=True, **common
        ),
        Experiment(
            preset="adatsk", published={"genes": 1.0}, protocol=CrossValidation(), source=""
        ),
    ]
    monkeypatch.setattr(registry(), "experiments", experiments)


def test_list_shows_every_name_with_its_package_and_description(capsys):
    main(["list"])
    printed = capsys.readouterr().out
    for kind, named in registry().entries.items():
        for name, entry in named.items():
            assert re.search(rf"^{kind} +{name} +{entry.package} +\S.*\.$", printed, re.M)


@pytest.mark.usefixtures("quick_experiments")
class TestReproduce:
    @pytest.mark.parametrize(
        "name", ["numpy", pytest.param("torch", marks=pytest.mark.backend("torch"))]
    )
    def test_json_holds_the_cross_validated_accuracy(self, name, capsys):
        main(["reproduce", "--json", "--backend", name])
        folds = RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0)
        scores = cross_val_score(
            TSKClassifier("ayatsk").set_params(**QUICK), *load("wine"), cv=folds
        )
        printed = capsys.readouterr()
        assert json.loads(printed.out) == [
            {
                "preset": "ayatsk",
                "dataset": "wine",
                "params": QUICK,
                "published": 90.0,
                "measured": pytest.approx(100 * scores.mean()),
            }
        ]
        assert "To add Genes, pass --data" in printed.err

    def test_report(self, tmp_path, capsys):
        X, y = table()
        np.savez(tmp_path / "genes.npz", X=X, y=y)
        main(["reproduce", "ayatsk", "--data", str(tmp_path)])
        printed = capsys.readouterr().out
        assert re.search(r"membership__k=3 +wine +90.00( +\d+\.\d\d){4}\n", printed)
        assert re.search(r"genes +-( +\d+\.\d\d){4}\n", printed)
        for text in ("genes 60 x 5 (genes.npz)", "40 rows, 5 features", "scikit-learn 1.", "cores"):
            assert text in printed

    @pytest.mark.parametrize(
        ("arguments", "message"),
        [
            (["ayatks"], "Did you mean 'ayatsk'"),
            (["auto"], "no published protocol"),
            (["adatsk"], "nothing to run. To add genes"),
            (["--backend", "nunpy"], "Did you mean 'numpy'"),
            (["--data", "no-such-folder"], "no-such-folder is not"),
        ],
    )
    def test_errors_are_one_line(self, arguments, message, capsys):
        with pytest.raises(SystemExit, match="2"):
            main(["reproduce", *arguments])
        assert message in capsys.readouterr().err.splitlines()[-1]


# From an independent float64 implementation of the articles' formulas, on the same folds.
SETS = ["iris", "wine", "wdbc", "colon", "srbct", "leukemia"]
FORMULAS = {
    ("ayatsk", 10): {"wine": 98.42, "wdbc": 95.29, "srbct": 98.83},
    ("ayatsk", 2): {"wine": 98.54, "wdbc": 96.20, "srbct": 98.83},
    ("adatsk-paper",): dict(zip(SETS, [94.67, 96.05, 94.06, 87.24, 96.94, 89.79], strict=True)),
    ("adatsk",): dict(zip(SETS, [94.53, 98.88, 96.59, 83.19, 97.89, 92.71], strict=True)),
}


@pytest.mark.slow
def test_the_published_protocols(capsys):
    main(["reproduce", "--json", *(["--data", str(DATA)] if DATA else [])])
    rows = json.loads(capsys.readouterr().out)
    assert len(rows) == (18 if DATA else 10)
    for row in rows:
        expected = FORMULAS[row["preset"], *row["params"].values()][row["dataset"]]
        assert row["measured"] == pytest.approx(expected, abs=0.5), row


def test_check_reports_and_sets_the_exit_status(own_registry, capsys):
    class Steep(Gaussian):
        def degree(self, xp, params, x):
            return 2 * super().degree(xp, params, x)

    main(["check", "triangular"])
    assert "membership triangular: 1" in capsys.readouterr().out
    register("steep", Steep())
    with pytest.raises(SystemExit, match="1"):
        main(["check", "steep"])
    assert "FAILED value range" in capsys.readouterr().out
