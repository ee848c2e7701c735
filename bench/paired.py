"""Ratios between two sides that ran the same cases with the same seeds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .measures import Figures


@dataclass(frozen=True)
class Ratio:
    """A geometric mean, as its logarithm and that logarithm's standard error."""

    log: float
    error: float  # NaN for one seed

    def __str__(self) -> str:
        ratio = np.exp(self.log)
        return f"{ratio:.4f}" + ("" if np.isnan(self.error) else f" ± {ratio * self.error:.4f}")


def by_case(a: list[Figures], b: list[Figures], key: str) -> dict[str, Ratio]:
    """b over a. A seed that lacks a positive figure on either side is left out."""

    def logs(records: list[Figures]) -> dict[tuple[str, int], float]:
        usable = (record for record in records if record.get(key, 0) > 0)
        return {(record["case"], record["seed"]): np.log(record[key]) for record in usable}

    before, after = logs(a), logs(b)
    gaps = [(job[0], after[job] - before[job]) for job in before if job in after]
    cases = pd.DataFrame(gaps, columns=["case", "gap"]).groupby("case")["gap"]
    return {case: Ratio(seeds.mean(), seeds.sem()) for case, seeds in cases}


def overall(ratios: list[Ratio]) -> Ratio:
    """The error is that of the seeds on these cases, and says nothing about other cases."""
    logs, errors = np.array([(ratio.log, ratio.error) for ratio in ratios]).T
    return Ratio(float(logs.mean()), float(np.sqrt(np.sum(errors**2)) / len(ratios)))
