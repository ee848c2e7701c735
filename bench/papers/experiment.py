"""An experiment is some runs of one system on one task. Each keeps its figures in a file."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..data import Array
from ..measures import Figures
from ..runner import hardware, keepfit_version

NOT_RUN = "not run"


@dataclass(frozen=True)
class Experiment:
    task: str
    system: str
    runs: int
    measure: Callable[[int], Figures]  # given the seed

    @property
    def name(self) -> str:
        return f"{self.task}/{self.system}"


class Results:
    """Whatever has been measured, by the name of its experiment."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.json"

    def measure(self, experiment: Experiment) -> float:
        """Returns the CPU seconds that it took."""
        path = self.path(experiment.name)
        path.unlink(missing_ok=True)  # a failure must not leave older figures standing
        started = time.process_time()
        runs = [experiment.measure(seed) for seed in range(experiment.runs)]
        seconds = time.process_time() - started
        path.parent.mkdir(parents=True, exist_ok=True)
        setup = {"hardware": hardware(), "version": keepfit_version()}
        path.write_text(json.dumps({"runs": runs, "cpu_seconds": seconds, **setup}))
        return seconds

    def records(self) -> list[dict[str, Any]]:
        return [json.loads(path.read_text()) for path in self.folder.glob("*/*.json")]

    def runs(self, name: str) -> list[Figures]:
        path = self.path(name)
        return list(json.loads(path.read_text())["runs"]) if path.exists() else []

    def values(self, name: str, key: str, *index: int) -> Array:
        """One figure of every run. `index` picks it from a list or a matrix."""
        return np.array([np.array(run[key], float)[index] for run in self.runs(name)])

    def mean(self, name: str, key: str, *index: int) -> float:
        values = self.values(name, key, *index)
        return float(values.mean()) if len(values) else np.nan

    def cell(self, name: str, key: str, *index: int, decimals: int = 2) -> str:
        """The mean, and its standard error if there was more than one run."""
        values = self.values(name, key, *index)
        if len(values) < 2:
            return f"{values[0]:.{decimals}f}" if len(values) else NOT_RUN
        spread = values.std(ddof=1) / np.sqrt(len(values))
        return f"{values.mean():.{decimals}f} ({spread:.{decimals}f})"

    def count(self, name: str) -> str:
        return str(len(self.runs(name)))
