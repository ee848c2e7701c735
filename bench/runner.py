"""Runs each job in a process of its own, and keeps its figures in a file of its own."""

import functools
import json
import logging
import multiprocessing
import os
import platform
import re
import sys
from dataclasses import asdict
from importlib import metadata
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path

from threadpoolctl import threadpool_limits

import keepfit

from . import cache, data
from .measures import Figures
from .sources import sources
from .suite import Job, Results
from .suites import SUITES
from .systems import Keepfit
from .updaters import MAKERS


def path_of(job: Job, folder: Path) -> Path:
    return folder / f"{job.name}.json"


def load_results(folder: Path, seeds: int | None = None) -> Results:
    paths = (path_of(job, folder) for suite in SUITES.values() for job in suite.jobs(seeds))
    return Results([json.loads(path.read_text()) for path in paths if path.exists()], SUITES)


@functools.cache
def build() -> str:
    """Tells one library, and one Python package around it, from another."""
    files = [
        Path(keepfit._header.library._name),
        *sorted(Path(keepfit.__file__).parent.rglob("*.py")),
    ]
    return cache.digest([cache.digest_of_file(path) for path in files])


def keepfit_version(details: str = "") -> str:
    return f"keepfit {keepfit.__version__} (build {build()[:8]}{details})"


def version_of(job: Job) -> str:
    """For keepfit it also tells one build, and one choice of settings, from another."""
    if job.is_peer:
        if job.suite == "panels":  # its peers are no packages of this environment
            return job.system
        package = job.system.partition("-")[0].replace("sklearn", "scikit-learn")
        return f"{package} {metadata.version(package)}"
    settings = "".join(f", {name}={value}" for name, value in sorted(job.settings.items()))
    return keepfit_version(settings)


def hardware() -> str:
    """With the vector instructions: they choose the kernels, and one name can cover both sets."""
    info = Path("/proc/cpuinfo").read_text()
    models = re.findall(r"model name\s*: (.*)", info)
    model = models[0] if models else platform.machine()
    vectors = " with AVX-512" if "avx512f" in info else " with AVX2" if "avx2" in info else ""
    vectors += f", forced to {forced}" if (forced := os.environ.get("KEEPFIT_KERNELS")) else ""
    return f"{len(os.sched_getaffinity(0))} cores of {model}{vectors}"


def key_of(job: Job) -> str:
    """All that a job's figures depend on, except its data."""
    roots = [SUITES[job.suite].measure, MAKERS.get(job.system)]
    # No job depends on how the other systems are made, and no peer on how keepfit is run.
    code = sources(roots, without=[MAKERS, Keepfit] if job.is_peer else [MAKERS])
    return cache.digest([version_of(job), hardware(), *code])


def restore(job: Job, folder: Path) -> bool:
    """Puts the job's cached figures among the results, if there are any."""
    if record := cache.load(job, key_of(job)):
        cache.write(record, path_of(job, folder))
    return record is not None


def measure(job: Job, key: str, folder: Path) -> None:
    logging.getLogger("keepfit").setLevel(logging.ERROR)
    data.files_read.clear()
    with threadpool_limits(1):
        figures = SUITES[job.suite].measure(job)
    record: Figures = asdict(job) | {"version": version_of(job), "hardware": hardware()} | figures
    cache.store(job, key, record, data.files_read)
    cache.write(record, path_of(job, folder))
    shown = [
        f"{name} {value:.5g}"
        for name, value in figures.items()
        if not isinstance(value, list | dict)
    ]
    print(f"{job.suite} {job.case} {job.system} seed {job.seed}: {', '.join(shown)}", flush=True)


def run(jobs: list[Job], folder: Path, at_once: int) -> list[Job]:
    """Returns the jobs that failed. Forking spares each job the seconds that imports take."""
    running: dict[BaseProcess, Job] = {}
    failed: list[Job] = []
    keys = {job: key_of(job) for job in jobs}  # now, since files may be edited during a long run

    def wait_until(most: int) -> None:
        while len(running) > most:
            ended = wait([process.sentinel for process in running])
            for process in [process for process in running if process.sentinel in ended]:
                process.join()
                job = running.pop(process)
                if process.exitcode:
                    failed.append(job)
                    print(f"{job} failed with status {process.exitcode}", file=sys.stderr)

    for job in jobs:
        alone = SUITES[job.suite].alone
        wait_until(0 if alone else at_once - 1)
        path_of(job, folder).unlink(missing_ok=True)
        process = multiprocessing.get_context("fork").Process(
            target=measure, args=(job, keys[job], folder)
        )
        process.start()
        running[process] = job
        wait_until(0 if alone else at_once)
    wait_until(0)
    return failed
