"""Measures keepfit beside its peers, and prints each goal beside its figure."""

import argparse
import sys
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from .data import FOLDER, ROOT
from .page import goals, tables, write_page
from .runner import load_results, restore, run
from .suite import Job, Results, Suite
from .suites import SUITES

SLOW_SYSTEMS = ("keepfit-best", "river-forest")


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
    add("--seeds", type=int, metavar="N", help="how many seeds keepfit runs; default: the suite's")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="a setting for keepfit")
    add("--quick", action="store_true", help="a few small cases, one seed, no slow system")
    reuse = parser.add_mutually_exclusive_group().add_argument
    reuse("--resume", action="store_true", help="take keepfit's figures from the cache too")
    reuse("--again", action="store_true", help="take nothing from the cache, not even the peers'")
    add("--tables", action="store_true", help="print each suite's tables")
    add("--no-goals", action="store_true", help="do not print the goals")
    add("--jobs", type=int, default=1, metavar="N", help="jobs at once, each on one thread")
    add("--results", type=Path, metavar="DIR", help="default: build/bench or build/bench-quick")
    return parser.parse_args()


def matches(name: str, patterns: list[str] | None) -> bool:
    return patterns is None or any(fnmatchcase(name, pattern) for pattern in patterns)


def is_chosen(job: Job, options: argparse.Namespace) -> bool:
    quick = job.case in SUITES[job.suite].quick and job.system not in SLOW_SYSTEMS and not job.seed
    return (
        matches(job.system, options.system)
        and not (matches(job.system, options.skip) or matches(job.suite, options.skip))
        and (options.seed is None or job.seed in options.seed)
        and (quick or not options.quick)
    )


def planned_jobs(suites: list[Suite], options: argparse.Namespace) -> list[Job]:
    planned: list[Job] = []
    for suite in suites:
        own = [job for job in suite.jobs(options.seeds) if matches(job.case, options.case)]
        needed = suite.needed_by(job.case for job in own)
        planned += own + [job for job in needed if not options.seeds or job.seed < options.seeds]
    settings = dict(pair.partition("=")[::2] for pair in options.set)
    return [replace(job, settings=settings) for job in dict.fromkeys(planned)]


def is_reusable(job: Job, options: argparse.Namespace) -> bool:
    return bool(options.resume or (job.is_peer and not options.again))


def restore_other_peers(planned: list[Job], options: argparse.Namespace, folder: Path) -> None:
    """So that a run of keepfit alone has ratios too."""
    for job in planned:
        if job.is_peer and not options.again and not is_chosen(job, options):
            restore(job, folder)


def warn_of_mixed_builds(results: Results, suites: list[Suite], folder: Path) -> None:
    records = (record for suite in suites for record in results.select(suite=suite.name))
    versions = {record["version"] for record in records if record["system"].startswith("keepfit")}
    if len(versions) > 1:
        listed = "; ".join(sorted(versions))
        print(f"The figures in {folder} mix {listed}. Pass --results DIR.", file=sys.stderr)


def main() -> int:
    options = parse_arguments()
    suites = [suite for name, suite in SUITES.items() if {name, "all"} & {*options.names}]
    folder = options.results or ROOT / "build" / ("bench-quick" if options.quick else "bench")
    if not FOLDER.is_dir():
        print(
            f"{FOLDER} is absent, so only generated cases run. Set KEEPFIT_DATA.", file=sys.stderr
        )

    planned = planned_jobs(suites, options)
    restore_other_peers(planned, options, folder)
    chosen = [job for job in planned if is_chosen(job, options)]
    jobs = [job for job in chosen if not (is_reusable(job, options) and restore(job, folder))]
    print(f"{len(jobs)} jobs to run, and {len(chosen) - len(jobs)} from the cache.", flush=True)
    # First seeds come first, so that a run that is cut short still covers every case.
    jobs.sort(key=lambda job: (job.seed, SUITES[job.suite].alone))
    failed = run(jobs, folder, max(options.jobs, 1))

    results = load_results(folder, options.seeds)
    warn_of_mixed_builds(results, suites, folder)
    for suite in suites if options.tables else []:
        print(f"\n## {suite.title}\n", *tables(results, suite), sep="\n")
    if not options.no_goals:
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
