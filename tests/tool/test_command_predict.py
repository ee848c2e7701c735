"""predict and eval."""

import csv
import math
from pathlib import Path

import pytest


def test_predictions_are_those_that_eval_scores(keepfit, regressor, sample, write_csv):
    data = write_csv("data.csv", sample(20_000, seed=1))  # several times what is read at once
    rows = keepfit.rows("predict", regressor, data, "--keep", "y")
    assert list(rows[0]) == ["y", "prediction"]
    squares = [(float(row["y"]) - float(row["prediction"])) ** 2 for row in rows]
    scores = keepfit.json("eval", regressor, data)
    assert scores["rows"] == len(rows) == 20_000
    assert scores["rmse"] == pytest.approx(math.sqrt(sum(squares) / len(rows)), rel=1e-6)
    assert scores["r2"] > 0.5
    assert f"{scores['rmse']:#.4g}" in keepfit("eval", regressor, data).stdout


def test_a_classifier_gives_the_class_and_each_probability(keepfit, classifier, sample, write_csv):
    data = write_csv("data.csv", sample(200, seed=1, classes=["low", "high"]))
    rows = keepfit.rows("predict", classifier, data, "--keep", "y")
    classes = keepfit.json("info", classifier)["classes"]
    assert list(rows[0]) == ["y", "prediction", *(f"p_{name}" for name in classes)]
    for row in rows:
        assert float(row["p_low"]) + float(row["p_high"]) == pytest.approx(1)
        assert float(row["p_" + row["prediction"]]) >= 0.5
    right = sum(row["y"] == row["prediction"] for row in rows)
    assert keepfit.json("eval", classifier, data)["accuracy"] == pytest.approx(right / 200)
    assert "actual \\ predicted" in keepfit("eval", classifier, data).stdout


def test_columns_are_matched_by_name(keepfit, regressor, sample, write_csv):
    rows = sample(20)
    shuffled = [{"id": 1} | {k.upper(): row[k] for k in reversed(row) if k != "y"} for row in rows]
    expected = keepfit("predict", regressor, write_csv("plain.csv", rows)).stdout
    assert keepfit("predict", regressor, write_csv("other.csv", shuffled)).stdout == expected


def test_an_interval_holds_its_prediction(keepfit, regressor, classifier, sample, write_csv):
    data = write_csv("data.csv", sample(50, seed=1))
    rows = keepfit.rows("predict", regressor, data, "--interval", 0.9)
    assert list(rows[0]) == ["prediction", "lower", "upper"]
    assert all(float(r["lower"]) < float(r["prediction"]) < float(r["upper"]) for r in rows)
    assert keepfit("predict", classifier, data, "--interval", 0.9, status=1).stdout == ""


def test_json_holds_the_same_rows(keepfit, regressor, sample, write_csv):
    args = ["predict", regressor, write_csv("data.csv", sample(5)), "--keep", "colour"]
    expected = [row | {"prediction": float(row["prediction"])} for row in keepfit.rows(*args)]
    assert keepfit.json(*args) == {"predictions": expected}


def test_no_rows_give_a_header_but_no_score(keepfit, regressor):
    Path("empty.csv").write_text("a,b,colour,noise,y\n")
    assert keepfit("predict", regressor, "empty.csv").stdout == "prediction\n"
    assert keepfit.json("predict", regressor, "empty.csv") == {"predictions": []}
    assert "empty.csv" in keepfit("eval", regressor, "empty.csv", status=1).stderr


def test_a_kept_column_must_exist_and_must_not_clash(keepfit, regressor, sample, write_csv):
    args = ["predict", regressor, write_csv("d.csv", [r | {"prediction": 1} for r in sample(5)])]
    assert 'no column "id"' in keepfit(*args, "--keep", "id", status=1).stderr
    assert "two columns" in keepfit(*args, "--keep", "prediction", status=2).stderr


def test_a_late_error_leaves_the_old_output(keepfit, regressor, sample, write_csv):
    write_csv("data.csv", [*sample(9000), sample(1)[0] | {"a": "lots"}])
    Path("out.csv").write_text("old")
    done = keepfit("predict", regressor, "data.csv", "-o", "out.csv", status=1)
    assert 'data.csv, line 9002, column "a"' in done.stderr
    assert Path("out.csv").read_text() == "old"
    assert len(list(Path().iterdir())) == 3


AS_WRITTEN = ["007", "1.50", 'a "b", c', "two\nlines", "a;b", "-5", "-1,5", "+1e-3", "-", "naïve"]
FORMULAS = ["=1+1", "@SUM(A1)", "+A1", "-2+3", "-e1", '=A1&","']


def test_kept_cells_stay_text_in_csv_and_json(keepfit, regressor, sample, write_csv):
    cells = AS_WRITTEN + FORMULAS
    write_csv("data.csv", [sample(1)[0] | {"=id": cell} for cell in cells])
    args = ["predict", regressor, "data.csv", "--keep", "=id"]
    keepfit(*args, "-o", "out.csv")
    with open("out.csv", newline="", encoding="utf-8") as file:
        written = [row[0] for row in csv.reader(file)]
    assert written == ["'=id", *AS_WRITTEN, *(f"'{cell}" for cell in FORMULAS)]
    assert [row["=id"] for row in keepfit.json(*args)["predictions"]] == cells


def test_classes_stay_text_in_csv(keepfit, sample, write_csv):
    data = write_csv("data.csv", sample(classes=["=A1", 'x, "y"']))
    rows = keepfit.rows("predict", keepfit.train(data, "y"), data)
    assert set(rows[0]) == {"prediction", "p_=A1", 'p_x, "y"'}
    assert {row["prediction"] for row in rows} == {"'=A1", 'x, "y"'}


def test_a_new_category_gets_one_notice_however_late_it_comes(
    keepfit, regressor, sample, write_csv
):
    rows = sample(30_000)
    assert keepfit("predict", regressor, write_csv("known.csv", rows)).stderr == ""
    rows[15_000]["colour"], rows[-1]["colour"] = "gren", "rde"
    assert keepfit("predict", regressor, write_csv("misspelt.csv", rows)).stderr.splitlines() == [
        'note: Column "colour" has categories new to the model, such as "gren".'
    ]


def test_a_threshold_decides_the_class(keepfit, classifier, sample, write_csv):
    rows = sample(300, seed=1, classes=["low", "high"])
    keepfit("update", classifier, "--flush", "--set", "threshold=0.02", "--set", "positive=high")
    found = keepfit.rows("predict", classifier, write_csv("rows.csv", rows))
    flagged = [float(row["p_high"]) for row in found if row["prediction"] == "high"]
    assert 0.02 <= min(flagged) < 0.5
    assert len(flagged) == sum(float(row["p_high"]) >= 0.02 for row in found)
    rows[0]["y"] = "pending"
    stray = write_csv("stray.csv", rows)
    assert "pass --set threshold=none." in keepfit("update", classifier, stray, status=3).stderr
    keepfit("update", classifier, stray, "--set", "threshold=none")
