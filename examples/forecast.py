"""Draws the README's forecast into forecast.svg, from the tables of make_samples.py."""

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from keepfit import KeepfitRegressor, plots

STORE = "store 07"

history, january, february = (
    pd.read_csv(f"{name}.csv", parse_dates=["day"]) for name in ("history", "january", "february")
)
model = KeepfitRegressor().fit(history.drop(columns="sales"), history["sales"])
model.update(january)
ahead = model.forecast(future=february.drop(columns="sales"), interval=0.9, past=42)

figure = Figure(figsize=(9, 3), layout="constrained")
axes = plots.forecast(ahead, figure.subplots(), series=STORE)
sold = february[february["store"] == STORE]
axes.plot(sold["day"], sold["sales"], ".", color="black", label="what was then sold")
axes.legend(loc="upper left", ncols=4, frameon=False)
axes.margins(y=0.2)
with matplotlib.rc_context({"svg.hashsalt": "keepfit", "svg.fonttype": "none"}):
    figure.savefig("forecast.svg", metadata={"Date": None, "Creator": None})
