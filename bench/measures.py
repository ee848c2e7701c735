"""Errors, times and memory."""

import contextlib
import ctypes
import re
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .data import Array, Rows

Figures = dict[str, Any]


def error(rows: Rows, predicted: Array) -> float:
    """The RMSE, or the share of wrong classes."""
    if rows.classes:
        return float(np.mean(predicted.argmax(axis=1) != rows.y))
    return float(np.sqrt(np.mean((predicted - rows.y) ** 2)))


def scores(rows: Rows, predicted: Array, floor: float = 1e-15) -> Figures:
    """`loss` is the RMSE, or the log loss with probabilities of at least `floor`."""
    figures = {"error": error(rows, predicted)}
    if not rows.classes:
        return figures | {"loss": figures["error"]}
    given = predicted[np.arange(len(rows)), rows.y].clip(floor)
    loss = float(-np.log(given).mean())
    return figures | {"loss": loss, "calibration": calibration_error(rows, predicted)}


def calibration_error(rows: Rows, predicted: Array) -> float:
    """The mean gap between the likeliest class's probability and how often it is right."""
    confidence, right = predicted.max(axis=1), predicted.argmax(axis=1) == rows.y
    bins = np.minimum(confidence * 10, 9).astype(int)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(rows))


def coverage(rows: Rows, intervals: Array, series: str | None = None) -> Figures:
    """The share of targets in their intervals: overall, and in the worst category of `series`."""
    inside = pd.Series((intervals[:, 0] <= rows.y) & (rows.y <= intervals[:, 1]), rows.X.index)
    figures = {"covered": float(inside.mean())}
    if series:
        shares = inside.groupby(rows.X[series], observed=True).mean()
        figures["worst_covered"] = float(shares.min())
    return figures


@contextlib.contextmanager
def timed(figures: Figures) -> Iterator[None]:
    """Adds to `cpu_seconds` and `wall_seconds`."""
    cpu, wall = time.process_time(), time.perf_counter()
    yield
    figures["cpu_seconds"] = figures.get("cpu_seconds", 0) + time.process_time() - cpu
    figures["wall_seconds"] = figures.get("wall_seconds", 0) + time.perf_counter() - wall


def seconds_a_call(function: Callable[[Any], object], arguments: Sequence[Any]) -> float:
    """CPU time, from the fastest of three passes over `arguments`."""

    def one_pass() -> float:
        start = time.process_time()
        for argument in arguments:
            function(argument)
        return time.process_time() - start

    return min(one_pass() for _ in range(3)) / len(arguments)


def megabytes(field: str, process: int | str = "self") -> float:
    status = Path(f"/proc/{process}/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) * 1024 / 1e6


@contextlib.contextmanager
def peak_memory(figures: Figures) -> Iterator[None]:
    """Sets `peak_mb`: the most resident memory, beyond what the process held before."""
    ctypes.CDLL(None).malloc_trim(0)  # or memory that was freed earlier would be reused unseen
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = megabytes("VmRSS")
    yield
    figures["peak_mb"] = megabytes("VmHWM") - before
