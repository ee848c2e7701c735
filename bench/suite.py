"""What a suite is made of: jobs to measure, goals to judge and a section of the page."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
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
    plot: Callable[[Results, Figure], None] | None = None
    quick: tuple[str, ...] = ()  # the cases of --quick
    alone: bool = False  # its jobs need the whole machine
    needs: tuple[Job, ...] = ()  # jobs of other suites that its goals read

    def jobs(self) -> Iterator[Job]:
        for case in self.cases:
            for system, seeds in self.systems.items():
                yield from (Job(self.name, case, system, seed) for seed in range(seeds))
        yield from self.needs


def with_ratios(grid: pd.DataFrame, peer: str) -> pd.DataFrame:
    """Adds each system's geometric mean against `peer`, if it has every case."""
    ratios = grid.div(grid[peer], axis=0)
    means = ratios.apply(geometric_mean).where(ratios.notna().all())
    return pd.concat([grid, means.to_frame(f"**ratio to {peer}**").T])
