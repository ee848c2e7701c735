"""Draws docs/images/backtest.svg from the JSON report of a backtest of the bike stream.

Usage: keepfit backtest "$KEEPFIT_DATA/streams/bike.csv.gz" --target cnt --batch-by batch --json |
           python scripts/draw_backtest.py > docs/images/backtest.svg
"""

import json
import sys

from matplotlib import pyplot

from keepfit import plots

# The background is clear, and these colours read on both white and near-black.
GREY, BLUE, ORANGE = "#7a828c", "#2f81f7", "#d9701e"
STYLE = {
    **dict.fromkeys(["text.color", "axes.edgecolor", "axes.labelcolor"], GREY),
    **dict.fromkeys(["xtick.color", "ytick.color"], GREY),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right"], False),
    "axes.prop_cycle": f"cycler(color={[BLUE, ORANGE, GREY]})",
    "figure.figsize": (8, 3.2),
    "font.size": 11,
    "legend.labelcolor": "linecolor",
    "lines.linewidth": 2,
    "svg.fonttype": "path",
    "svg.hashsalt": "keepfit",
}

if __name__ == "__main__":
    pyplot.style.use(STYLE)
    axes = plots.backtest(json.load(sys.stdin))
    axes.set(xlabel="month", ylabel="RMSE, in rentals an hour")
    axes.set_title("Bike rentals: the error on each month before it is learned", loc="left")
    pyplot.savefig(
        sys.stdout, format="svg", transparent=True, metadata={"Date": None, "Creator": None}
    )
