"""monitor, and the reasons of predict."""

import pytest


def test_only_a_change_is_an_alert(keepfit, regressor, sample, write_csv, tmp_path):
    rows = sample(300, seed=1)
    assert keepfit("monitor", regressor, write_csv("usual.csv", rows)).stdout.startswith("No alert")
    moved = write_csv("moved.csv", [row | {"a": row["a"] + 50, "y": ""} for row in rows])
    page = tmp_path / "page.html"
    told = keepfit("monitor", regressor, moved, "--report", page, status=4).stdout
    assert told.startswith("Alert")
    assert told.split()[-2:] == ["drifted", "a"]
    assert "<html" in page.read_text()


def test_a_reason_comes_with_its_cell(keepfit, regressor, sample, write_csv):
    rows = sample(50, seed=1)
    written = keepfit.rows("predict", regressor, write_csv("data.csv", rows), "--reasons", 2)
    for row, answer in zip(rows, written, strict=True):
        assert answer["value_1"] == str(row[answer["reason_1"]])
        assert abs(float(answer["effect_1"])) >= abs(float(answer["effect_2"]))


def test_earlier_rows_of_a_long_file_count_for_its_last(keepfit, write_csv):
    def visits(days, start):
        """The target is the time since the customer's last visit."""
        gaps = [1 + 4 * (day * day % 7 < 2) for day in range(days)]
        for customer in range(20):
            time = start
            for gap in gaps[customer:] + gaps[:customer]:
                time += gap
                yield {"time": time, "customer": f"c{customer}", "y": gap}

    options = "--set", "entity=customer", "--set", "time=time", "--task", "regression"
    model = keepfit.train(write_csv("first.csv", list(visits(100, 0))), "y", *options)
    later = sorted(visits(1000, 1000), key=lambda row: -row["time"])
    written = keepfit.rows("predict", model, write_csv("later.csv", later))
    for row, answer in zip(later[:-100], written, strict=False):
        assert float(answer["prediction"]) == pytest.approx(row["y"], abs=1)
