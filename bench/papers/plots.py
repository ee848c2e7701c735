"""Figure 1 of Bullinaria 2009."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from .evolutions import PLOTTED, record_of

# Each panel's scale and genes.
PANELS = [
    ("linear", ["input_connectivity", "output_connectivity"]),
    ("log", ["input_rate", "hidden_bias_rate", "output_rate", "output_bias_rate"]),
    ("log", ["decay", "prime_offset"]),
    ("log", ["fast_decay", "fast_scale"]),
    ("linear", ["output_tolerance", "batch_tolerance"]),
]


def draw_genes(path: Path) -> None:
    history = record_of(PLOTTED)["history"]
    generations = range(1, len(history["median"]) + 1)
    figure = Figure(figsize=(9, 8), layout="constrained")
    *panels, last = figure.subplots(3, 2, sharex=True).flat
    for axes, (scale, genes) in zip(panels, PANELS, strict=True):
        axes.set_yscale(scale)
        for gene in genes:
            axes.plot(generations, history[f"dual_{gene}"], label=gene)
    right = [100 * (1 - error) for error in history["median"]]
    last.plot(generations, right, label="% right on held-back rows, median individual")
    last.set_ylim(90, 100)
    for axes in figure.axes:
        axes.legend(frameon=False, fontsize="small")
    figure.supxlabel("generation")
    path.parent.mkdir(exist_ok=True)
    with matplotlib.rc_context({"svg.hashsalt": "keepfit", "svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
