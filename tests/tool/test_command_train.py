"""train, info and merge."""

import unicodedata
from pathlib import Path

import pytest


@pytest.fixture
def data(sample, write_csv):
    return write_csv("data.csv", sample())


def test_it_says_what_it_decided(keepfit, sample, write_csv):
    rows = sample(1200)
    rows[3]["y"] = ""
    write_csv("data.csv", rows)
    done = keepfit(
        "train", "data.csv", "--target", "y", "--ignore", "noise", "-o", "m.kf", *keepfit.quick
    )
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert lines[0] == "Trained m.kf on 1,199 rows, and skipped 1."
    assert "target y, a number (regression)" in lines
    assert {"number a, b", "category colour", "left out noise"} <= set(lines)
    assert "missing target" in done.stderr


def test_it_shows_the_scores_on_validation_rows(keepfit, data, sample, write_csv):
    valid = write_csv("valid.csv", sample(100, seed=1))
    args = ["train", data, "--target", "y", "--valid", valid, "-o", "m.kf", *keepfit.quick]
    shown = keepfit(*args).stdout
    assert "On 100 rows of the validation file:" in shown
    assert f"{keepfit.json(*args)['held_back']['rmse']:#.4g}" in shown


def test_quiet_prints_only_json_and_what_is_left_out(keepfit, sample, write_csv):
    write_csv("data.csv", [*sample(), sample(1)[0] | {"y": ""}])
    args = ["train", "data.csv", "--target", "y", "-o", "m.kf", "--quiet", *keepfit.quick]
    done = keepfit(*args)
    assert (done.stdout, done.stderr) == ("", "note: data.csv: left out 1 of 401 rows.\n")
    report = keepfit.json(*args)
    assert (report["rows"], report["rows_skipped"]) == (400, 1)
    assert report["notices"]


def test_a_pipe_and_the_thread_count_change_nothing(keepfit, data):
    model = keepfit.train(data, "y", "--threads", 1)
    args = ["train", "-", "--target", "y", "-o", "piped.kf", "--threads", 5, *keepfit.quick]
    keepfit(*args, input=data.read_text())
    assert Path("piped.kf").read_bytes() == model.read_bytes()
    assert keepfit.train(data, "y", "--seed", 1).read_bytes() != Path("piped.kf").read_bytes()


def test_options_override_the_settings_file_wherever_they_stand(keepfit, data):
    Path("mine.settings").write_bytes(b"\xef\xbb\xbftarget=y\r\nseed=7\r\nwidth=8\r\n")
    keepfit("train", data, "--seed", 3, "--settings", "mine.settings", "-o", "m.kf", *keepfit.quick)
    settings = keepfit.json("info", "m.kf")["settings"]
    assert (settings["seed"], settings["width"]) == (3, 8)
    assert "seed=3" in keepfit("info", "m.kf").stdout


def test_a_bad_settings_file_is_placed(keepfit, data):
    Path("mine.settings").write_text("seed=7\ndepth=deep\n")
    done = keepfit("train", data, "--settings", "mine.settings", "-o", "m.kf", status=2)
    assert done.stderr.startswith("keepfit: mine.settings, line 2: ")


def test_a_bad_cell_is_placed_and_its_remedy_works(keepfit, sample, write_csv, regressor):
    rows = sample()
    rows[0]["colour"] = "two\nlines"
    rows[209]["b"] = "it's gone"
    write_csv("data.csv", rows)
    before = regressor.read_bytes()
    done = keepfit("train", "data.csv", "--target", "y", "-o", regressor, status=1)
    cause, remedy = done.stderr.splitlines()
    assert cause.startswith('keepfit: data.csv, line 212, column "b": ')
    assert remedy.endswith(r", pass --missing 'it'\''s gone'.")
    assert regressor.read_bytes() == before
    model = keepfit.train("data.csv", "y", "--missing", "it's gone")
    assert keepfit.json("eval", model, "data.csv")["rows"] == 400


def test_an_error_names_the_file_that_it_is_in(keepfit, data, sample, write_csv):
    write_csv("valid.csv", [*sample(5), sample(1)[0] | {"a": "lots"}])
    done = keepfit("train", data, "--target", "y", "--valid", "valid.csv", "-o", "m.kf", status=1)
    assert 'valid.csv, line 7, column "a"' in done.stderr


def test_a_typed_name_matches_whichever_way_its_accents_are_spelled(keepfit, sample, write_csv):
    write_csv("data.csv", [{"année": row["a"], "durée": row["y"]} for row in sample()])
    year, duration = (unicodedata.normalize("NFD", name) for name in ("année", "durée"))
    model = keepfit.train("data.csv", duration)
    assert next(iter(keepfit.rows("predict", model, "data.csv", "--keep", year)[0])) == "année"


def test_a_libsvm_file_needs_no_target(keepfit, sample):
    lines = [f"{row['y']} 1:{row['a']} 2:{row['b']}\n" for row in sample()]
    Path("data.txt").write_text("".join(lines))
    assert keepfit.json("train", "data.txt", "-o", "m.kf", *keepfit.quick)["target"] == "label"


def test_chunks_are_a_train_and_then_updates_that_never_skip(keepfit, sample, write_csv):
    first, second = sample(200), sample(200, seed=1)
    model = keepfit.train(write_csv("first.csv", first), "y")
    for rows in (second, second, first[:30]):
        keepfit("update", model, write_csv("batch.csv", rows), "--force")
    keepfit("update", model, "--flush")
    whole = write_csv("all.csv", first + second + second + first[:30])
    args = ["train", "-", "--target", "y", "-o", "chunked.kf", "--chunk-rows", 200, *keepfit.quick]
    report = keepfit.json(*args, input=whole.read_text())
    assert (report["rows"], report["chunks"], report["held_back"]) == (630, 4, None)
    assert Path("chunked.kf").read_bytes() == model.read_bytes()


def test_chunks_report_on_the_last_model(keepfit, sample, write_csv):
    rows = sorted(sample(classes="abc"), key=lambda row: row["y"])
    write_csv("sorted.csv", rows)
    valid = write_csv("valid.csv", sample(100, seed=1, classes="abc"))
    args = ["sorted.csv", "--target", "y", "--chunk-rows", 150, "--valid", valid, *keepfit.quick]
    report = keepfit.json("train", *args, "-o", "m.kf")
    assert report["classes"] == ["a", "b", "c"]
    assert report["held_back"]["accuracy"] == keepfit.json("eval", "m.kf", valid)["accuracy"]


def test_a_bad_row_in_a_late_chunk_is_placed_and_no_model_is_written(keepfit, sample, write_csv):
    write_csv("data.csv", [*sample(250), sample(1)[0] | {"a": "lots"}])
    args = ["data.csv", "--target", "y", "--chunk-rows", 100, *keepfit.quick]
    assert 'line 252, column "a"' in keepfit("train", *args, "-o", "m.kf", status=1).stderr
    assert not Path("m.kf").exists()


def test_info_has_its_promised_keys(keepfit, classifier):
    info = keepfit.json("info", classifier)
    assert {"learner", "columns", "networks", "memory_bytes", "kernels", "history"} <= set(info)
    assert (info["task"], sorted(info["classes"])) == ("classification", ["high", "low"])
    assert (info["rows_seen"], info["bytes"]) == (400, classifier.stat().st_size)
    assert "has learned 400 rows, in 1 batch." in keepfit("info", classifier).stdout


@pytest.mark.parametrize("name", ["absent.kf", "data.csv"])
def test_what_is_no_model_is_named(keepfit, data, name):
    assert name in keepfit("info", name, status=1).stderr


def test_merge_joins_models(keepfit, regressor, sample, write_csv):
    other = keepfit.train(write_csv("other.csv", sample(300, seed=1)), "y")
    assert "700 rows" in keepfit("merge", regressor, other, "-o", "both.kf").stdout
    assert keepfit.json("eval", "both.kf", write_csv("test.csv", sample(seed=2)))["r2"] > 0.5


def test_merge_refuses_models_of_different_tasks(keepfit, regressor, classifier):
    assert keepfit("merge", regressor, classifier, "-o", "both.kf", status=None).returncode > 0
    assert not Path("both.kf").exists()


def test_a_chunk_without_targets_is_passed_over(keepfit, sample, write_csv):
    rows = sample(300)
    write_csv("data.csv", [*rows[:100], *(row | {"y": ""} for row in rows[100:200]), *rows[200:]])
    args = ["data.csv", "--target", "y", "--chunk-rows", 100, *keepfit.quick]
    report = keepfit.json("train", *args, "-o", "m.kf")
    assert (report["rows"], report["rows_skipped"]) == (200, 100)
