"""Measures keepfit beside its peers, and prints each goal beside its figure."""

import argparse
import sys
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from .data import FOLDER, ROOT
from .page import goals, write_page
from .runner import is_measured, load_results, run
from .suite import Job
from .suites import SUITES

SLOW_SYSTEMS = ("keepfit-best", "catboost-all-rows", "river-forest")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    add = parser.add_argument
    add(
        "names",
        nargs="+",
        choices=[*SUITES, "page", "all"],
        metavar="NAME",
        help=f"a suite ({', '.join(SUITES)}); page, which writes docs/benchmarks.md from whatever "
        "has been measured; or all: every suite, then the page",
    )
    add("--system", action="append", metavar="GLOB", help="only these systems")
    add("--skip", action="append", default=[], metavar="GLOB", help="not these systems or suites")
    add("--case", action="append", metavar="GLOB", help="only these cases")
    add("--seed", action="append", type=int, metavar="N", help="only these seeds")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="a setting for keepfit")
    add("--quick", action="store_true", help="a few small cases, one seed, no slow system")
    add("--resume", action="store_true", help="keep what the same version has already measured")
    add("--jobs", type=int, default=1, metavar="N", help="jobs at once, each on one thread")
    add("--results", type=Path, metavar="DIR", help="default: build/bench or build/bench-quick")
    return parser.parse_args()


def is_chosen(job: Job, options: argparse.Namespace) -> bool:
    def matches(name: str, patterns: list[str] | None) -> bool:
        return patterns is None or any(fnmatchcase(name, pattern) for pattern in patterns)

    quick = job.case in SUITES[job.suite].quick and job.system not in SLOW_SYSTEMS and not job.seed
    return (
        matches(job.system, options.system)
        and matches(job.case, options.case)
        and not (matches(job.system, options.skip) or matches(job.suite, options.skip))
        and (options.seed is None or job.seed in options.seed)
        and (quick or not options.quick)
    )


def main() -> int:
    options = parse_arguments()
    suites = [suite for name, suite in SUITES.items() if {name, "all"} & {*options.names}]
    folder = options.results or ROOT / "build" / ("bench-quick" if options.quick else "bench")
    settings = dict(pair.partition("=")[::2] for pair in options.set)
    if not FOLDER.is_dir():
        print(
            f"{FOLDER} is absent, so only generated cases run. Set KEEPFIT_DATA.", file=sys.stderr
        )

    planned = dict.fromkeys(job for suite in suites for job in suite.jobs())
    jobs = [replace(job, settings=settings) for job in planned if is_chosen(job, options)]
    if options.resume:
        jobs = [job for job in jobs if not is_measured(job, folder)]
    # First seeds come first, so that a run that is cut short still covers every case.
    jobs.sort(key=lambda job: (job.seed, SUITES[job.suite].alone))
    failed = run(jobs, folder, max(options.jobs, 1))

    results = load_results(folder)
    print(f"\n{goals(results, suites or SUITES.values())}")
    if {"all", "page"} & {*options.names}:
        page = (folder if options.quick else ROOT / "docs") / "benchmarks.md"
        write_page(results, page)
        print(f"Wrote {page}")
    if failed:
        print(f"{len(failed)} of {len(jobs)} jobs failed.", file=sys.stderr)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
