"""Sweeps on a Dask cluster of two worker processes, through joblib."""

import json

import joblib
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV, cross_val_score

import fisplug
from fisplug import TSKClassifier
from fisplug.cli import main
from tests.support import load
from tests.test_registry import local_membership

# One worker of pytest-xdist takes them all, so that the cluster starts once.
pytestmark = pytest.mark.xdist_group("dask")


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def named(own_registry):
    fisplug.register("local", local_membership(2))
    fisplug.register(
        "mine", fisplug.Preset(membership="local", tnorm="ada_softmin", epochs=lambda shape: 20)
    )
    return own_registry


def tasks_done(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.mark.usefixtures("named")
def test_cross_validation_and_grid_search_match_a_serial_run(client):
    def scores(n_jobs):
        model, scoring = TSKClassifier(random_state=0), "neg_log_loss"
        search = GridSearchCV(
            model, {"preset": ["mine", "ayatsk", "auto"]}, scoring=scoring, cv=2, n_jobs=n_jobs
        )
        alone = cross_val_score(
            TSKClassifier("mine"), *load("wine"), scoring=scoring, n_jobs=n_jobs
        )
        return [*alone, *search.fit(*load("wine")).cv_results_["mean_test_score"]]

    before = tasks_done(client)
    with joblib.parallel_config(backend="dask"):
        spread = scores(-1)
    assert tasks_done(client) > before
    assert_array_equal(spread, scores(1))


def test_reproduce_matches_a_local_run(client, named, capsys):
    protocol = fisplug.CrossValidation(folds=3, repeats=1)
    named.experiments.append(
        fisplug.Experiment(
            preset="mine", protocol=protocol, published={"wine": None}, source="none"
        )
    )
    before, printed = tasks_done(client), []
    for options in (["--dask", client.scheduler.address], []):
        main(["reproduce", "mine", "--json", *options])
        printed.append(json.loads(capsys.readouterr().out))
    assert tasks_done(client) > before
    assert printed[0] == printed[1]
    assert printed[0][0]["measured"] > 50
