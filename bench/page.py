"""Renders the page from whatever has been measured."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .measures import Figures
from .suite import Goal, Results, Suite, geometric_mean, wins

INTRODUCTION = """\
# Benchmarks

Each ratio in this table is keepfit's figure over the peer's, so lower is better. Error is RMSE or
log loss, time is that of learning, and both are geometric means over the cases. On the streams,
LightGBM is retrained on all rows after each batch or step, with early stopping or at its defaults.
lightgbm-history also has history columns. keepfit-frozen is never updated, and river-forest is an
online random forest.
"""

METHOD = """\
## Method

`make bench` measures everything here and writes this page. `python -m bench SUITE --tables` runs
one suite and prints more: see [Measuring](measuring.md). Systems run at their defaults, on one
thread, each job in its own process, with a job for each core. A figure is the mean over seeds.
Times are CPU seconds, and their ratios move with the processor and its load. Other vector
instructions round differently, which changes keepfit's errors as another seed would. That can turn
a close case from a win into a loss.
"""

# A title, the suite, keepfit's system and the peer.
HEADLINES = [
    ("real streams, by batch", "drift", "keepfit", "lightgbm-stopped"),
    ("those with series", "drift", "keepfit", "lightgbm-history"),
    ("real streams, by batch", "drift", "keepfit", "lightgbm"),
    ("the same", "drift", "keepfit", "keepfit-frozen"),
    ("real streams, by step", "drift-steps", "keepfit", "lightgbm"),
    ("the same", "drift-steps", "keepfit", "river-forest"),
    ("whole tables", "tables", "keepfit", "catboost"),
    ("with `effort=fast`", "tables", "keepfit-fast", "catboost"),
    ("with `effort=best`", "tables", "keepfit-best", "catboost"),
    ("rare events, many categories", "business", "keepfit", "catboost"),
]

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

The panels: aus_retail: the Australian Bureau of Statistics. car_parts and hospital: Hyndman,
Koehler, Ord and Snyder. m3_monthly: Makridakis and Hibon. m4_hourly: Makridakis, Spiliotis and
Assimakopoulos. nn5_daily: Crone's NN5 competition. orange_juice: Montgomery, and the Kilts Center's
Dominick's data. tourism_quarterly: Athanasopoulos, Hyndman, Song and Wu.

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
    """For the terminal. The page gives results alone."""
    rows = ([suite.name, *judge(goal)] for suite in suites for goal in suite.goals(results))
    return markdown(["suite", "goal", "limit", "measured", "verdict"], rows)


def headlines(results: Results) -> str:
    rows = []
    for title, suite, system, peer in HEADLINES:
        losses = results.ratios(suite, peer, "loss", system).dropna()
        time = geometric_mean(results.ratios(suite, peer, "cpu_seconds", system))
        figures = geometric_mean(losses), losses.max(), time
        rows.append([title, peer, f"{wins(losses):.0f} of {len(losses)}", *map(number, figures)])
    return markdown(["task", "peer", "lower on", "error", "worst error", "time"], rows)


def seeds(suite: Suite) -> str:
    most = max(suite.systems.values())
    if most == 1:
        return "One seed."
    once = [system for system, count in suite.systems.items() if count == 1]
    return f"{most} seeds, but one for {', '.join(once)}." if once else f"{most} seeds."


def coverage(results: Results, suite: Suite) -> str:
    """Says how many seeds stand behind the figures, and what is incomplete."""
    lacking = [
        system
        for system, count in suite.systems.items()
        if len(results.select(suite=suite.name, system=system))
        < len(suite.cases_of(system)) * count
    ]
    return seeds(suite) + (f" **Incomplete: {', '.join(lacking)}.**" if lacking else "")


def paragraph(text: str) -> str:
    return textwrap.fill(" ".join(text.split()), 100, break_on_hyphens=False) + "\n"


def tables(results: Results, suite: Suite, most: int | None = None) -> Iterator[str]:
    for caption, grid in islice(suite.tables(results).items(), most):
        if len(shown := grid.dropna(how="all")):
            rows = ([str(name), *map(number, row)] for name, row in shown.iterrows())
            yield f"{caption}:\n"
            yield markdown(["", *shown.columns], rows)


def section(results: Results, suite: Suite, folder: Path) -> Iterator[str]:
    yield f"## {suite.title}\n"
    yield paragraph(f"`{suite.name}`. {suite.method} {coverage(results, suite)}")
    if not results.select(suite=suite.name):
        return
    if suite.plot:
        picture = Path("images", f"bench-{suite.name}.svg")
        (folder / picture).parent.mkdir(parents=True, exist_ok=True)
        suite.plot(results, figure := Figure(figsize=(9, 4), layout="constrained"))
        with matplotlib.rc_context({"svg.hashsalt": "keepfit", "svg.fonttype": "none"}):
            figure.savefig(folder / picture, metadata={"Date": None, "Creator": None})
        yield f"![{suite.title}]({picture})\n"
    yield from tables(results, suite, suite.tables_shown)
    if figures := [judge(goal) for goal in suite.goals(results) if goal.shown]:
        yield "".join(f"- {text}: {figure}\n" for text, _, figure, _ in figures)


def setup_of(records: list[Figures]) -> str:
    def listed(key: str) -> str:
        return "; ".join(sorted({record[key] for record in records})) or "none"

    return f"Hardware: {listed('hardware')}. Software: {listed('version')}."


def write_page(results: Results, path: Path) -> None:
    parts = [
        INTRODUCTION,
        headlines(results),
        METHOD,
        paragraph(setup_of(results.records)),
    ]
    for suite in results.suites.values():
        parts.extend(section(results, suite, path.parent))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([*parts, CREDITS]))
