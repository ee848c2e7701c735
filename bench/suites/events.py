"""Events of customers, users and students, whose labels may come late."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import lightgbm
import numpy as np
import pandas as pd

from .. import data
from ..data import Array, Rows
from ..measures import Figures, scores, timed
from ..suite import Goal, Job, Results, Suite, with_ratios
from ..systems import two_columns
from ..updaters import keepfit_for

HALF_LIVES = np.array([1, 7, 30])  # in batches


@dataclass(frozen=True)
class Stream:
    rows: Rows
    entities: list[str]
    batch: Array  # of each row; 0 is the first that is predicted
    delay: int  # in batches
    delay_days: int


def stream_of(name: str) -> Stream:
    line, frame = data.entry("events", name), data.read(f"events/{name}")
    frame["time"] = pd.to_datetime(frame["time"])
    days = (frame["time"] - pd.Timestamp(line["first_test_day"])).dt.days.to_numpy()
    batch_days, delay_days = int(line["batch_days"]), int(line["delay_days"])
    rows = data.to_rows(frame, line["target"], line["task"])
    entities = line["entities"].split(",")
    return Stream(rows, entities, days // batch_days, delay_days // batch_days, delay_days)


def follow_keepfit(job: Job, stream: Stream, figures: Figures) -> Iterator[Array]:
    """Each update has the new rows, and with a delay those whose labels have just become final."""
    rows, batch, delay = stream.rows, stream.batch, stream.delay
    late = {"label_delay": f"{stream.delay_days}d", "key": "row"} if delay else {}
    system = keepfit_for(job, entity=stream.entities, **late)
    if delay:
        rows = replace(rows, X=rows.X.assign(row=np.arange(len(rows))))
    for now in np.unique(batch[batch >= 0]):
        last = batch[batch < now].max()
        is_due = np.isin(batch, [last, last - delay, last - delay - bool(delay)])
        chosen = batch < now if system.model is None else is_due
        known = pd.Series(rows.y[chosen]).where(batch[chosen] <= last - delay)
        sent = replace(rows[chosen], y=known.astype("Int64") if rows.classes else known)
        with timed(figures):
            system.learn(sent)
        yield system.predict(rows[batch == now])
    figures |= {"refused": system.refused, "file_mb": system.file_mb()}


def history_of(stream: Stream, entity: str) -> Array:
    """Decayed counts, labels and amounts of the batches before each row's, and the time since."""
    X, y, batch = stream.rows.X, stream.rows.y, stream.batch
    code, count = X[entity].cat.codes.to_numpy(), len(X[entity].cat.categories)
    amount = X["amount"].to_numpy() if "amount" in X else np.ones(len(X))
    sums, columns = np.zeros((4, count, len(HALF_LIVES))), np.zeros((len(X), 4, len(HALF_LIVES)))
    prior = y[batch < -stream.delay].mean()
    for now in range(batch.min(), batch.max() + 1):
        new, due = batch == now, batch == now - stream.delay
        seen, spent, labels, total = sums[:, code[new]]
        ratio = amount[new, None] * seen / np.where(spent > 0, spent, np.nan)
        columns[new] = np.stack([seen, ratio, labels, (total + 3 * prior) / (labels + 3)], axis=1)
        sums *= 0.5 ** (1 / HALF_LIVES)
        added = [(new, None), (new, amount[new]), (due, None), (due, y[due])]
        sums += np.stack([np.bincount(code[own], each, count) for own, each in added])[..., None]
    since = X["time"].groupby(code).diff().dt.total_seconds()
    return np.column_stack([columns.reshape(len(X), -1), since])


def follow_lightgbm(stream: Stream, figures: Figures) -> Iterator[Array]:
    rows, batch = data.dates_as_numbers(stream.rows), stream.batch
    wide = [name for name in stream.entities if rows.X[name].nunique() > 1000]
    history = pd.DataFrame(np.hstack([history_of(stream, name) for name in stream.entities]))
    rows = replace(rows, X=rows.X.drop(columns=wide).join(history.add_prefix("history_")))
    kind = lightgbm.LGBMClassifier if rows.classes else lightgbm.LGBMRegressor
    for now in np.unique(batch[batch >= 0]):
        known, ahead = rows[batch < now - stream.delay], rows[batch == now]
        with timed(figures):
            model = kind(n_estimators=150, learning_rate=0.05, n_jobs=1, verbose=-1)
            model.fit(known.X, known.y)
        yield two_columns(ahead, model.booster_.predict(ahead.X, num_threads=1))


def measure(job: Job) -> Figures:
    stream = stream_of(job.case)
    figures: Figures = {}
    follow = (
        follow_lightgbm(stream, figures) if job.is_peer else follow_keepfit(job, stream, figures)
    )
    predicted = np.concatenate(list(follow))
    return figures | scores(stream.rows[stream.batch >= 0], predicted, floor=1e-4)


def goals(results: Results) -> Iterator[Goal]:
    errors = results.ratios("events", "lightgbm-history", "loss")
    yield Goal("error against LightGBM with history", errors, 1.01)
    yield Goal("the same, in the worst case", errors, 1.05, over_cases=max)
    yield Goal(
        "time against it", results.ratios("events", "lightgbm-history", "cpu_seconds"), 1 / 3
    )


EVENTS = Suite(
    name="events",
    title="Entities and late labels",
    method="""Each batch is predicted with all earlier rows known. A batch is a day of card
    payments, whose labels come a week late, or two weeks of answers, or two months of ratings.
    keepfit is
    given `entity`, and for the cards `label_delay` and `key`. lightgbm-history is retrained at each
    batch, with 150 trees. For each entity it has decayed counts, label rates and amounts, and the
    time since the last row; the time to compute those is not counted. The data is by Le Borgne,
    Siblini, Lebichot and Bontempi (simulated cards), Harper and Konstan (MovieLens), and
    ASSISTments, as prepared by Gervet and others.""",
    cases=[line["name"] for line in data.index("events")],
    systems={"keepfit": 3, "lightgbm-history": 1},
    measure=measure,
    goals=goals,
    tables=lambda results: {
        "RMSE or log loss": with_ratios(results.grid("events", "loss"), "lightgbm-history"),
        "Seconds of learning": with_ratios(
            results.grid("events", "cpu_seconds"), "lightgbm-history"
        ),
    },
    tables_shown=2,
    quick=("student_answers",),
)
