"""update and backtest."""

import json
import random
from datetime import date, timedelta
from pathlib import Path

import pytest


@pytest.fixture
def batch(sample, write_csv):
    return write_csv("batch.csv", sample(200, seed=1))


@pytest.fixture
def shuffled(sample, write_csv):
    rows = sample(600, seed=1)
    targets = random.Random(0).sample([row["y"] for row in rows], len(rows))
    return write_csv("shuffled.csv", [row | {"y": y} for row, y in zip(rows, targets, strict=True)])


def test_in_place_it_keeps_the_last_version_and_the_permissions(keepfit, regressor, batch):
    before = regressor.read_bytes()
    regressor.chmod(0o640)
    done = keepfit("update", regressor.name, batch)
    assert done.stdout.startswith("Updated regressor.kf with 200 rows.\n")
    assert keepfit.json("info", regressor)["rows_seen"] == 600
    assert Path(f"{regressor}.versions/1.kf").read_bytes() == before
    assert regressor.stat().st_mode & 0o777 == 0o640


def test_with_an_output_it_leaves_the_model_alone(keepfit, regressor, batch):
    before = regressor.read_bytes()
    report = keepfit.json("update", regressor, batch, "-o", "new.kf")
    assert {"action", "before", "after", "new_classes", "drifted_columns"} <= set(report)
    assert regressor.read_bytes() == before
    assert sorted(path.name for path in Path().iterdir()) == ["batch.csv", "new.kf", "regressor.kf"]
    keepfit("update", regressor, batch)
    assert Path("new.kf").read_bytes() == regressor.read_bytes()


def test_an_output_that_is_the_model_means_in_place(keepfit, regressor, batch):
    before = regressor.read_bytes()
    keepfit("update", regressor, batch, "-o", f"./{regressor.name}")
    assert Path(f"{regressor}.versions/1.kf").read_bytes() == before != regressor.read_bytes()


@pytest.mark.parametrize("output", [[], ["-o", "new.kf"]])
def test_a_dry_run_writes_nothing(keepfit, regressor, batch, output):
    before = regressor.read_bytes()
    assert "Nothing was written" in keepfit("update", regressor, batch, "--dry-run", *output).stdout
    assert regressor.read_bytes() == before
    assert not Path("new.kf").exists()


def test_a_duplicate_is_skipped_but_still_gives_the_output(keepfit, regressor, batch):
    keepfit("update", regressor, batch)
    before = regressor.read_bytes()
    assert keepfit("update", regressor, batch).stdout.startswith("Skipped")
    assert keepfit.json("update", regressor, batch, "-o", "new.kf")["action"] == "duplicate"
    assert Path("new.kf").read_bytes() == regressor.read_bytes() == before


@pytest.mark.parametrize("output", [[], ["-o", "new.kf"]])
def test_a_refusal_gives_status_3_and_its_reason(keepfit, regressor, shuffled, output):
    before = regressor.read_bytes()
    done = keepfit("update", regressor, shuffled, "--json", "--quiet", *output, status=3)
    report = json.loads(done.stdout)
    assert report["action"] == "refused"
    assert report["refusal"]["message"] in done.stderr
    assert "--force" in done.stderr
    assert regressor.read_bytes() == before
    assert not Path("new.kf").exists()
    assert keepfit.json("update", regressor, shuffled, "--force", *output)["action"] != "refused"


def test_check_rows_refuse_an_update_that_harms_them(keepfit, regressor, batch, sample, write_csv):
    write_csv("flipped.csv", [row | {"y": -row["y"]} for row in sample(800, seed=2)])
    done = keepfit("update", regressor, "flipped.csv", "--check", batch, status=3)
    assert "after, on 200 rows" in done.stdout


def test_it_names_a_new_class(keepfit, classifier, sample, write_csv):
    write_csv("batch.csv", sample(200, seed=1, classes=["low", "high", "high", "huge"]))
    assert "new classes  huge\n" in keepfit("update", classifier, "batch.csv", "--force").stdout


def test_a_missing_word_of_one_batch_adds_to_those_of_the_model(keepfit, sample, write_csv):
    rows = sample()
    rows[0]["a"] = "gone"
    model = keepfit.train(write_csv("data.csv", rows), "y", "--missing", "gone")
    rows[1]["a"] = "lost"
    keepfit("update", model, write_csv("batch.csv", rows[:100]), "--missing", "lost")
    assert keepfit.json("info", model)["settings"]["missing"] == ["gone"]


def test_flush_with_or_without_data(keepfit, regressor, batch, sample, write_csv):
    assert "pending" in keepfit("update", regressor, batch).stdout
    assert keepfit.json("info", regressor)["pending_rows"] == 200
    assert keepfit.json("update", regressor, "--flush", "--dry-run")["action"] == "retrained"
    more = write_csv("more.csv", sample(10, seed=2))
    for data, rows in ([], 600), ([batch], 600), ([more], 610):
        keepfit("update", regressor, *data, "--flush", "-o", "new.kf")
        info = keepfit.json("info", "new.kf")
        assert (info["pending_rows"], info["rows_seen"]) == (0, rows)
    flushed = Path("new.kf").read_bytes()
    keepfit("update", "new.kf", "--flush")
    assert Path("new.kf").read_bytes() == flushed
    keepfit("update", regressor, status=2)


@pytest.mark.parametrize(
    ("period", "warm_up", "names", "rows"),
    [
        ("month", 1, ["2024-02", "2024-03"], [290, 30]),
        ("week", 8, ["2024-02-26"], [70]),
        ("day", 61, ["2024-03-02", "2024-03-03"], [10, 10]),
    ],
)
def test_backtest_by_period(keepfit, sample, write_csv, period, warm_up, names, rows):
    """Ten rows a day from Monday, 1 January, in reverse order. The level rises daily."""
    days = [(date(2024, 1, 1) + timedelta(days=at // 10), at / 100) for at in range(630)]
    pairs = zip(sample(630), days, strict=True)
    write_csv("all.csv", [row | {"day": day, "y": row["y"] + up} for row, (day, up) in pairs][::-1])
    args = ["--batch-by", "day", "--period", period, "--warm-up", warm_up, *keepfit.quick]
    report = keepfit.json("backtest", "all.csv", "--target", "y", *args)
    later = report["batches"][1:]
    assert [(item["name"], item["rows"]) for item in later] == list(zip(names, rows, strict=True))
    assert report["overall"]["rows"] == report["without_fast_layer"]["rows"] == sum(rows)


def test_backtest_shows_what_the_fast_layer_gains(keepfit, sample, write_csv):
    write_csv("all.csv", [row | {"y": row["y"] + at / 200} for at, row in enumerate(sample(1800))])
    args = ["all.csv", "--target", "y", "--batches", 36, "--warm-up", 12, *keepfit.quick]
    report = keepfit.json("backtest", *args)
    both, networks, frozen = (
        report[k]["rmse"] for k in ("overall", "without_fast_layer", "frozen")
    )
    assert 2 * both < networks < frozen


def test_backtest_prints_each_batch_beside_the_baselines(keepfit, sample, write_csv, batch):
    months = ["May", "June", "July"]
    write_csv("all.csv", [row | {"month": months[i // 150]} for i, row in enumerate(sample(450))])
    args = ["backtest", "all.csv", "--target", "y", "--batch-by", "month", *keepfit.quick]
    args += ["--retrain", "--test", batch]
    report = keepfit.json(*args)
    assert report["overall"]["rows"] == 300
    assert len(report["matrix"]) == 3
    lines = [line.split() for line in keepfit(*args).stdout.splitlines()]
    for expected in report["batches"][1:]:
        shown = next(line for line in lines if line[:1] == [expected["name"]])
        errors = [expected[k] for k in ("error", "frozen", "retrained", "test", "retrained_test")]
        assert [float(cell) for cell in shown[-5:]] == pytest.approx(errors, rel=1e-3)


def test_backtest_cuts_equal_batches(keepfit, batch):
    report = keepfit.json("backtest", batch, "--target", "y", "--batches", 2, *keepfit.quick)
    assert [item["rows"] for item in report["batches"]] == [100, 100]
    assert report["retrained"] is None


def test_quiet_still_says_that_rows_are_left_out(keepfit, regressor, sample, write_csv):
    def told(rows):
        return keepfit("update", regressor, write_csv("b.csv", rows), "--quiet").stderr

    assert told(sample(50, seed=1)) == ""
    assert "b.csv: left out 50 of 50 rows, as learned before." in told(sample(50, seed=1))
    rows = sample(50, seed=2)
    rows[0]["y"], rows[1]["y"] = 1e9, ""
    assert "left out 2 of 50 rows, and found outliers" in told(rows)


def test_keys_in_a_file_keep_their_last_zeros(keepfit, sample, write_csv):
    def keyed(line, seed):
        rows = [row | {"id": f"{at}.{line}"} for at, row in enumerate(sample(100, seed))]
        return write_csv(f"{line}.csv", rows)

    model = keepfit.train(keyed("10", 0), "y", "--set", "key=id")
    for line, seed, repeated in ("1", 1, 0), ("100", 2, 0), ("10", 0, 100):
        assert keepfit.json("update", model, keyed(line, seed))["rows_repeated"] == repeated


def test_a_flush_without_pending_rows_takes_settings(keepfit, sample, write_csv):
    model = keepfit.train(write_csv("a.csv", sample()), "y", "--set", "keep_rows=300")
    before = keepfit.json("info", model)["memory_bytes"]
    keepfit("update", model, "--flush", "--set", "keep_rows=0")
    assert keepfit.json("info", model)["memory_bytes"] == before - 300 * 5 * 4 - 1
