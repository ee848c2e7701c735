"""The evolutions of Bullinaria 2009, and the genomes that are stored from them."""

import json
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keepfit

from . import digits

FOLDER = Path(__file__).parent
SEED = 1
POPULATION = 50
NO_FAST_WEIGHTS = {"dual_fast_scale": 0, "dual_fast_decay": 0}
PLOTTED = "evolved-dual"  # the paper's Figure 1


@dataclass(frozen=True)
class Plan:
    protocol: str
    fast_weights: bool
    epochs: int
    generations: int


PLANS = {
    "evolved": Plan("six", False, 400, 180),
    "evolved-dual": Plan("six", True, 400, 260),
    "varying": Plan("varying", False, 200, 262),
    "varying-dual": Plan("varying", True, 200, 546),
    "ceiling-200": Plan("200", False, 200, 111),
    "ceiling-1200": Plan("1200", False, 200, 129),
}


def record_of(name: str) -> dict[str, Any]:
    """The best tenth of an evolution, and what it cost."""
    return dict(json.loads((FOLDER / "evolutions" / f"{name}.json").read_text()))


def store(name: str, found: keepfit.Evolution, seconds: float) -> None:
    heading = f"# python -m bench.papers --evolve evolve/{name}  (seed {SEED})\n"
    (FOLDER / f"{name}.settings").write_text(heading + found.report["settings"])
    record: dict[str, Any] = {"cpu_seconds": round(seconds), "error": found.error}
    record["fittest"] = found.fittest
    if name == PLOTTED:
        rows = [row["genes"] | {"median": row["median"]} for row in found.report["history"]]
        record["history"] = {key: [float(f"{row[key]:.3g}") for row in rows] for key in rows[0]}
    lines = ",\n".join(f" {json.dumps(key)}: {json.dumps(value)}" for key, value in record.items())
    (FOLDER / "evolutions" / f"{name}.json").write_text(f"{{\n{lines}\n}}\n")


def evolve(name: str, threads: int) -> None:
    plan = PLANS[name]
    batches, share = digits.for_evolution(plan.protocol)
    X, y, batch = digits.as_one_table(batches)
    settings = {
        "dual_inputs": "raw",
        "dual_epochs": plan.epochs,
        "evolve_population": POPULATION,
        "evolve_validation_share": share,
        "evolve_batches": "shuffled",
    } | ({} if plan.fast_weights else NO_FAST_WEIGHTS)
    learner = keepfit.KeepfitClassifier(
        learner="dual", settings=settings, random_state=SEED, n_jobs=threads
    )
    started = time.process_time()
    found = keepfit.evolve(learner, X, y, batch_by=batch, generations=plan.generations)
    store(name, found, time.process_time() - started)
