"""The benchmark's protocol, cache and statistics. None of these needs a peer or the public data."""

import importlib
import shutil

import numpy as np
import pandas as pd
import pytest

from bench import builds, cache, data, paired, prequential
from bench.measures import coverage, scores
from bench.sources import sources
from bench.suite import Job


class Spy:
    """Predicts the last target that it has learned, and records each call."""

    def __init__(self):
        self.calls = []

    def learn(self, rows):
        self.calls.append(("learn", rows.y.tolist()))
        self.last = rows.y[-1]

    def predict(self, rows):
        self.calls.append(("predict", rows.y.tolist()))
        return np.full(len(rows), self.last)

    def intervals(self, rows, level):
        return np.tile([self.last - 1, self.last + 1], (len(rows), 1))

    def flush(self):
        self.calls.append(("flush", []))


def rows_of(targets, task="regression", **columns):
    return data.to_rows(pd.DataFrame({"x": 0, **columns, "y": targets}), "y", task)


def records(**cases):
    return [
        {"case": case, "seed": seed, "loss": loss}
        for case, losses in cases.items()
        for seed, loss in enumerate(losses)
    ]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Stands for the public data, with an empty cache."""
    monkeypatch.setattr(data, "FOLDER", tmp_path)
    monkeypatch.setattr(cache, "FOLDER", tmp_path / "cache")
    return tmp_path


def test_a_part_is_predicted_before_it_is_learned_and_the_end_is_flushed():
    figures = prequential.follow(spy := Spy(), rows_of([0, 1, 2, 3, 4]), [2, 4, 5])
    assert spy.calls == [
        ("learn", [0, 1]),
        ("predict", [2, 3]),
        ("learn", [2, 3]),
        ("predict", [4]),
        ("learn", [4]),
        ("flush", []),
    ]
    assert figures["loss"] == pytest.approx(np.sqrt((1 + 4 + 1) / 3))
    assert figures["covered"] == pytest.approx(2 / 3)


def test_a_system_that_retrains_gets_all_rows_so_far():
    prequential.follow(spy := Spy(), rows_of([0, 1, 2]), [1, 2, 3], retrains=True)
    assert [rows for call, rows in spy.calls if call == "learn"] == [[0], [0, 1], [0, 1, 2]]


def test_coverage_finds_the_worst_series():
    rows = rows_of([0, 0, 0, 5], city=["a", "a", "b", "b"])
    figures = coverage(rows, np.tile([-1, 1], (4, 1)), "city")
    assert figures == {"covered": 0.75, "worst_covered": 0.5}


def test_log_loss_has_a_floor():
    rows, certain = rows_of(["no", "yes"], "classification"), np.array([[1.0, 0], [1.0, 0]])
    assert scores(rows, certain, prequential.FLOOR)["loss"] == pytest.approx(-np.log(1e-4) / 2)


def test_a_stream_is_cut_by_batch_or_by_step_and_neither_is_a_feature(folder):
    (folder / "drift").mkdir()
    (folder / "drift.tsv").write_text("name\ttask\ttarget\nshop\tregression\ty\n")
    days = ["2024-01-01", "2024-01-02", "2024-02-01", "2024-02-02"]
    frame = pd.DataFrame({"batch": [0, 0, 1, 1], "step": [0, 0, 1, 2], "day": days, "y": range(4)})
    frame.to_csv(folder / "drift/shop.csv.gz", index=False)
    rows, ends = data.drifting("shop", "batch")
    assert (list(rows.X), ends, data.drifting("shop", "step")[1]) == (["day"], [2, 4], [2, 3, 4])
    assert data.dates_as_numbers(rows).X.iloc[2].tolist() == [1706745600, 2, 3, 0]


def test_cached_figures_last_while_their_key_and_data_do(folder):
    job, table = Job("tables", "shop", "xgboost", 0), folder / "shop.csv"
    table.write_text("1")
    cache.store(job, "key", {"loss": 2}, ["shop.csv"])
    assert cache.load(job, "key") == {"loss": 2}
    assert cache.load(job, "other") is None
    table.write_text("2")
    assert cache.load(job, "key") is None


def test_a_key_follows_the_code_that_a_measurement_calls_and_no_other(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)

    def key(name, rate, caption):
        code = f"RATE = {rate}\nCAPTION = {caption!r}\n"
        code += "def helper():\n    return RATE\ndef measure():\n    return helper()\n"
        (tmp_path / f"{name}.py").write_text(code)
        importlib.invalidate_caches()
        return sources([importlib.import_module(name).measure], package=name)

    first = key("suite_first", 0.1, "old")
    assert key("suite_recaptioned", 0.1, "new") == first
    assert key("suite_retuned", 0.2, "old") != first


def test_pairing_cancels_what_a_seed_does_to_both_sides():
    ratio = paired.by_case(records(x=[1, 10, 100]), records(x=[0.9, 9, 90]), "loss")["x"]
    assert str(ratio) == "0.9000 ± 0.0000"


def test_standard_errors_of_a_case_and_of_the_mean():
    a, b = records(x=[1, 1], y=[1, 1]), records(x=np.exp([0.1, 0.3]), y=np.exp([-0.1, 0.1]))
    ratios = paired.by_case(a, b, "loss")
    mean = paired.overall([*ratios.values()])
    assert (ratios["x"].log, ratios["x"].error) == pytest.approx((0.2, 0.1))
    assert (mean.log, mean.error) == pytest.approx((0.1, 0.1 / np.sqrt(2)))


def test_one_seed_claims_no_standard_error():
    assert str(paired.by_case(records(x=[2]), records(x=[1, 5]), "loss")["x"]) == "0.5000"


def test_a_side_is_a_checkout_constants_and_settings(root):
    side = builds.parse_side(["const:surprise=0.3", "effort=fast"])
    assert side == builds.Side(root, ("surprise=0.3",), ("effort=fast",))


@pytest.mark.parametrize(
    ("words", "message"),
    [(["/"], "no checkout"), (["a", "b"], "one checkout"), (["const:surprise"], "has no value")],
)
def test_a_bad_side_is_refused(words, message):
    with pytest.raises(SystemExit, match=message):
        builds.parse_side(words)


def test_a_checkout_that_would_ignore_constants_is_refused(root, tmp_path):
    shutil.copy(root / "CMakeLists.txt", tmp_path)
    with pytest.raises(SystemExit, match="too old"):
        builds.build_with_constants(builds.Side(tmp_path, ("surprise=0.3",), ()), tmp_path / "lib")
