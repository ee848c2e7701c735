"""Compares two builds, sets of constants or settings, paired over seeds. Ratios are b over a."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .builds import Side, copy_build, parse_side
from .measures import Figures
from .page import markdown
from .paired import Ratio, by_case, overall

SPEC = (
    "any of: a checkout's folder (default: this one), NAME=VALUE for a setting, "
    "const:NAME=VALUE for a constant"
)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench.compare", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="+", metavar="SUITE", help="see python -m bench --help")
    add("--a", nargs="+", default=[], metavar="SPEC", help=SPEC)
    add("--b", nargs="+", default=[], metavar="SPEC", help="likewise")
    add("--seeds", type=int, default=3, metavar="N", help="default: 3")
    add("--case", action="append", default=[], metavar="GLOB", help="only these cases")
    add("--system", default="keepfit", metavar="NAME", help="such as keepfit-fast")
    add("--jobs", type=int, default=1, metavar="N", help="jobs at once, each on one thread")
    add("--again", action="store_true", help="take nothing from the cache")
    options = parser.parse_args()
    if {"all", "page"} & {*options.suites}:
        parser.error("name each suite: all and page would rewrite docs/benchmarks.md")
    if options.seeds < 1:
        parser.error("--seeds must be at least 1")
    return options


def command(side: Side, options: argparse.Namespace, results: Path) -> list[str]:
    words = [sys.executable, "-m", "bench", *options.suites, "--no-goals", f"--results={results}"]
    words += [f"--system={options.system}", f"--seeds={options.seeds}", f"--jobs={options.jobs}"]
    words += [f"--case={case}" for case in options.case]
    words += [f"--set={setting}" for setting in side.settings]
    if "tables" not in options.suites:  # other suites need it only for their goals
        words.append("--skip=tables")
    return [*words, "--again" if options.again else "--resume"]


def load(folder: Path, system: str) -> list[Figures]:
    records = (json.loads(path.read_text()) for path in sorted(folder.glob("*.json")))
    return [record for record in records if record["system"] == system]


def rows(errors: dict[str, Ratio], times: dict[str, Ratio]) -> Iterator[list[str]]:
    for case in errors | times:
        yield [case, *(str(ratios.get(case, "-")) for ratios in (errors, times))]
    means = (str(overall([*ratios.values()])) if ratios else "-" for ratios in (errors, times))
    yield ["**geometric mean**", *means]


def report(suite: str, a: list[Figures], b: list[Figures]) -> str:
    errors = by_case(a, b, "loss") or by_case(a, b, "error")
    times = by_case(a, b, "cpu_seconds")
    if not errors and not times:
        return f"{suite}: no case has an error or a time on both sides.\n"
    return markdown([suite, "error, b / a", "time, b / a"], rows(errors, times))


def main() -> int:
    options = parse_arguments()
    a, b = parse_side(options.a), parse_side(options.b)
    with tempfile.TemporaryDirectory() as temporary:
        folders = Path(temporary, "a"), Path(temporary, "b")
        environments = copy_build(a, b, folders[0]), copy_build(b, a, folders[1])
        for side, folder, environment in zip((a, b), folders, environments, strict=True):
            print(f"Side {folder.name}", file=sys.stderr, flush=True)
            words = command(side, options, folder)
            # A mean without the jobs that failed would flatter their side.
            if subprocess.run(words, env=os.environ | environment, stdout=sys.stderr).returncode:
                return 1
        for suite in options.suites:
            print(report(suite, *(load(folder / suite, options.system) for folder in folders)))
    return 0


if __name__ == "__main__":
    sys.exit(main())
