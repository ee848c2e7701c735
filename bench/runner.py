"""Runs each job in a process of its own, and keeps its figures in a file of its own."""

import hashlib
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

from .measures import Figures
from .suite import Job, Results
from .suites import SUITES


def path_of(job: Job, folder: Path) -> Path:
    return folder / job.suite / f"{job.case.replace('/', '+')}.{job.system}.{job.seed}.json"


def load_results(folder: Path) -> Results:
    paths = (path_of(job, folder) for suite in SUITES.values() for job in suite.jobs())
    records = [json.loads(path.read_text()) for path in dict.fromkeys(paths) if path.exists()]
    return Results(records, SUITES)


def version_of(job: Job) -> str:
    """For keepfit it also tells one build, and one choice of settings, from another."""
    package = job.system.partition("-")[0].replace("sklearn", "scikit-learn")
    if package != "keepfit":
        return f"{package} {metadata.version(package)}"
    digest = hashlib.sha256(Path(keepfit._header.library._name).read_bytes()).hexdigest()
    settings = "".join(f", {name}={value}" for name, value in job.settings.items())
    return f"keepfit {keepfit.__version__} (build {digest[:8]}{settings})"


def hardware() -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{len(os.sched_getaffinity(0))} cores of {models[0] if models else platform.machine()}"


def is_measured(job: Job, folder: Path) -> bool:
    path = path_of(job, folder)
    return path.exists() and json.loads(path.read_text())["version"] == version_of(job)


def measure(job: Job, folder: Path) -> None:
    logging.getLogger("keepfit").setLevel(logging.ERROR)
    with threadpool_limits(1):
        figures = SUITES[job.suite].measure(job)
    record: Figures = asdict(job) | {"version": version_of(job), "hardware": hardware()} | figures
    path = path_of(job, folder)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".part").write_text(json.dumps(record))
    path.with_suffix(".part").replace(path)
    shown = [f"{key} {value:.4g}" for key, value in figures.items() if not isinstance(value, list)]
    print(f"{job.suite} {job.case} {job.system} seed {job.seed}: {', '.join(shown)}", flush=True)


def run(jobs: list[Job], folder: Path, at_once: int) -> list[Job]:
    """Returns the jobs that failed. Forking spares each job the seconds that imports take."""
    running: dict[BaseProcess, Job] = {}
    failed: list[Job] = []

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
        process = multiprocessing.get_context("fork").Process(target=measure, args=(job, folder))
        process.start()
        running[process] = job
        wait_until(0 if alone else at_once)
    wait_until(0)
    return failed
