"""Good behaviour inside someone else's process."""

import copy
import multiprocessing
import os
import pickle
import signal
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

from keepfit import KeepfitClassifier, KeepfitRegressor

ENDLESS = {"epochs": 100_000, "epoch_patience": 0, "patience": 0, "max_networks": 1000, "chains": 8}


def interrupted_fit(model, rows, meanwhile=lambda: time.sleep(0.5)):
    """Starts a fit that would take hours, and presses Ctrl-C once `meanwhile` has returned.

    That runs on another thread, which it could not if the fit held the GIL.
    """

    def press():
        try:
            return meanwhile()
        finally:
            if not ended.is_set():
                os.kill(os.getpid(), signal.SIGINT)

    ended = threading.Event()
    model.set_params(settings=ENDLESS)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a runner may ignore it
    with ThreadPoolExecutor(1) as pool:
        seen = pool.submit(press)
        try:
            with pytest.raises(KeyboardInterrupt):
                model.fit(*rows)
        finally:
            ended.set()
    signal.signal(signal.SIGINT, handler)
    return seen.result()


def test_ctrl_c_stops_a_fit_and_leaves_the_earlier_model(make_rows, quick, saved):
    model = KeepfitRegressor(**quick).fit(*make_rows())
    before, threads = saved(model), threading.active_count()
    interrupted_fit(model, make_rows(seed=1))
    assert saved(model) == before
    assert threading.active_count() == threads


def threads_of_a_fit(n_jobs, rows):
    """How many threads the core usually runs, besides the one that calls it."""
    before = set(os.listdir("/proc/self/task"))

    def count():
        time.sleep(0.02)
        pythons = {str(thread.native_id) for thread in threading.enumerate()}
        return len(set(os.listdir("/proc/self/task")) - before - pythons)

    def watch():
        return statistics.median_low(count() for _ in range(30))

    return interrupted_fit(KeepfitRegressor(n_jobs=n_jobs), rows, watch)


def test_n_jobs_and_affinity_bound_the_threads(make_rows):
    assert threads_of_a_fit(1, make_rows()) == 0
    assert threads_of_a_fit(3, make_rows()) in (2, 3)
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert threads_of_a_fit(None, make_rows()) == 0
    finally:
        os.sched_setaffinity(0, allowed)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_predicts_alike_and_learns_apart(duplicate, make_rows, quick):
    X, y = make_rows(classes=["no", "yes"])
    model = KeepfitClassifier(**quick).fit(X, y)
    first = model.predict_one(X.iloc[0])
    twin = duplicate(model)
    assert_array_equal(twin.predict_proba(X), model.predict_proba(X))
    assert twin.predict_one(X.iloc[0]) == first
    assert twin.partial_fit(X, y).info()["rows_seen"] == 2 * model.info()["rows_seen"]
    assert not hasattr(clone(model), "classes_")


def test_threads_predict_while_classes_are_added(make_rows, quick):
    X, y = make_rows(classes=[3, 2, 1, 0])
    model, row = KeepfitClassifier(**quick).fit(X[y >= 2], y[y >= 2]), X.iloc[0].tolist()
    done = threading.Event()

    def predictions():
        return {tuple(model.predict_proba([row])[0]), tuple(model.predict_proba_one(row).values())}

    def watch():
        seen = predictions()
        while not done.wait(0.001):
            seen |= predictions()
        return seen

    whole_models = predictions()
    with ThreadPoolExecutor(4) as pool:
        watchers = [pool.submit(watch) for _ in range(4)]
        try:
            for label in (1, 0):
                model.partial_fit(X[y == label], y[y == label])
                whole_models |= predictions()
        finally:
            done.set()
    assert len(whole_models) == 3
    assert all(watcher.result() <= whole_models for watcher in watchers)


def test_a_forked_child_trains_the_same_model(make_rows, quick, saved):
    model = KeepfitRegressor(**quick | {"n_jobs": 2}).fit(*make_rows())
    with multiprocessing.get_context("fork").Pool(1) as pool:
        child = pool.apply_async(clone(model).fit, make_rows()).get(timeout=300)
    assert saved(child) == saved(model)


LATE_FITS = """
import atexit, threading, keepfit

def fit():
    print(keepfit.KeepfitRegressor(effort="fast").fit([[1], [2]], [1, 2]).report_["rows"])

threading.Thread(target=lambda: (threading.main_thread().join(), fit())).start()
atexit.register(fit)
"""


def test_a_fit_can_start_while_python_is_exiting(run_python):
    assert run_python("-c", LATE_FITS).split() == ["2", "2"]


def test_only_verbose_shows_progress(make_rows, quick, capfd):
    KeepfitRegressor(**quick).fit(*make_rows())
    assert capfd.readouterr() == ("", "")
    KeepfitRegressor(verbose=True, **quick).fit(*make_rows())
    assert "100%" in capfd.readouterr().err
