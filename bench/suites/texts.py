"""Tables with columns of text."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline

from .. import data
from ..data import Array, Rows
from ..measures import Figures, scores, timed
from ..suite import Goal, Job, Results, Suite
from ..systems import CatBoost, Keepfit, System
from ..updaters import keepfit_for

NAMES = [line["name"] for line in data.index("texts")]
BATCHES = 8


class TfidfLinear(System):
    """It reads only the texts."""

    def __init__(self, columns: list[str]) -> None:
        self.columns = columns

    def joined(self, rows: Rows) -> pd.Series:
        return rows.X[self.columns].fillna("").agg(" ".join, axis=1)

    def learn(self, rows: Rows) -> None:
        terms = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
        linear = LogisticRegression(C=20, max_iter=300) if rows.classes else Ridge(1.5)
        self.model = make_pipeline(terms, linear).fit(self.joined(rows), rows.y)

    def predict(self, rows: Rows) -> Array:
        predict = self.model.predict_proba if rows.classes else self.model.predict
        return np.asarray(predict(self.joined(rows)))


def with_new_classes(rows: Rows, seed: int) -> list[Rows]:
    """Each batch after the first brings one class, whose rows are spread over those left."""
    random = np.random.default_rng(seed)
    arrival = np.maximum(random.permutation(rows.classes) - (rows.classes - BATCHES), 0)
    batch = random.integers(arrival[rows.y], BATCHES)
    return [rows[batch == each] for each in range(BATCHES)]


def batches_for(job: Job, train: Rows) -> list[Rows]:
    if job.system == "keepfit-new-classes":
        return with_new_classes(train, job.seed)
    if job.system == "keepfit-sorted":
        return train[np.argsort(train.y, kind="stable")].cut(BATCHES)
    return train.cut(BATCHES if job.system == "keepfit-batches" else 1)


def measure(job: Job) -> Figures:
    line = data.entry("texts", job.case)
    frame, columns = data.read(f"texts/{job.case}"), line["text"].split(",")
    rows = data.to_rows(frame, line["target"], line["task"])
    texts = frame[columns].fillna("") if job.is_peer else frame[columns]
    rows = replace(rows, X=rows.X.assign(**texts))
    train, test = rows[: len(rows) * 4 // 5], rows[len(rows) * 4 // 5 :]
    peers = {"sklearn-tfidf": TfidfLinear, "catboost": CatBoost}
    system = peers[job.system](columns) if job.is_peer else keepfit_for(job)
    figures: Figures = {}
    with timed(figures):
        system.learn_each(batches_for(job, train))
    if isinstance(system, Keepfit):
        figures |= {"file_mb": system.file_mb(), "refused": system.refused}
    return figures | scores(test, system.predict(test), floor=1e-4)


def goals(results: Results) -> Iterator[Goal]:
    time = results.ratios("texts", "catboost", "cpu_seconds")
    yield Goal("worst time against CatBoost", time, 0.05, over_cases=max)
    batches = results.ratios("texts", "keepfit", "loss", "keepfit-batches")
    yield Goal("worst error in eight batches against at once", batches, 1.03, over_cases=max)


TEXTS = Suite(
    name="texts",
    title="Tables with text",
    method="""The first four fifths of each table train, and the rest test. keepfit-batches learns
    them in eight batches. For keepfit-new-classes each batch after the first brings a new class,
    and for keepfit-sorted the rows are sorted by class, so that no class comes again. CatBoost is
    told which columns are text. sklearn-tfidf is scikit-learn's ridge or logistic regression on the
    words and word pairs alone. The data is by Nick Brooks (clothing_reviews), Montgomery County
    (job_salaries) and Leonidas Akritidis (product_titles).""",
    cases=NAMES,
    systems=dict.fromkeys(["keepfit", "keepfit-batches", "keepfit-new-classes"], 3)
    | {"keepfit-sorted": 3, "catboost": 1, "sklearn-tfidf": 1},
    measure=measure,
    goals=goals,
    tables=lambda results: {
        "RMSE or log loss": results.grid("texts", "loss"),
        "Seconds to learn": results.grid("texts", "cpu_seconds"),
        "File size in MB": results.grid("texts", "file_mb")[["keepfit"]],
    },
    tables_shown=2,
    quick=("job_salaries",),
    only={
        "keepfit-new-classes": ("product_titles",),
        "keepfit-sorted": ("product_titles",),
        "catboost": ("clothing_reviews", "job_salaries"),
    },
)
