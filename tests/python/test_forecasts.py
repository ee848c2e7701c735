"""Forecasts from the history of series, as rows arrive in kind and unkind ways."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from panels import NOISE, START, examples, miss, regressor, shops

import keepfit

PAST, AHEAD = shops(range(120)), shops(range(120, 134))


@pytest.fixture(scope="module")
def trained():
    return regressor(horizon=14).fit(*examples(PAST))


@pytest.fixture
def model(trained):
    return copy.deepcopy(trained)


def latest(model, steps=20):
    frame = pd.DataFrame(model.forecast(1, past=steps))
    return frame[frame["step"] < 1].set_index(["shop", "day"])["actual"].sort_index()


def test_each_series_keeps_its_own_size_week_and_growth(trained):
    assert miss(trained, AHEAD) < 0.7 * NOISE


def test_a_forecast_is_the_prediction_of_the_rows_ahead(trained):
    ahead = pd.DataFrame(trained.forecast())
    assert list(ahead) == ["shop", "day", "step", "prediction"]
    assert_array_equal(ahead["step"], np.tile(np.arange(1, 15), 12))
    assert_array_equal(ahead["day"], START + pd.to_timedelta(119 + ahead["step"], "D"))
    assert_array_equal(ahead["prediction"], trained.predict(ahead[["day", "shop"]]))
    assert trained.predict_one({"day": ahead["day"][3], "shop": "s00"}) == ahead["prediction"][3]


def test_rows_out_of_reach_are_predicted_as_without_series(trained):
    plain = regressor(series="none").fit(*examples(PAST))
    for rows in PAST, shops(range(148, 160)), AHEAD.assign(shop="new"), AHEAD.assign(day=pd.NaT):
        X = examples(rows)[0]
        assert_array_equal(trained.predict(X), plain.predict(X))
        assert_array_equal(trained.predict_interval(X), plain.predict_interval(X))


def test_other_columns_need_a_table_of_the_future():
    price = np.random.default_rng(0).choice([1.0, 2.0], len(PAST) + len(AHEAD))
    rows = pd.concat([PAST, AHEAD], ignore_index=True).assign(price=price)
    rows[["sales", "mean"]] = rows[["sales", "mean"]].div(price**0.3, axis=0)
    past, future = rows[: len(PAST)], rows[len(PAST) :]
    model = regressor(horizon=14).fit(*examples(past))
    with pytest.raises(ValueError, match='also reads the column "price"'):
        model.forecast()
    ahead = model.forecast(3, future=examples(rows)[0])
    assert_array_equal(ahead["prediction"], model.predict(examples(future[:36])[0]))
    assert miss(model, future) < 1.2 * NOISE


def test_a_model_without_series_says_so(make_rows):
    with pytest.raises(Exception, match="no series to forecast"):
        regressor(max_networks=1).fit(*make_rows()).forecast()


@pytest.mark.parametrize("days", [1, 7, 40])
def test_updates_move_the_origin_on(model, days):
    for first in range(120, 200, days):
        model.update(*examples(shops(range(first, min(first + days, 200)))))
    assert model.forecast(1)["day"][0] == START + pd.Timedelta(days=200)
    assert miss(model, shops(range(200, 214))) < 0.7 * NOISE


def test_rows_may_come_in_any_order_and_with_blank_targets(model, trained):
    rows = AHEAD.assign(sales=AHEAD["sales"].mask(AHEAD.index % 5 == 0))
    for part in np.array_split(np.random.default_rng(0).permutation(len(rows)), 3):
        model.update(*examples(rows.iloc[part]))
    known = pd.concat([PAST, rows]).dropna().groupby("shop").tail(20).set_index(["shop", "day"])
    assert_allclose(latest(model), known["sales"].sort_index(), rtol=1e-6)
    assert miss(model, shops(range(134, 148))) < 0.8 * NOISE


def test_a_corrected_value_takes_the_place_of_the_wrong_one(model):
    day = AHEAD[:12]
    model.update(*examples(day.assign(sales=day["sales"] * np.r_[3, np.ones(11)])))
    model.update(*examples(day[:1]))
    assert_allclose(latest(model, 1), day["sales"], rtol=1e-6)
    assert miss(model, AHEAD[12:].query("shop == 's00'")) < 1.5 * NOISE


def test_a_new_series_is_forecast_from_its_first_values_and_an_ended_one_is_left_out(model):
    def renamed(days):
        return shops(days).replace({"shop": {"s03": "new"}})

    model.update(*examples(renamed(range(120, 141))))
    assert set(model.forecast(1)["shop"]) == set(renamed([0])["shop"])
    assert miss(model, renamed(range(141, 148)).query("shop == 'new'")) < 3 * NOISE


def test_a_mistyped_date_does_not_move_the_origin(model):
    day = AHEAD[:12]
    model.update(*examples(day.assign(day=day["day"].mask(day.index == 0, "2042-04-30"))))
    assert len(model.forecast(1)["day"]) == 12
    assert miss(model, AHEAD[12:]) < 0.8 * NOISE


def test_negative_values_and_zeros_are_values_like_any_other():
    def shifted(rows):
        own = rows["shop"].map(PAST.groupby("shop")["sales"].mean())
        return (rows["sales"] / own - 1) * (rows["shop"] != "s00")

    model = regressor(horizon=14).fit(examples(PAST)[0], shifted(PAST))
    error = model.predict(examples(AHEAD)[0]) - shifted(AHEAD.assign(sales=AHEAD["mean"]))
    assert np.mean(abs(error)) < NOISE
    assert abs(error[AHEAD["shop"] == "s00"]).max() < 0.02


def test_counts_that_are_mostly_zero_are_never_forecast_below_it():
    X = examples(PAST)[0]
    y = np.random.default_rng(0).poisson(0.3, len(X))
    mean = regressor().fit(X, y).forecast(interval=0.9)
    assert mean["lower"].min() >= 0
    assert mean["prediction"].mean() == pytest.approx(0.3, abs=0.06)
    assert regressor(loss="quantile").fit(X, y).forecast()["prediction"].mean() < 0.03


def test_intervals_and_quantiles_never_cross(trained):
    ahead = trained.forecast(40, interval=[0.5, 0.9], quantile=[0.01, 0.4, 0.6, 0.99])
    order = ["q_0.01", "lower_0.9", "lower_0.5", "q_0.4", "q_0.6", "upper_0.5", "upper_0.9"]
    assert (np.diff([ahead[name] for name in [*order, "q_0.99"]], axis=0) >= 0).all()
    X = pd.DataFrame(ahead)[["day", "shop"]]
    assert_array_equal(trained.predict_interval(X, 0.5)[:, 1], ahead["upper_0.5"])
    assert_array_equal(trained.predict_quantiles(X, [0.4])[:, 0], ahead["q_0.4"])


def test_intervals_widen_with_the_step_and_the_series():
    rows = shops(range(240), count=40)
    steps = np.random.default_rng(1).normal(size=(240, 40)) * np.geomspace(1, 100, 40)
    X, y = examples(rows)[0], steps.cumsum(axis=0).ravel()
    scores = keepfit.backtest(regressor(horizon=8), X, y, horizon=8).forecasts
    assert scores["coverage"] == pytest.approx(0.9, abs=0.04)
    assert [step["coverage"] for step in scores["steps"]] == pytest.approx([0.9] * 8, abs=0.08)
    ahead = regressor(horizon=8).fit(X, y).forecast(interval=0.9)
    width = (ahead["upper"] - ahead["lower"]).reshape(40, 8)
    assert np.median(width[:, 7] / width[:, 0]) > 1.7
    assert width[-1, 0] > 30 * width[0, 0]


def test_a_backtest_rolls_the_origin_beside_seasonal_naive():
    result = keepfit.backtest(regressor(), *examples(PAST), horizon=7, batches=3, retrain=True)
    scores = result.forecasts
    assert (scores["origins"], scores["rows"], len(scores["steps"])) == (3, 3 * 7 * 12, 7)
    sales = PAST["sales"].to_numpy().reshape(120, 12)
    change = sales[7:] - sales[:-7]
    assert scores["error"]["seasonal_naive"] == pytest.approx(np.sqrt(np.mean(change[-21:] ** 2)))
    assert max(scores["mase"]["updated"], scores["mase"]["retrained"]) < 0.9
    assert scores["mase"]["seasonal_naive"] == pytest.approx(1, abs=0.25)


def test_history_is_explained_as_level_season_and_trend(trained):
    X = examples(pd.concat([AHEAD[:24], PAST[:6]]))[0]
    found = trained.explain(X, contributions=True)
    assert found.columns == ["day", "shop", "recent level", "season", "trend"]
    assert_allclose(found.base + found.contributions.sum(axis=1), trained.predict(X), rtol=1e-5)
    assert not found.contributions[24:, 2:].any()
    assert found.importances["season"] > found.importances["trend"]


def test_a_stored_model_forecasts_and_learns_as_before(model, saved, tmp_path):
    model.save(tmp_path / "model.kf")
    model.export(tmp_path / "slim.kf", "slim")
    copies = [keepfit.load(tmp_path / "model.kf"), pickle.loads(pickle.dumps(model))]
    for other in *copies, keepfit.load(tmp_path / "slim.kf"):
        assert_array_equal(other.forecast()["prediction"], model.forecast()["prediction"])
    assert len({saved(each.partial_fit(*examples(AHEAD))) for each in (model, *copies)}) == 1


def test_models_of_different_series_merge():
    parts = [regressor(horizon=14).fit(*examples(PAST[first::2])) for first in (0, 1)]
    merged = keepfit.merge(parts)
    assert merged.info()["series"]["count"] == 12
    assert miss(merged, AHEAD) < NOISE
    assert miss(merged.partial_fit(*examples(AHEAD)), shops(range(134, 148))) < NOISE


def test_models_that_disagree_about_a_series_merge_without_history(trained, caplog):
    other = regressor(horizon=14).fit(*examples(shops(range(120), seed=1)))
    with caplog.at_level("INFO", "keepfit"):
        assert keepfit.merge([trained, other]).info()["series"] is None
    assert "different values for one series and date" in caplog.text


def test_later_rows_for_validation_are_scored_as_forecasts():
    X, y = examples(AHEAD)
    model = regressor().fit(*examples(PAST), X_val=X, y_val=y)
    assert model.report_["held_back"]["rmse"] == pytest.approx(model.evaluate(X, y)["rmse"], 0.02)


@pytest.mark.parametrize("keywords", [{}, {"loss": "quantile", "decreasing": "price"}])
def test_exports_agree_with_predict_within_reach_and_beyond(keywords, exported):
    def with_more(rows):
        draw = np.random.default_rng(len(rows))
        rows = rows.assign(price=draw.uniform(1, 2, len(rows)), till=rows.index % 2 * 10**9)
        rows["shop"] = rows["shop"].replace({"s00": "s01", "s02": "", "s05": "s04"})
        rows["weather"] = draw.choice(["sun", "rain"], len(rows))
        rows["sales"] *= (draw.random(len(rows)) > 0.2 * (rows["shop"] == "s03")) / rows["price"]
        return examples(rows)

    model = regressor(horizon=4, series=["shop", "till"], **keywords).fit(*with_more(PAST))
    model.update(*(part[:30] for part in with_more(AHEAD)))
    X = with_more(shops(range(118, 134), count=14))[0]
    X.loc[::7, "weather"], X.loc[5::31, "day"], X.loc[3::29, "till"] = "snow", pd.NaT, 5
    expected = model.predict(X)
    for found in exported(model, X.assign(day=(X["day"] - pd.Timestamp(0)).dt.total_seconds())):
        assert_allclose(found[:, 0], expected, atol=1e-5 * expected.std())


def test_a_single_series_is_exported_too(exported):
    X = pd.DataFrame({"year": np.arange(1950.0, 2040)})
    model = regressor(time="year").fit(X[:70], X["year"][:70] * 2)
    assert model.predict(X[70:72]) == pytest.approx([4040, 4042], abs=1)
    for found in exported(model, X):
        assert_allclose(found[:, 0], model.predict(X), atol=1e-3)


def test_too_many_outlooks_for_an_export_are_refused(tmp_path):
    model = regressor(horizon=10_000, max_networks=1).fit(*examples(PAST[:240]))
    with pytest.raises(Exception, match="Export it as slim"):
        model.export(tmp_path / "model.c", "c")


def test_a_series_of_one_row_is_forecast_under_its_own_name():
    last = PAST[PAST["day"] == PAST["day"].max()]
    opened = last[:2].assign(shop=["new", "newer"], sales=[5.0, 5000.0])
    model = regressor(horizon=2).fit(*examples(pd.concat([PAST, opened])))
    ahead = pd.DataFrame(model.forecast(1)).set_index("shop")["prediction"]
    assert ahead["new"] < 50 < 2500 < ahead["newer"]


@pytest.mark.filterwarnings("ignore:The update was refused")
def test_one_shuffled_day_stays_out_of_the_history():
    model = regressor().fit(*examples(shops(range(120), 60)))
    X, y = examples(shops([120], 60))
    shuffled = np.random.default_rng(0).permutation(y)
    assert model.update(X, shuffled)["refusal"]["check"] == "no_signal"
    assert model.update(X, y)["refusal"] is None
