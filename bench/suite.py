"""What a suite is made of: jobs to measure, goals to judge and a section of the page."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .measures import Figures


@dataclass(frozen=True)
class Job:
    suite: str
    case: str
    system: str
    seed: int
    settings: Mapping[str, str] = field(default_factory=dict, compare=False)  # for keepfit

    @property
    def is_peer(self) -> bool:
        return not self.system.startswith("keepfit")

    @property
    def name(self) -> str:
        """A name for its files."""
        return f"{self.suite}/{self.case.replace('/', '+')}.{self.system}.{self.seed}"


class Results:
    """Whatever has been measured: a record for each job."""

    def __init__(self, records: list[Figures], suites: Mapping[str, "Suite"]) -> None:
        self.records, self.suites = records, suites

    def select(self, **wanted: Any) -> list[Figures]:
        return [record for record in self.records if wanted.items() <= record.items()]

    def grid(self, suite: str, key: str) -> pd.DataFrame:
        """A row for each case and a column for each system: the mean over seeds, or NaN."""
        frame = pd.DataFrame(self.select(suite=suite), columns=["case", "system", key])
        means = frame.astype({key: float}).groupby(["case", "system"])[key].mean().unstack()
        whole = self.suites[suite]
        return means.reindex(index=whole.cases, columns=list(whole.systems)).astype(float)

    def beside_all_rows(self, suite: str, key: str, table_of: Mapping[str, str]) -> pd.DataFrame:
        """The grid, and training on all rows: the same job as in the suite of whole tables."""
        whole = self.grid("tables", key).reindex(table_of.values()).set_axis(list(table_of))
        all_rows = whole[["keepfit", "xgboost"]].add_suffix("-all-rows")
        return pd.concat([self.grid(suite, key), all_rows], axis=1)

    def ratios(self, suite: str, peer: str, key: str, system: str = "keepfit") -> pd.Series:
        """A system's figure over the peer's, for each of the peer's cases."""
        grid = self.grid(suite, key).loc[self.suites[suite].cases_of(peer)]
        return grid[system] / grid[peer]

    def curve(self, suite: str, case: str, system: str, key: str) -> pd.Series:
        """The mean over seeds of a list of figures, numbered from 1."""
        records = self.select(suite=suite, case=case, system=system)
        means = pd.DataFrame([record[key] for record in records], dtype=float).mean()
        return means.set_axis(range(1, len(means) + 1))


def geometric_mean(values: pd.Series) -> float:
    return float(values.prod(min_count=1) ** (1 / max(values.count(), 1)))


@dataclass(frozen=True)
class Goal:
    text: str
    values: Any  # one figure, or one for each case, with NaN for what was not run
    at_most: float = np.inf
    at_least: float = -np.inf
    over_cases: Callable[[pd.Series], float] = geometric_mean
    shown: bool = False  # on the page even if it is met, since no table there has its figure


@dataclass(frozen=True)
class Suite:
    name: str
    title: str
    method: str
    cases: list[str]
    systems: dict[str, int]  # each with its number of seeds
    measure: Callable[[Job], Figures]
    goals: Callable[[Results], Iterable[Goal]]
    tables: Callable[[Results], Mapping[str, pd.DataFrame]]  # by caption
    tables_shown: int = 1  # on the page; --tables prints all
    plot: Callable[[Results, Figure], None] | None = None
    quick: tuple[str, ...] = ()  # the cases of --quick
    alone: bool = False  # its jobs need the whole machine
    needs: tuple[Job, ...] = ()  # jobs of other suites that its goals read
    only: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # a slow system's cases

    def cases_of(self, system: str) -> list[str]:
        return [case for case in self.cases if case in self.only.get(system, self.cases)]

    def jobs(self, seeds: int | None = None) -> Iterator[Job]:
        """`seeds` replaces the number of seeds of keepfit's systems."""
        for case, (system, usual) in product(self.cases, self.systems.items()):
            first = Job(self.name, case, system, 0)
            count = usual if seeds is None or first.is_peer else seeds
            if case in self.cases_of(system):
                yield from (replace(first, seed=seed) for seed in range(count))

    def needed_by(self, cases: Iterable[str]) -> list[Job]:
        """A case `table/order` needs the jobs of `table`."""
        tables = {case.partition("/")[0] for case in cases}
        return [job for job in self.needs if job.case in tables]


def wins(ratios: pd.Series) -> float:
    return float((ratios < 1).sum())


def with_ratios(grid: pd.DataFrame, peer: str) -> pd.DataFrame:
    """Adds each system's geometric mean against `peer`, if it has every case."""
    ratios = grid.div(grid[peer], axis=0)
    means = ratios.apply(geometric_mean).where(ratios.notna().all())
    return pd.concat([grid, means.to_frame(f"**ratio to {peer}**").T])
