"""Calling the core: its errors as exceptions, and long calls that Ctrl-C can stop."""

import contextlib
import logging
import operator
import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from typing import Any

import joblib
from joblib.parallel import get_active_backend

from ._header import Error, Notice, Progress, Report, RunOptions, Status, function

logger = logging.getLogger("keepfit")

EXCEPTIONS: dict[int, type[Exception]] = {
    Status.BAD_ARGUMENT: ValueError,
    Status.BAD_DATA: ValueError,
    Status.BAD_MODEL: ValueError,
    Status.NO_MEMORY: MemoryError,
    Status.UNSUPPORTED: NotImplementedError,
    Status.DIVERGED: FloatingPointError,
}


def exception(error: Error) -> Exception:
    """The core's message, with its place and its remedy in Python's terms."""
    message: str = error.message.decode(errors="replace")  # a path need not be UTF-8
    if error.status == Status.IO_ERROR:
        return OSError(error.system_error, message)
    place = [f"row {error.row}"] if error.row >= 0 else []
    if error.column:
        place.append(f"column {error.column.decode()!r}")
    if place:
        message = f"{', '.join(place)}: {message}"
    if error.remedy:
        setting = {error.remedy_name.decode(): error.remedy_value.decode()}
        message += f" {error.remedy.decode()}, pass settings={setting!r}."
    return EXCEPTIONS.get(error.status, RuntimeError)(message)


def call(name: str, *arguments: Any) -> None:
    """Calls a function that can fail. A refused update is no error: its report tells of it."""
    error = Error()
    if function(name)(*arguments, error) not in (Status.OK, Status.REFUSED):
        raise exception(error)


def log_notices(report: Report) -> Report:
    for notice in report["notices"]:
        logger.warning("keepfit: %s", notice)
    for outlier in report.get("outliers", ()):
        logger.warning("keepfit: row %(row)d, column %(column)r: %(value)g is an outlier.", outlier)
    return report


def _log_notice(_: object, sentence: bytes) -> None:
    logger.warning("keepfit: %s", sentence.decode(errors="replace"))


LOG_NOTICE = Notice(_log_notice)


def _joblib_limit() -> int | None:
    """The most threads that joblib wants, which tells its workers through OMP_NUM_THREADS."""
    limits = (os.environ.get(name, "") for name in ("OMP_NUM_THREADS", "LOKY_MAX_CPU_COUNT"))
    return min((int(limit) for limit in limits if limit.isdecimal() and int(limit)), default=None)


def _interruptibly(work: Callable[[], None], cancelled: threading.Event) -> None:
    """Keeps the main thread out of the core, so that signal handlers can run there and raise.

    They would otherwise run inside a ctypes callback, which loses any exception.
    """
    main = threading.main_thread()
    if threading.current_thread() is not main or not main.is_alive():  # or Python is exiting
        work()
        return
    with ThreadPoolExecutor(1) as executor:
        try:
            future = executor.submit(work)
            while not wait([future], timeout=0.1).done:
                pass  # a signal that another thread received does not end a wait
        finally:
            cancelled.set()
    future.result()


@dataclass(frozen=True)
class Run:
    """How a call runs. It stands among the arguments where the function takes a kf_run."""

    n_jobs: int | None = None
    verbose: int = 0

    @property
    def threads(self) -> int:
        """0 leaves it to the core, which knows the limits of the process and its container."""
        n_jobs = (get_active_backend()[1] or -1) if self.n_jobs is None else self.n_jobs
        if operator.index(n_jobs) == 0:
            raise ValueError("n_jobs=0 has no meaning. Pass None to use every core.")
        if n_jobs > 0:
            return int(n_jobs)
        limit = _joblib_limit()
        if n_jobs == -1 and limit is None:
            return 0
        cores = min(joblib.cpu_count(), limit or sys.maxsize)
        return int(max(1, cores + 1 + n_jobs))

    def call_briefly(self, name: str, *arguments: Any) -> None:
        """Calls on this thread, with no way to cancel."""
        call(name, *self._fill(arguments, RunOptions(threads=self.threads, notice=LOG_NOTICE)))

    def call(self, name: str, *arguments: Any) -> None:
        """Calls with a progress bar if `verbose`, and cancels at Ctrl-C."""
        cancelled = threading.Event()
        with self._progress_bar() as show:

            def progress(_: object, stage: bytes | None, fraction: float) -> bool:
                show((stage or b"").decode(), fraction)
                return cancelled.is_set()

            options = RunOptions(
                threads=self.threads, progress=Progress(progress), notice=LOG_NOTICE
            )
            _interruptibly(partial(call, name, *self._fill(arguments, options)), cancelled)
            show("done", 1.0)

    def _fill(self, arguments: tuple[Any, ...], options: RunOptions) -> list[Any]:
        return [options if argument is self else argument for argument in arguments]

    @contextlib.contextmanager
    def _progress_bar(self) -> Iterator[Callable[[str, float], None]]:
        if not self.verbose:
            yield lambda stage, fraction: None
            return
        try:
            from tqdm.auto import tqdm
        except ImportError as error:
            raise ImportError("verbose needs tqdm: pip install 'keepfit[progress]'") from error

        with tqdm(total=1.0, bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:

            def show(stage: str, fraction: float) -> None:
                bar.set_description(stage, refresh=False)
                bar.update(fraction - bar.n)

            yield show
