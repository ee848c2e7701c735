"""Which tables are taken as series, and at what spacing."""

import numpy as np
import pandas as pd
import pytest
from panels import examples, regressor, shops

from keepfit import KeepfitClassifier

RANDOM = np.random.default_rng(0)


def series_of(X, **keywords):
    y = np.random.default_rng(0).normal(10, 1, len(X))
    return regressor(max_networks=1, **keywords).fit(X, y).info()["series"]


def crossed(**levels):
    return pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)


DAYS = pd.date_range("2024-01-01", periods=30)


@pytest.mark.parametrize(
    ("spacing", "horizon", "seasons"),
    [
        ("h", 48, [24, 168]),
        ("D", 28, [7, 364]),
        ("W", 13, [52]),
        ("MS", 18, [12]),
        ("ME", 18, [12]),
        ("QS", 8, [4]),
        ("YS", 6, []),
    ],
)
def test_the_spacing_sets_the_horizon_and_the_dates_ahead(spacing, horizon, seasons):
    dates = pd.date_range("1960-01-01", periods=40 + horizon, freq=spacing)
    model = regressor(max_networks=1).fit({"date": dates[:40]}, np.arange(40.0))
    found = model.info()["series"]
    assert (found["count"], found["horizon"], found["seasons"]) == (1, horizon, seasons)
    assert list(model.forecast()["date"]) == list(dates[40:])


@pytest.mark.parametrize(
    ("spell", "spacing", "following"),
    [
        (lambda date: f"{date.year}-Q{date.quarter}", "QS", "2027-07-01"),
        (lambda date: f"{date.year} Q{date.quarter}", "QS", "2027-07-01"),
        (lambda date: date.strftime("%G-W%V"), "W-MON", "2020-08-03"),
        (lambda date: date.strftime("%Y%m%d"), "D", "2020-01-31"),
        (lambda date: int(date.strftime("%Y%m%d")), "D", "2020-01-31"),
    ],
)
def test_quarters_weeks_and_runs_of_digits_are_dates(spell, spacing, following):
    dates = pd.date_range("2020-01-01", periods=31, freq=spacing)
    X = pd.DataFrame({"when": [spell(date) for date in dates]})
    model = regressor(max_networks=1).fit(X[:30], np.arange(30.0))
    ahead = model.forecast(1)
    assert ahead["when"][0] == np.datetime64(following)
    row = X.to_dict("records")[30]
    assert model.predict(X[30:])[0] == model.predict_one(row) == ahead["prediction"][0]
    model.learn_one(row, 30.0)
    assert model.info()["series"]["latest"] == following


def test_up_to_three_columns_tell_the_series_apart():
    X = crossed(day=DAYS, store=list("abc"), product=[11, 12], channel=["web", "shop"])
    X["region"] = X["store"].map({"a": "north", "b": "north", "c": "south"})
    X["price"] = RANDOM.uniform(1, 2, len(X))
    found = series_of(X.sample(frac=0.9, random_state=0))
    assert (set(found["columns"]), found["count"]) == ({"store", "product", "channel"}, 12)


def test_the_finding_is_told(caplog):
    with caplog.at_level("INFO", "keepfit"):
        regressor(max_networks=1).fit(*examples(shops(range(30))))
    assert '"shop"' in caplog.text
    assert "28 days" in caplog.text
    assert "series to none" in caplog.text


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"day": RANDOM.choice(DAYS, 600), "shop": RANDOM.choice(list("abc"), 600)}),
        pd.DataFrame({"at": DAYS[0] + pd.to_timedelta(RANDOM.integers(0, 10**8, 300), "s")}),
        pd.DataFrame({"day": DAYS.repeat(10), "order": [f"o{i}" for i in range(300)]}),
        crossed(step=range(30), shop=list("abc")),
    ],
    ids=["several rows a day", "irregular times", "ids", "no date"],
)
def test_other_tables_are_no_series(X):
    assert series_of(X) is None


def test_the_settings_turn_series_off_or_name_them():
    X = crossed(day=DAYS, shop=list("abc"))
    assert series_of(X, series="none") is None
    assert series_of(X, memory_bytes=0) is None
    assert series_of(X, horizon=3)["horizon"] == 3
    found = series_of(crossed(step=range(30), shop=[7, 8]), series="shop", time="step")
    assert (found["time"], found["count"], found["horizon"]) == ("step", 2, 6)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"series": "shop"}, "each needs one row for each date"),
        ({"series": "shelf"}, "shelf"),
        ({"time": "shop"}, 'time needs a column of the type date or number, and "shop"'),
    ],
)
def test_series_that_are_named_wrongly_are_refused(keywords, message):
    with pytest.raises(ValueError, match=message):
        series_of(crossed(day=DAYS, shop=list("abc"), item=list("xy")), **keywords)


def test_a_classifier_has_no_series():
    X = crossed(day=DAYS, shop=list("abc"))
    assert KeepfitClassifier(effort="fast").fit(X, X["shop"] == "a").info()["series"] is None
    with pytest.raises(ValueError, match="need a number to predict"):
        KeepfitClassifier(settings={"horizon": 3}).fit(X, X["shop"] == "a")


@pytest.mark.parametrize("start", ["2024-03-10", "2024-10-06"])
@pytest.mark.parametrize("has_zone", [True, False])
def test_summer_time_leaves_the_hours_of_a_day_in_place(start, has_zone):
    hours = pd.date_range(start, periods=24 * 25, freq="h", tz="Europe/Berlin")
    X = pd.DataFrame({"hour": hours if has_zone else hours.tz_localize(None)})
    y = np.where(hours.hour == 8, 50.0, 10.0)
    model = regressor().fit(X[:-48], y[:-48] + np.random.default_rng(0).normal(0, 1, len(y) - 48))
    assert model.info()["series"]["count"] == 1
    assert abs(model.predict(X[-48:]) - y[-48:]).max() < 5
