"""Public data, as its publishers saved it, trains with the right types and row count."""

import gzip
import itertools
from collections import Counter

import pytest

# file: target, rows with a target, classes, columns of each type, columns left out
AWKWARD = {
    "winequality-white.csv": ("quality", 4898, 0, {"number": 11}, []),
    "student-mat.csv": ("G3", 395, 0, {"number": 15, "category": 17}, []),
    "AirQualityUCI.csv": ("CO(GT)", 9357, 0, {"number": 12, "date": 1, "time": 1}, []),
    "titanic_train.csv": (
        "Survived",
        891,
        2,
        {"number": 5, "category": 3, "text": 1},
        ["PassengerId", "Ticket"],
    ),
    "Telco-Customer-Churn.csv": ("Churn", 7043, 2, {"number": 4, "category": 15}, ["customerID"]),
    "airquality.csv": ("Ozone", 116, 0, {"number": 5}, [""]),
    "agaricus.txt.train": ("label", 6513, 2, {"number": 126}, []),
    "agaricus.txt.test": ("label", 1611, 2, {"number": 126}, []),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_file(keepfit, public_data, name):
    target, rows, classes, types, left_out = AWKWARD[name]
    info = keepfit.json("info", keepfit.train(public_data / "awkward" / name, target))
    assert info["rows_seen"] == rows
    assert len(info["classes"]) == classes
    assert Counter(column["type"] for column in info["columns"]) == types
    assert [column["name"] for column in info["ignored_columns"]] == left_out


def test_the_model_remembers_a_missing_number(keepfit, public_data):
    data = public_data / "awkward" / "AirQualityUCI.csv"
    scores = keepfit.json("eval", keepfit.train(data, "CO(GT)", "--missing", "-200"), data)
    assert scores["rows"] == 7674
    assert scores["r2"] > 0.5


def test_the_leak_in_the_rain_data_is_found(keepfit, public_data):
    data = public_data / "papers" / "rain.csv.gz"
    with gzip.open(data, "rt") as file:
        start = "".join(itertools.islice(file, 3000))
    report = keepfit.json(
        "train", "-", "--target", "RainTomorrow", "-o", "m.kf", *keepfit.quick, input=start
    )
    (warning,) = (notice for notice in report["notices"] if notice.startswith("Warning"))
    assert "RISK_MM" in warning
