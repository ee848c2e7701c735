"""The commands explain and export."""

import json
from pathlib import Path

import pytest


@pytest.fixture
def data(sample, write_csv):
    return write_csv("rows.csv", [{"id": f"r{at}"} | row for at, row in enumerate(sample(25, 1))])


def test_importances(keepfit, regressor, data):
    report = keepfit.json("explain", regressor, data)
    assert [column["name"] for column in report["importances"]] == ["a", "b", "colour", "noise"]
    assert sum(column["share"] for column in report["importances"]) == pytest.approx(1)
    assert (report["rows"], report["background"], report["exact"]) == (25, "memory", True)
    assert keepfit("explain", regressor, data).stdout.splitlines()[-1].split()[0] == "noise"


def test_contributions_sum_to_each_probability(keepfit, classifier, data):
    predicted = {
        row["id"]: row for row in keepfit.rows("predict", classifier, data, "--keep", "id")
    }
    lines = keepfit.rows("explain", classifier, data, "-o", "-", "--keep", "id")
    assert len(lines) == 2 * len(predicted)
    for line in lines:
        expected = pytest.approx(float(predicted[line["id"]]["p_" + line["class"]]), abs=1e-6)
        parts = ["base", "from_a", "from_b", "from_colour", "from_noise"]
        assert sum(float(line[part]) for part in parts) == expected
        assert float(line["prediction"]) == expected


def test_nothing_changes_against_the_same_model(keepfit, regressor, data):
    lines = keepfit.rows("explain", regressor, data, "--against", regressor, "-o", "-")
    assert {float(cell) for line in lines for cell in line.values()} == {0}
    assert "change" in lines[0]


def test_explain_refuses_what_it_cannot_do(keepfit, regressor, classifier, data):
    other = keepfit("explain", regressor, data, "--against", classifier, "-o", "out.csv", status=2)
    assert "a number in one model" in other.stderr
    assert not Path("out.csv").exists()
    assert "-o OUT" in keepfit("explain", regressor, data, "--keep", "id", status=2).stderr
    Path("empty.csv").write_text("a,b,colour,noise\n")
    assert "rows" in keepfit("explain", regressor, "empty.csv", status=1).stderr


def test_a_slim_model_predicts_but_is_not_updated(keepfit, regressor, data):
    receipt = keepfit.json("export", regressor, "--format", "slim", "-o", "slim.kf")
    assert receipt["bytes"] == Path("slim.kf").stat().st_size < regressor.stat().st_size
    assert keepfit.rows("predict", "slim.kf", data) == keepfit.rows("predict", regressor, data)
    assert "no memory" in keepfit("update", "slim.kf", data, status=None).stderr


def test_other_formats(keepfit, regressor):
    keepfit("export", regressor, "--format", "c", "-o", "model.c")
    assert "KEEPFIT_NAME(predict)" in Path("model.c").read_text()
    graph = json.loads(keepfit("export", regressor, "--format", "graph", "-o", "-").stdout)
    assert len(graph["networks"]) == keepfit.json("info", regressor)["networks"]
    without_python = keepfit("export", regressor, "--format", "onnx", "-o", "x", status=1)
    assert "keepfit[onnx]" in without_python.stderr
    assert "choose c" in keepfit("export", regressor, "--format", "zip", "-o", "x", status=2).stderr
    keepfit("export", regressor, "--format", "slim", "-o", regressor, status=2)
