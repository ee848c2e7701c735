"""Evolving settings, on this machine's threads or on any executor."""

import ctypes
import math
import os
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sklearn.base import clone

from ._calls import Run, call, log_notices
from ._estimator import KeepfitEstimator
from ._header import Buffer, EvolutionHandle, Report
from ._model import FilePath
from ._replay import Replay
from ._settings import Settings

USUAL_MINUTES = 10


@dataclass(frozen=True)
class Evolution:
    """What `evolve` found.

    Attributes
    ----------
    settings : dict
        The fittest individual, to be passed as an estimator's `settings`.
    fittest : list of dicts
        The best tenth of the population, which starts with `settings`.
    generations : int
        How many were completed. Asking for that many repeats the result.
    error, unevolved_error : float or None
        On held-back rows, of `settings` and of the estimator as it was given.
    report : dict
        The whole report, as `keepfit evolve --json` prints it.
    """

    settings: dict[str, str]
    fittest: list[dict[str, str]] = field(repr=False)
    generations: int
    error: float | None
    unevolved_error: float | None
    report: Report = field(repr=False)

    def save(self, path: FilePath) -> None:
        """Writes a settings file, which the tool's `--settings` reads too."""
        Path(path).write_text(self.report["settings"], encoding="utf-8")


@dataclass(frozen=True)
class _Problem:
    """All that a worker needs to rebuild the table. Unlike a table, it can be pickled."""

    estimator: KeepfitEstimator
    data: tuple[Any, Any, Any]
    batch_by: Any
    batches: int | None

    def replay(self) -> Replay:
        return Replay.of(self.estimator, self.data, self.batch_by, self.batches)


def _run_trial(problem: _Problem, trial: str) -> bytes:
    replay, run, result = problem.replay(), Run(n_jobs=1), Buffer()
    run.call("kf_evolution_trial", trial.encode(), replay.table, replay.options, run, result)
    return ctypes.string_at(result)


class _Population(EvolutionHandle):
    def __init__(self, replay: Replay) -> None:
        super().__init__()
        self.borrows = replay
        call("kf_evolution_new", replay.table, replay.options, Settings(replay.settings), self)

    def report(self) -> Report:
        text = Buffer()
        call("kf_evolution_report", self, text)
        return text.json()

    def step_on(self, executor: Any, problem: Any) -> None:
        due = Buffer()
        call("kf_evolution_ask", self, due)
        futures = [executor.submit(_run_trial, problem, trial) for trial in due.json()["trials"]]
        try:
            results = [future.result() for future in futures]
        except BaseException:
            for future in futures:
                future.cancel()
            raise
        call("kf_evolution_tell", self, (ctypes.c_char_p * len(results))(*results), len(results))


def _shared(problem: _Problem, executor: Any) -> Any:
    """Dask sends the rows to each worker once. Other executors send them with each trial."""
    if hasattr(executor, "scatter"):
        return executor.scatter(problem, broadcast=True, hash=False)
    return problem


def _limits(generations: int | None, minutes: float | None) -> tuple[float, float]:
    """The last generation, and the time after which none starts."""
    for name, value in (("generations", generations), ("minutes", minutes)):
        if value is not None and not value > 0:
            raise ValueError(f"{name} must be positive, not {value}.")
    if generations is None and minutes is None:
        minutes = USUAL_MINUTES
    return generations or math.inf, time.monotonic() + 60 * (minutes or math.inf)


def _result(report: Report) -> Evolution:
    fittest = [dict(line.split("=", 1) for line in text.splitlines()) for text in report["fittest"]]
    errors = report["error"], report["unevolved_error"]
    return Evolution(fittest[0], fittest, report["generations"], *errors, report)


def evolve(
    estimator: KeepfitEstimator,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    batch_by: Any = None,
    batches: int | None = None,
    generations: int | None = None,
    minutes: float | None = None,
    checkpoint: FilePath | None = None,
    executor: Any = None,
) -> Evolution:
    """Evolves the settings of `estimator` for learning the batches of X in turn.

    `batch_by` and `batches` are as in `backtest`. A gene that `estimator` sets is pinned, and its
    `evolve_` settings steer the search. It stops at `generations`, or starts no generation after
    `minutes` (10 if neither is given). `checkpoint` is written after each generation, and resumed
    from if it exists.

    Trials run on `estimator.n_jobs` threads, or on `executor`: a Dask client or any
    concurrent.futures executor. The result is the same on all that have one instruction set.
    """
    last, deadline = _limits(generations, minutes)
    problem = _Problem(clone(estimator), (X, y, sample_weight), batch_by, batches)
    population, run = _Population(problem.replay()), estimator._run
    if checkpoint is not None and Path(checkpoint).exists():
        call("kf_evolution_resume", population, os.fsencode(checkpoint))
    shared = _shared(problem, executor)
    done = population.report()["generations"]
    while done == 0 or (done < last and time.monotonic() < deadline):
        if executor is None:
            run.call("kf_evolution_step", population, run)
        else:
            population.step_on(executor, shared)
        if checkpoint is not None:
            call("kf_evolution_save", population, os.fsencode(checkpoint))
        done += 1
    return _result(log_notices(population.report()))
