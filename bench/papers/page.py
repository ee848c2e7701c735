"""Fills page.md from whatever has been measured."""

from pathlib import Path
from string import Template

import pandas as pd

from ..page import markdown, paragraph, setup_of
from ..suite import geometric_mean
from ..suites.drift import NAMES
from . import evolutions, mohr, plots
from .experiment import Results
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
    "keepfit": "default keepfit",
}
UPDATES = {
    "alone": "a new model of 2012 alone",
    "retrain": "retraining",
    "add": "adding networks",
    "all": "both, as the paper decides",
    "brief": "one epoch of retraining, at a thousandth of the rate",
    "brief-add": "that, and then adding networks",
}


def run_title(results: Results, name: str) -> str:
    return f"{SYSTEMS[name.partition('/')[2]]}, {results.count(name)} runs"


def test_row(results: Results, name: str, stages: int) -> list[str]:
    """Only the last stage has its standard error."""
    means = [f"{results.mean(name, 'test', stage):.2f}" for stage in range(stages - 1)]
    return [*means, results.cell(name, "test", stages - 1)]


def stages_header(stages: int) -> list[str]:
    return ["after batch", *(str(stage + 1) for stage in range(stages))]


def stage_table(results: Results) -> str:
    rows = []
    for system in (*STAGES, "keepfit"):
        name = f"six/{system}"
        first = f"{results.mean(name, 'matrix', 0, 5):.1f}"
        rows.append([run_title(results, name), *test_row(results, name, 6), first])
        if system in STAGES:
            rows.append(["the paper's", *map(str, STAGES[system][-1]), str(STAGES[system][0][-1])])
    return markdown([*stages_header(6), "batch 1 at the end"], rows)


def varying_table(results: Results) -> str:
    rows = []
    for system in ("backprop", "learnpp", "learnpp-mt", "evolved", "evolved-dual", "keepfit"):
        name = f"varying/{system}"
        rows.append([run_title(results, name), *test_row(results, name, 4)])
        if system in VARYING:
            rows.append(["the paper's", *map(str, VARYING[system])])
    return markdown(stages_header(4), rows)


def single_table(results: Results, *tasks: str, decimals: int, key: str = "test") -> str:
    """Ours, and then the paper's."""

    def cell(task: str, system: str) -> str:
        ours = results.mean(f"{task}/{system}", key)
        paper = SINGLE[task].get(system) if key == "test" else None
        return f"{ours:.{decimals}f}".replace("nan", "-") + (f" / {paper}" if paper else "")

    systems = [*(system for system in SINGLE[tasks[0]] if system != "ANT"), "keepfit"]
    rows = [[task, *(cell(task, system) for system in systems)] for task in tasks]
    return markdown(["", *(SYSTEMS[system] for system in systems)], rows)


def years_table(results: Results) -> str:
    rows = []
    default = (SYSTEMS["keepfit"], "keepfit", "updated", 0, 0)
    for title, system, stage, *paper in [*YEARS, default]:
        ours = [
            f"{results.mean(f'years/{system}', key, year):.1f}" + (f" / {figure}" if figure else "")
            for key, year, figure in (("frozen", 0, paper[0]), (stage, 1, paper[1]), (stage, 0, 0))
        ]
        rows.append([title, *ours])
    return markdown(["", "2011", "2012", "2011 at the end"], rows)


def updates_table(results: Results) -> str:
    rows = [
        [title, *(results.cell(f"2012/{name}", key, decimals=1) for key in ("test", "networks"))]
        for name, title in UPDATES.items()
    ]
    return markdown(["2012 is learned by", "RMSE", "networks"], rows)


def streams_table(results: Results) -> str:
    steps = ("frozen", "retrain", "all")
    losses = pd.DataFrame(
        [[results.mean(f"streams/{name}-{step}", "loss") for step in steps] for name in NAMES],
        NAMES,
    )
    ratios = losses[[1, 2]].div(losses[0], axis=0)
    ratios.loc["**geometric mean**"] = ratios.apply(geometric_mean)
    rows = [[str(name), *(f"{ratio:.3f}" for ratio in row)] for name, row in ratios.iterrows()]
    return markdown(["", "keep or retrain", "all three steps"], rows)


def shipped_table(results: Results) -> str:
    rows = [
        [title, str(paper), *(results.cell(name + end, "test", -1) for end in ("-fittest", ""))]
        for title, name, paper in [
            ("`--preset evolved`", "six/evolved", STAGES["evolved"][-1][-1]),
            ("`--preset evolved-dual`", "six/evolved-dual", STAGES["evolved-dual"][-1][-1]),
            ("`varying.settings`", "varying/evolved", VARYING["evolved"][-1]),
            ("`varying-dual.settings`", "varying/evolved-dual", VARYING["evolved-dual"][-1]),
        ]
    ]
    return markdown(["", "paper", "this genome", "the best tenth"], rows)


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
        minutes = f"{record['cpu_seconds'] / 60:.0f}"
        rows.append([f"`{name}`", str(plan.epochs), str(plan.generations), minutes])
    return markdown(["", "most epochs", "generations", "CPU minutes"], rows)


def measured_large(results: Results) -> list[str]:
    return [task for task in ("ct-slices", "song-year") if results.runs(f"{task}/mann")]


def cost(results: Results) -> str:
    records = results.records()
    minutes = sum(record["cpu_seconds"] for record in records) / 60
    return paragraph(f"{setup_of(records)} CPU minutes: {minutes:.0f}.")


def write_page(results: Results, path: Path) -> None:
    parts = {
        "cost": cost(results),
        "shipped": shipped_table(results),
        "stages": stage_table(results),
        "standardised": f"{results.mean('six/standardised', 'test', -1):.1f}",
        "varying": varying_table(results),
        "ceilings": single_table(results, "200", "1200", decimals=2),
        "evolutions": evolutions_table(),
        "speed": f"{results.mean('speed/dual', 'ratio'):.0f}",
        "bike": single_table(results, "bike", *measured_large(results), decimals=1),
        "classes": single_table(results, "heart", "rain", "higgs", decimals=3),
        "auc": single_table(results, "heart", "rain", "higgs", decimals=3, key="auc"),
        "years": years_table(results),
        "updates": updates_table(results),
        "streams": streams_table(results),
        "mann_grid": grid_table(results, "mann", "networks", mohr.GRID_NETWORKS),
        "xgboost_grid": grid_table(results, "xgboost", "trees", mohr.GRID_TREES),
        "stopping": stopping_table(results),
    }
    template = Template((Path(__file__).parent / "page.md").read_text())
    path.write_text(template.substitute({key: text.strip() for key, text in parts.items()}))
    plots.draw_genes(path.parent / "images/papers-genes.svg")
