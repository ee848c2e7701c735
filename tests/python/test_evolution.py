import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

import keepfit

SMALL = {"dual_units": 8, "dual_epochs": 5, "evolve_population": 6}


@pytest.fixture(scope="module")
def evolve(make_rows):
    X, y = make_rows(240, classes=["low", "middle", "high"])

    def run(generations=3, random_state=1, **options):
        learner = keepfit.KeepfitClassifier(
            learner="dual", settings=SMALL, random_state=random_state
        )
        batch = X.index // 80
        return keepfit.evolve(learner, X, y, batch_by=batch, generations=generations, **options)

    return run


def test_the_result_is_settings_for_an_estimator(evolve, make_rows, saved, tmp_path):
    found = evolve(15)
    assert found.generations == 15
    assert found.settings == found.fittest[0]
    assert found.settings["dual_units"] == "8"
    found.save(tmp_path / "best.settings")
    X, y = make_rows(seed=1, classes=["low", "middle", "high"])
    models = [
        keepfit.KeepfitClassifier(settings=settings).fit(X, y)
        for settings in (found.settings, tmp_path / "best.settings")
    ]
    assert saved(models[0]) == saved(models[1])
    assert models[0].score(X, y) > y.value_counts(normalize=True).max() + 0.2


def test_executors_reach_the_same_result(evolve):
    expected = evolve()
    with ThreadPoolExecutor(3) as threads:
        assert evolve(executor=threads) == expected
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as processes:
        assert evolve(executor=processes) == expected
    assert evolve(random_state=2) != expected


def test_a_dask_cluster_reaches_the_same_result(evolve):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, processes=True, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        assert evolve(executor=client) == evolve()


def test_a_checkpoint_carries_on_only_its_own_evolution(evolve, tmp_path):
    checkpoint = tmp_path / "state"
    evolve(2, checkpoint=checkpoint)
    assert evolve(1, checkpoint=checkpoint).generations == 2
    assert evolve(3, checkpoint=checkpoint) == evolve(3)
    with pytest.raises(ValueError, match="other settings"):
        evolve(4, random_state=2, checkpoint=checkpoint)


def test_budgets(evolve):
    assert evolve(None, minutes=1e-9).generations == 1
    with pytest.raises(ValueError, match="generations must be positive"):
        evolve(0)


def error_after_two_batches(X, y, kind, batches):
    settings = {"dual_units": 8, "evolve_population": 4, "evolve_batches": batches}
    learner = kind(learner="dual", settings=settings)
    found = keepfit.evolve(learner, X, y, batches=2, generations=1)
    return found.report["unevolved_error"]


def test_shuffled_batches_mix_the_rows():
    X = np.linspace(-3, 3, 600)[:, None]
    error = partial(error_after_two_batches, X, abs(X[:, 0]), keepfit.KeepfitRegressor)
    assert error("shuffled") < 0.6 * error("given")


def test_shuffled_batches_keep_their_classes():
    """The second batch lacks the first's classes, which are forgotten."""
    y = np.repeat([0, 1, 2, 3], 150)
    X = np.random.default_rng(0).normal(y, 0.1)[:, None]
    assert error_after_two_batches(X, y, keepfit.KeepfitClassifier, "shuffled") > 0.2
    mixed = np.random.default_rng(0).permutation(len(y))
    assert error_after_two_batches(X[mixed], y[mixed], keepfit.KeepfitClassifier, "shuffled") < 0.05
