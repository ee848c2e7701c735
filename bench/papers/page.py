"""Fills page.md from whatever has been measured."""

from collections.abc import Iterator
from pathlib import Path
from string import Template

import numpy as np

from ..page import markdown, paragraph
from . import evolutions, mohr, plots
from .experiment import NOT_RUN, Results
from .published import SINGLE, STAGES, VARYING, YEARS

SYSTEMS = {
    "backprop": "traditional network",
    "learnpp": "Learn++",
    "learnpp-mt": "Learn++.MT",
    "evolved": "evolved",
    "evolved-dual": "evolved, dual weights",
    "mann": "MANN",
    "xgboost": "XGBoost",
    "network": "plain network",
    "ANT": "ANT, as published",
    "keepfit": "default keepfit",
}


def test_row(results: Results, name: str, stages: int) -> list[str]:
    return [results.cell(name, "test", stage) for stage in range(stages)]


def stages_header(stages: int) -> list[str]:
    return ["", *(f"after {stage + 1}" for stage in range(stages))]


def stage_table(results: Results, system: str) -> str:
    name, (*batches, test) = f"six/{system}", STAGES[system]
    rows = []
    for batch, figures in enumerate(batches):
        ours = [results.mean(name, "matrix", batch, stage) for stage in range(batch, 6)]
        cells = [
            f"{a:.1f} / {b:.1f}".replace("nan", "-") for a, b in zip(ours, figures, strict=True)
        ]
        rows.append([f"batch {batch + 1}, ours / paper", *[""] * batch, *cells])
    rows.append([f"test, ours, {results.count(name)} runs", *test_row(results, name, 6)])
    rows.append(["test, paper", *map(str, test)])
    return markdown(stages_header(6), rows)


def default_table(results: Results) -> str:
    title = f"test, {results.count('six/keepfit')} runs"
    return markdown(stages_header(6), [[title, *test_row(results, "six/keepfit", 6)]])


def varying_table(results: Results) -> str:
    rows = []
    for system in ("backprop", "learnpp", "learnpp-mt", "evolved", "evolved-dual", "keepfit"):
        name = f"varying/{system}"
        rows.append([f"{SYSTEMS[system]}, {results.count(name)} runs", *test_row(results, name, 4)])
        if system in VARYING:
            rows.append(["the paper's", *map(str, VARYING[system])])
    return markdown(stages_header(4), rows)


def single_table(results: Results, *tasks: str, decimals: int, index: tuple[int, ...] = ()) -> str:
    rows = []
    for task in tasks:
        for system in [*SINGLE[task], "keepfit"]:
            name, paper = f"{task}/{system}", str(SINGLE[task].get(system, ""))
            ours = [results.cell(name, "test", *index, decimals=decimals), results.count(name)]
            rows.append([task, SYSTEMS[system], paper, *(["", ""] if system == "ANT" else ours)])
    return markdown(["", "", "paper", "ours", "runs"], rows)


def years_table(results: Results) -> str:
    rows = []
    default = (SYSTEMS["keepfit"], "keepfit", "updated", 0, 0)
    for title, system, stage, *paper in [*YEARS, default]:
        name = f"years/{system}"
        ours = [
            results.cell(name, key, year, decimals=1)
            for key, year in (("frozen", 0), (stage, 1), (stage, 0))
        ]
        first, second = (str(figure or "") for figure in paper)
        rows.append([title, first, ours[0], second, ours[1], ours[2], results.count(name)])
    rows.append(["Learn++.MT", "60", "", "87", "not reproducible", "", ""])
    header = ["", "2011, paper", "2011, ours", "2012, paper", "2012, ours", "2011 at the end"]
    return markdown([*header, "runs"], rows)


def grid_table(results: Results, system: str, unit: str, sizes: tuple[int, ...]) -> str:
    rows = [
        [f"rate {rate}"]
        + [results.cell(f"grid/{system}-{rate}-{size}", "test", decimals=1) for size in sizes]
        for rate in mohr.RATES
    ]
    return markdown([SYSTEMS[system], *(f"{size} {unit}" for size in sizes)], rows)


def stopping_table(results: Results) -> str:
    names = [("with", "bike/mann")]
    names += [("without", f"stopping/mann-{networks}") for networks in mohr.STOPPING_NETWORKS]
    keys = ("networks", "train", "test")
    rows = [
        [title, *(results.cell(name, key, decimals=1) for key in keys), results.count(name)]
        for title, name in names
    ]
    return markdown(["stopping rules", "networks", "training RMSE", "test RMSE", "runs"], rows)


def evolutions_table() -> str:
    rows = []
    for name, plan in evolutions.PLANS.items():
        record = evolutions.record_of(name)
        figures = [plan.epochs, plan.generations, f"{record['cpu_seconds'] / 60:.1f}"]
        rows.append([f"`{name}`", *map(str, figures), f"{100 * (1 - record['error']):.1f}"])
    return markdown(["", "most epochs", "generations", "CPU minutes", "% right, held back"], rows)


def speed_table(results: Results) -> str:
    figures = [
        results.cell("speed/dual", key, decimals=0) for key in ("keepfit", "scikit-learn", "ratio")
    ]
    header = ["keepfit, rows a second", "scikit-learn, rows a second", "ratio", "runs"]
    return markdown(header, [[*figures, results.count("speed/dual")]])


def headlines(results: Results) -> Iterator[tuple[str, float, float, bool]]:
    """A title, the paper's figure, ours, and whether higher is better."""
    for system, table in STAGES.items():
        ours = results.mean(f"six/{system}", "test", -1)
        yield f"digits, {SYSTEMS[system]}", table[-1][-1], ours, True
    for system, row in VARYING.items():
        ours = results.mean(f"varying/{system}", "test", -1)
        yield f"varying classes, {SYSTEMS[system]}", row[-1], ours, True
    for task in ("200", "1200"):
        ours = results.mean(f"{task}/evolved", "test", 0)
        yield f"digits, {task} rows at once", SINGLE[task]["evolved"], ours, True
    for title, system, stage, _, paper in YEARS[:3]:
        yield f"bike 2012, {title}", paper, results.mean(f"years/{system}", stage, 1), False
    for task in ("bike", "ct-slices", "song-year", "heart", "rain", "higgs"):
        figure = SINGLE[task]["mann"]
        yield f"{task}, MANN", figure, results.mean(f"{task}/mann", "test"), figure < 1


def verdict(paper: float, ours: float, higher_is_better: bool) -> str:
    """Accuracies agree within a point, and RMSEs within 5%."""
    if np.isnan(ours):
        return NOT_RUN
    margin = (0.01 if paper < 1 else 1) if higher_is_better else 0.05 * paper
    if abs(ours - paper) <= margin:
        return "reproduced"
    return "differs: better" if (ours > paper) == higher_is_better else "**not reproduced**"


def summary_table(results: Results) -> str:
    rows = [
        [
            title,
            f"{paper:g}",
            f"{ours:.{3 if paper < 1 else 2}f}".replace("nan", ""),
            verdict(paper, ours, higher),
        ]
        for title, paper, ours, higher in headlines(results)
    ]
    return markdown(["", "paper", "ours", ""], rows)


def cost(results: Results) -> str:
    records = results.records()
    machines = "; ".join(sorted({record["hardware"] for record in records})) or "no machine yet"
    minutes = sum(record["cpu_seconds"] for record in records) / 60
    return paragraph(f"The runs on this page took {minutes:.0f} CPU minutes, on {machines}.")


def write_page(results: Results, path: Path) -> None:
    parts = {system.replace("-", "_"): stage_table(results, system) for system in STAGES} | {
        "cost": cost(results),
        "summary": summary_table(results),
        "standardised": f"{results.cell('six/standardised', 'test', -1)}, "
        f"over {results.count('six/standardised')} runs",
        "default": default_table(results),
        "varying": varying_table(results),
        "ceilings": single_table(results, "200", "1200", decimals=2, index=(0,)),
        "evolutions": evolutions_table(),
        "speed": speed_table(results),
        "bike": single_table(results, "bike", decimals=1),
        "large": single_table(results, "ct-slices", "song-year", decimals=2),
        "classes": single_table(results, "heart", "rain", "higgs", decimals=3),
        "years": years_table(results),
        "mann_grid": grid_table(results, "mann", "networks", mohr.GRID_NETWORKS),
        "xgboost_grid": grid_table(results, "xgboost", "trees", mohr.GRID_TREES),
        "stopping": stopping_table(results),
    }
    template = Template((Path(__file__).parent / "page.md").read_text())
    path.write_text(template.substitute({key: text.strip() for key, text in parts.items()}))
    plots.draw_genes(path.parent / "images/papers-genes.svg")
