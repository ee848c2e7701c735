"""`forecast`, and the other commands on a model of series."""

import datetime
import random
from pathlib import Path

import pytest

WEEK = (10, 12, 9, 14, 20, 35, 5)
SIZES = {"north": 1, "south": 30, "zürich, 2": 400}


def sales(days):
    draw = random.Random(days[0])
    return [
        {
            "day": datetime.date(2024, 1, 1) + datetime.timedelta(day),
            "shop": shop,
            "sales": round(size * WEEK[day % 7] * draw.gauss(1, 0.02), 2),
        }
        for day in days
        for shop, size in SIZES.items()
    ]


def assert_follows_the_week(forecasts, first_day):
    assert {row["shop"] for row in forecasts} == set(SIZES)
    for row in forecasts:
        day = first_day + int(row["step"]) - 1
        assert row["day"] == str(sales([day])[0]["day"])
        expected = SIZES[row["shop"]] * WEEK[day % 7]
        assert float(row["prediction"]) == pytest.approx(expected, rel=0.1)


@pytest.fixture
def model(keepfit, write_csv):
    return keepfit.train(write_csv("past.csv", sales(range(100))), "sales")


def test_a_forecast_needs_no_table_and_follows_each_update(keepfit, model, write_csv):
    forecasts = keepfit.rows("forecast", model)
    assert list(forecasts[0]) == ["shop", "day", "step", "prediction"]
    assert len(forecasts) == 3 * 28
    assert_follows_the_week(forecasts, 100)
    keepfit("update", model, write_csv("next.csv", sales(range(100, 103))))
    assert_follows_the_week(keepfit.json("forecast", model, "--horizon", 2)["forecasts"], 103)


def test_forecast_and_predict_agree_on_each_interval_and_quantile(keepfit, model, write_csv):
    spread = ["--interval", 0.5, "--interval", 0.9, "--quantile", 0.99]
    future = write_csv("future.csv", sales(range(100, 105)))
    forecasts = keepfit.rows("forecast", model, "--future", future, *spread)
    predictions = keepfit.rows("predict", model, future, *spread)
    assert list(predictions[0]) == [
        *("prediction", "lower_0.5", "upper_0.5", "lower_0.9", "upper_0.9", "q_0.99")
    ]
    assert [{key: row[key] for key in predictions[0]} for row in forecasts] == predictions


def test_training_and_info_tell_of_the_series(keepfit, write_csv):
    data = write_csv("past.csv", sales(range(40)))
    said = keepfit("train", data, "--target", "sales", "-o", "model.kf", *keepfit.quick)
    assert "set series to none" in said.stderr
    assert "3, by shop, up to 2024-02-09" in keepfit("info", "model.kf").stdout
    plain = keepfit.train(data, "sales", "--set", "series=none", model="plain.kf")
    assert "no series to forecast" in keepfit("forecast", plain, status=1).stderr


def test_chunks_in_time_order_are_one_history(keepfit, write_csv):
    model = keepfit.train(write_csv("past.csv", sales(range(200))), "sales", "--chunk-rows", 130)
    assert_follows_the_week(keepfit.rows("forecast", model, "--horizon", 7), 200)


def test_a_backtest_gives_each_step_beside_seasonal_naive(keepfit, write_csv):
    data = write_csv("past.csv", sales(range(120)))
    command = ["backtest", data, "--target", "sales", "--horizon", 4, *keepfit.quick]
    assert "repeats the last season" in keepfit(*command).stdout
    scores = keepfit.json(*command)["forecasts"]
    assert [step["step"] for step in scores["steps"]] == [1, 2, 3, 4]
    assert scores["mase"]["updated"] < scores["mase"]["seasonal_naive"]


def test_the_page_draws_each_series_with_its_band(keepfit, model):
    keepfit("forecast", model, "--interval", 0.9, "--report", "page.html")
    page = Path("page.html").read_text()
    assert page.count("<polygon") == 3
