"""Renders the page from whatever has been measured."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .suite import Goal, Results, Suite

INTRODUCTION = """\
# Benchmarks

`make bench` measures everything here and writes this page. `make bench QUICK=1` runs a few small
cases and writes its page to `build/bench-quick/`. [Measuring](measuring.md) tells how to run one
suite, system, case or seed. The public tables are read from `$KEEPFIT_DATA`.

Every system runs at its defaults and on one thread, unless its section says otherwise. Each job has
a process of its own. Times are CPU seconds unless called wall time. A figure is the mean over
seeds, and a ratio over several cases is their geometric mean. A peer that has no randomness at its
defaults runs once, as do CatBoost and River, which are slow. A dash means not run.
"""

CREDITS = """\
## Data

Most tables are from the UCI repository. adult: Becker and Kohavi. bike: Fanaee-T and Gama.
california_housing: Pace and Barry, as altered by Géron. concrete: Yeh. diamonds: Wickham. digits:
Alpaydin and Kaynak. electricity: Harries. elevators: Camacho. gas (8 of its 10 batches): Vergara et
al. higgs (18,478 of its rows): Baldi, Sadowski and Whiteson. kin8nm: DELVE. letter: Slate. magic:
Bock and Savicky. phoneme: the ELENA project. rain: the Australian Bureau of Meteorology. satellite:
Srinivasan. telco_churn: IBM. wine_quality: Cortez et al.

The drifting streams: avocado_prices: the Hass Avocado Board, compiled by Kiggins. bank_marketing:
Moro, Cortez and Rita. beijing_air: Liang et al. claims_fraud: Angoss KnowledgeSeeker and Oracle.
fashion_clicks: ZOZO, and Saito et al. flight_delays: the US Bureau of Transportation Statistics,
and Wickham. football_results: Jurisoo. hotel_cancellations: Antonio, de Almeida and Nunes.
metro_traffic: Hogue, and the Minnesota DoT. singapore_flats: Singapore's Housing & Development
Board. texas_sales: the Texas A&M Real Estate Center, and Wickham. turbine_nox: Kaya, Tufekci and
Uzun.

Generated tables are synthetic: Friedman's first function of five uniform columns, plus normal noise
of deviation 1. Their other columns are noise.
"""


def number(value: float) -> str:
    if np.isnan(value):
        return "-"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def judge(goal: Goal) -> list[str]:
    """The goal, its limits, its figure and the verdict."""
    limits = {"at least": goal.at_least, "at most": goal.at_most}
    wanted = ", ".join(f"{word} {limit:g}" for word, limit in limits.items() if np.isfinite(limit))
    values = pd.Series(goal.values, dtype=float)
    if not values.count():
        return [goal.text, wanted, "-", "not run"]
    figure = goal.over_cases(values.dropna())
    verdict = "met" if goal.at_least <= figure <= goal.at_most else "**missed**"
    if values.hasnans:
        verdict = f"only {values.count()} of {len(values)} cases run"
    return [goal.text, wanted, number(figure), verdict]


def goals(results: Results, suites: Iterable[Suite]) -> str:
    rows = [[suite.name, *judge(goal)] for suite in suites for goal in suite.goals(results)]
    return markdown(["suite", "goal", "limit", "measured", "verdict"], rows)


def coverage(results: Results, suite: Suite) -> str:
    """Says how many seeds stand behind each system's figures."""
    phrases: dict[str, list[str]] = {}
    for system, seeds in suite.systems.items():
        done, planned = (
            len(results.select(suite=suite.name, system=system)),
            len(suite.cases_of(system)) * seeds,
        )
        phrase = "Not run" if not done else f"Only {done} of {planned} jobs run"
        if done == planned:
            phrase = "One seed" if seeds == 1 else f"{seeds} seeds"
        phrases.setdefault(phrase, []).append(system)
    return " ".join(f"{phrase}: {', '.join(systems)}." for phrase, systems in phrases.items())


def paragraph(text: str) -> str:
    return textwrap.fill(" ".join(text.split()), 100, break_on_hyphens=False) + "\n"


def tables(results: Results, suite: Suite) -> Iterator[str]:
    for caption, grid in suite.tables(results).items():
        if len(shown := grid.dropna(how="all")):
            rows = ([str(name), *map(number, row)] for name, row in shown.iterrows())
            yield f"{caption}:\n"
            yield markdown(["", *shown.columns], rows)


def section(results: Results, suite: Suite, folder: Path) -> Iterator[str]:
    yield f"## {suite.title}\n"
    yield paragraph(f"`python -m bench {suite.name}`. {suite.method}")
    if not results.select(suite=suite.name):
        yield "Not run.\n"
        return
    yield paragraph(coverage(results, suite))
    if suite.plot:
        picture = Path("images", f"bench-{suite.name}.svg")
        (folder / picture).parent.mkdir(parents=True, exist_ok=True)
        suite.plot(results, figure := Figure(figsize=(9, 4), layout="constrained"))
        with matplotlib.rc_context({"svg.hashsalt": "keepfit", "svg.fonttype": "none"}):
            figure.savefig(folder / picture, metadata={"Date": None, "Creator": None})
        yield f"![{suite.title}]({picture})\n"
    yield from tables(results, suite)


def write_page(results: Results, path: Path) -> None:
    def listed(key: str) -> str:
        return "; ".join(sorted({record[key] for record in results.records})) or "none"

    parts = [
        INTRODUCTION,
        paragraph(f"Hardware: {listed('hardware')}. Software: {listed('version')}."),
        "## Goals\n",
        goals(results, results.suites.values()),
    ]
    for suite in results.suites.values():
        parts.extend(section(results, suite, path.parent))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([*parts, CREDITS]))
