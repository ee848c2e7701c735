"""keepfit.dask on a cluster of worker processes."""

import os
import signal

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask.distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from panels import NOISE, miss, regressor, shops

import keepfit
import keepfit.dask
from keepfit import KeepfitClassifier, KeepfitRegressor

WORKER_BYTES = 600e6


@pytest.fixture(scope="module", autouse=True)
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": WORKER_BYTES}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:  # noqa: SIM117
        with Client(cluster) as client:
            yield client


def partitioned(frames):
    return dd.from_map(lambda at: frames[at], range(len(frames)), meta=frames[0].iloc[:0])


@pytest.fixture(scope="module")
def frames(make_rows):
    return [X.assign(y=y) for X, y in (make_rows(seed=seed) for seed in range(4))]


def test_a_frame_gives_the_merge_of_its_partitions(frames, make_rows, quick, saved):
    table = partitioned(frames)
    model = keepfit.dask.fit(KeepfitRegressor(**quick), table, "y")
    parts = [KeepfitRegressor(**quick).fit(part.drop(columns="y"), part["y"]) for part in frames]
    assert saved(model) == saved(keepfit.merge(parts))
    assert model.score(*make_rows(seed=9)) > 0.95

    predictions = keepfit.dask.predict(model, table).compute()
    assert_array_equal(predictions, model.predict(pd.concat(frames)))
    assert predictions.index.equals(pd.concat(frames).index)


def test_series_that_each_lie_in_one_partition_keep_their_history():
    past = shops(range(120)).drop(columns="mean")
    halves = [past[past["shop"] < "s06"], past[past["shop"] >= "s06"]]
    model = keepfit.dask.fit(regressor(horizon=14), partitioned(halves), "sales")
    assert set(model.forecast(1)["shop"]) == set(past["shop"])
    assert miss(model, shops(range(120, 134))) < NOISE


def test_partitions_may_be_sorted_by_class_or_empty(make_rows, quick):
    X, y = make_rows(1500, classes=["c", "a", "b"])
    frame = X.assign(y=y)
    table = partitioned([frame[y == label] for label in ("c", "none", "a", "b")])
    model = keepfit.dask.fit(KeepfitClassifier(**quick), table.drop(columns="y"), table["y"])
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert model.score(*make_rows(seed=1, classes=["c", "a", "b"])) > 0.85

    probabilities = keepfit.dask.predict_proba(model, table).compute().sort_index()
    assert list(probabilities) == ["a", "b", "c"]
    assert_array_equal(probabilities, model.predict_proba(X))
    assert_array_equal(keepfit.dask.predict(model, table).compute().sort_index(), model.predict(X))


def test_an_array_of_more_blocks_than_one_merge_takes(quick):
    X = np.random.default_rng(0).normal(size=(2000, 4))
    y, blocks = (X[:, 0] + X[:, 3] > 0).astype(np.int8), da.from_array(X, chunks=(200, 2))
    weights = da.from_array(np.arange(2000) >= 250)
    model = keepfit.dask.fit(KeepfitClassifier(**quick), blocks, da.from_array(y), weights)
    assert model.info()["rows_seen"] == 1750
    assert model.score(X, y) > 0.93
    assert_array_equal(keepfit.dask.predict(model, blocks).compute(), model.predict(X), strict=True)
    assert_array_equal(keepfit.dask.predict_proba(model, blocks).compute(), model.predict_proba(X))


def test_partial_fit_adds_to_an_ordinary_model(frames, make_rows, quick, tmp_path):
    X, y = make_rows(seed=8)
    KeepfitRegressor(**quick).fit(X, y.rename("price")).save(tmp_path / "model.kf")
    model = keepfit.dask.partial_fit(keepfit.load(tmp_path / "model.kf"), partitioned(frames), "y")
    assert model.update(*make_rows(seed=9))["rows_seen"] == 2400
    assert model.score(X, y) > 0.95


def test_bad_input_is_refused(frames, quick):
    model, table = KeepfitRegressor(**quick), partitioned(frames)
    with pytest.raises(TypeError, match="Dask DataFrame"):
        keepfit.dask.fit(model, frames[0], "y")
    with pytest.raises(TypeError, match="partitioned as X"):
        keepfit.dask.fit(model, table, table["y"].repartition(npartitions=2))
    with pytest.raises(ValueError, match="No partition"):
        keepfit.dask.fit(model, table[table["y"] > 1e9], "y")


def test_a_table_larger_than_a_worker_trains_and_no_rows_move(client, quick):
    """Most columns are ignored, so that the test is quick. They still fill the workers' memory."""
    rows, columns, partitions = 10_000, 500, 16

    def read(at):
        X = np.random.default_rng(at).random((rows, columns))
        return pd.DataFrame(X, copy=False).add_prefix("c").assign(y=X[:, 0] * X[:, 1])

    def moved():
        logs = client.run(lambda dask_worker: list(dask_worker.transfer_incoming_log))
        return sum(transfer["total"] for log in logs.values() for transfer in log)

    assert 8 * rows * columns * partitions > WORKER_BYTES
    test, before = read(99), moved()
    model = KeepfitRegressor(ignore=range(2, columns), memory_bytes=50_000, **quick)
    with dask.config.set({"dataframe.convert-string": False}):
        keepfit.dask.fit(model, dd.from_map(read, range(partitions), meta=test.iloc[:0]), "y")
    assert model.info()["rows_seen"] == rows * partitions
    assert model.score(test, test["y"]) > 0.95
    assert 50_000 < moved() - before < 8 * rows * columns


def test_a_killed_worker_changes_nothing(frames, quick, saved, tmp_path):
    """It comes last, since the worker may take long to come back."""
    killed = tmp_path / "killed"

    def read(at):
        if at == 2 and not killed.exists():
            killed.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return frames[at]

    table = dd.from_map(read, range(4), meta=frames[0].iloc[:0])
    survivor = keepfit.dask.fit(KeepfitRegressor(**quick), table, "y")
    assert killed.exists()
    undisturbed = keepfit.dask.fit(KeepfitRegressor(**quick), partitioned(frames), "y")
    assert saved(survivor) == saved(undisturbed)
