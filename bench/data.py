"""The public tables, read from $KEEPFIT_DATA, and generated ones."""

import os
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array = NDArray[Any]

ROOT = Path(__file__).parents[1]
FOLDER = Path(os.environ.get("KEEPFIT_DATA", ROOT.parent / "shared/data"))

ISO_DATE = r"\d{4}-\d\d-\d\d(T[\d:]+)?"

# The files of FOLDER that the running job has read. Its cached figures last while they do.
files_read: set[str] = set()


@dataclass(frozen=True)
class Rows:
    """Text columns are categories and classes are indices, alike in all parts of one table."""

    X: pd.DataFrame
    y: Array
    classes: int  # 0 for regression

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, chosen: Any) -> "Rows":
        return replace(self, X=self.X.iloc[chosen], y=self.y[chosen])

    def without(self, *columns: str) -> "Rows":
        return replace(self, X=self.X.drop(columns=list(columns)))

    def cut(self, count: int) -> list["Rows"]:
        ends = [batch * len(self) // count for batch in range(count + 1)]
        return [self[start:end] for start, end in pairwise(ends)]

    @property
    def float32_bytes(self) -> int:
        return 4 * len(self) * (len(self.X.columns) + 1)


def join(parts: list[Rows]) -> Rows:
    X = pd.concat([part.X for part in parts], ignore_index=True)
    return Rows(X, np.concatenate([part.y for part in parts]), parts[0].classes)


def present(*cases: str) -> list[str]:
    """These cases, or none if the public tables are absent."""
    return list(cases) if FOLDER.is_dir() else []


def index(name: str) -> list[dict[str, str]]:
    if not FOLDER.is_dir():
        return []
    return list(pd.read_csv(FOLDER / f"{name}.tsv", sep="\t").to_dict("records"))


def entry(index_name: str, name: str) -> dict[str, str]:
    files_read.add(f"{index_name}.tsv")
    return next(line for line in index(index_name) if line["name"] == name)


def read(name: str) -> pd.DataFrame:
    files_read.add(f"{name}.csv.gz")
    return pd.read_csv(FOLDER / f"{name}.csv.gz")


def to_rows(frame: pd.DataFrame, target: str, task: str) -> Rows:
    X = frame.drop(columns=target)
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude=["number", "datetime"]), "category"))
    if task == "regression":
        return Rows(X, frame[target].to_numpy(float), 0)
    codes, classes = pd.factorize(frame[target], sort=True)
    return Rows(X, codes, len(classes))


def read_pair(name: str, target: str, task: str, sort_by: str = "-") -> tuple[Rows, Rows]:
    train, test = read(f"{name}.train"), read(f"{name}.test")
    if sort_by != "-":
        train = train.sort_values(sort_by, kind="stable")
    rows = to_rows(pd.concat([train, test], ignore_index=True), target, task)
    return rows[: len(train)], rows[len(train) :]


def table(name: str, sort_by: str = "-") -> tuple[Rows, Rows]:
    line = entry("tables", name)
    return read_pair(f"tables/{name}", line["target"], line["task"], sort_by)


def stream(name: str) -> list[Rows]:
    line, frame = entry("streams", name), read(f"streams/{name}")
    batches = frame.pop("batch").to_numpy()
    rows = to_rows(frame, line["target"], line["task"])
    return [rows[batches == batch] for batch in np.unique(batches)]


def with_dates(frame: pd.DataFrame) -> pd.DataFrame:
    texts = frame.select_dtypes(exclude="number")
    dates = [name for name in texts if texts[name].dropna().str.fullmatch(ISO_DATE).all()]
    return frame.assign(**{name: pd.to_datetime(frame[name]) for name in dates})


def drifting(name: str, unit: str) -> tuple[Rows, list[int]]:
    """A stream in time order, and where each `unit` of it ends: each "batch", or each "step"."""
    line, frame = entry("drift", name), read(f"drift/{name}")
    ends = [*(np.flatnonzero(np.diff(frame[unit])) + 1).tolist(), len(frame)]
    frame = with_dates(frame.drop(columns=["batch", "step"]))
    return to_rows(frame, line["target"], line["task"]), ends


def dates_as_numbers(rows: Rows) -> Rows:
    """Each date as seconds, month, weekday and hour, for peers that take no dates."""
    columns = {}
    for name, cells in rows.X.items():
        if cells.dtype.kind != "M":
            columns[name] = cells
            continue
        columns[name] = (cells - pd.Timestamp(0)).dt.total_seconds()
        for part in ("month", "day_of_week", "hour"):
            columns[f"{name}_{part}"] = getattr(cells.dt, part)
    return replace(rows, X=pd.DataFrame(columns))


def generated(rows: int, columns: int, seed: int) -> Rows:
    """Friedman's first function of five uniform columns, plus noise of deviation 1."""
    random = np.random.default_rng(seed)
    X = random.random((rows, columns), np.float32)
    a, b, c, d, e = X[:, :5].T
    y = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e + random.normal(size=rows)
    return Rows(pd.DataFrame(X, columns=[f"x{at}" for at in range(columns)], copy=False), y, 0)
