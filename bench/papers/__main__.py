"""Reruns the experiments of both papers, and writes docs/papers.md from all that is measured."""

import argparse
import logging
import sys
import traceback
from fnmatch import fnmatchcase
from pathlib import Path

from threadpoolctl import threadpool_limits

from ..data import FOLDER, ROOT
from . import bullinaria, evolutions, large, mohr
from .experiment import Experiment, Results
from .page import write_page


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench.papers", description=__doc__)
    add = parser.add_argument
    add(
        "patterns",
        nargs="*",
        default=["*"],
        metavar="TASK/SYSTEM",
        help="only these experiments, such as 'six/*' or '*/keepfit'; 'page' runs none",
    )
    add("--list", action="store_true", help="name the experiments, and run none")
    add("--resume", action="store_true", help="skip those that have been measured")
    add("--evolve", action="store_true", help="first evolve the stored genomes again")
    add("--threads", type=int, default=-1, metavar="N", help="for evolving; the rest uses one")
    for task in large.READERS:
        add(f"--{task}", dest=task, type=Path, metavar="FILE", help="the whole set, for Table 1")
    add("--results", type=Path, default=ROOT / "build/papers", metavar="DIR")
    return parser.parse_intermixed_args()


def all_experiments(options: argparse.Namespace) -> list[Experiment]:
    experiments = [*bullinaria.EXPERIMENTS, *mohr.experiments()]
    for task in large.READERS:
        if path := getattr(options, task):
            experiments.extend(mohr.experiments_on(task, path))
    return experiments


def succeeds(experiment: Experiment, results: Results) -> bool:
    """One failure does not cost the other experiments' results."""
    try:
        with threadpool_limits(1):
            print(f"{experiment.name}: {results.measure(experiment):.0f} s", flush=True)
    except Exception:
        traceback.print_exc()
        return False
    return True


def main() -> None:
    options = parse_arguments()

    def is_chosen(name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in options.patterns)

    results = Results(options.results)
    chosen = [each for each in all_experiments(options) if is_chosen(each.name)]
    to_evolve = [
        name for name in evolutions.PLANS if options.evolve and is_chosen(f"evolve/{name}")
    ]
    if options.list:
        print(*(f"evolve/{name}" for name in to_evolve), *(each.name for each in chosen), sep="\n")
        return
    if not chosen and not to_evolve and options.patterns != ["page"]:
        sys.exit("No experiment has such a name; --list shows them.")
    if not FOLDER.is_dir() and (chosen or to_evolve):
        sys.exit(f"{FOLDER} is absent; KEEPFIT_DATA names the folder of public data sets.")
    logging.getLogger("keepfit").setLevel(logging.ERROR)
    for name in to_evolve:
        print(f"evolving {name}", flush=True)
        evolutions.evolve(name, options.threads)
    due = [each for each in chosen if not (options.resume and results.runs(each.name))]
    failed = [each.name for each in due if not succeeds(each, results)]
    write_page(results, ROOT / "docs/papers.md")
    if failed:
        sys.exit(f"These failed: {', '.join(failed)}.")


main()
