"""A job that learns each month's sales, after which the month's rows are no longer needed.

python monthly_update.py MODEL MONTH.csv   learn one month; exit status 3 if it is refused
python monthly_update.py                   show the job on synthetic months
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import keepfit


def learn_month(model_path: Path, month_path: Path) -> bool:
    """Returns whether all is well. Running it twice on one month does no harm."""
    X = pd.read_csv(month_path, parse_dates=["day"])
    y = X.pop("sales")
    if not model_path.exists():
        keepfit.KeepfitRegressor().fit(X, y).save(model_path)
        print(f"{month_path.name}: trained")
        return True
    report = keepfit.update_file(model_path, X, y)
    line = f"{month_path.name}: {report['action']}"
    if report["after"] is not None:
        line += (
            f", {report['metric']} {report['before']:.1f} before and {report['after']:.1f} after"
        )
    print(line)
    return bool(report["action"] != "refused")


def synthetic_month(month: int) -> pd.DataFrame:
    """Prices rise, and a third shop opens in March."""
    random, rows = np.random.default_rng(month), 1000
    day = pd.Timestamp(2025, month, 1) + pd.to_timedelta(random.integers(28, size=rows), "D")
    shop = random.choice(["harbour", "station", "airport"][: 2 if month < 3 else 3], rows)
    price = random.uniform(4, 9, rows).round(2) + month / 2
    demand = 400 / price + 20 * (day.dayofweek >= 5) + 30 * (shop == "airport")
    return pd.DataFrame({"day": day, "shop": shop, "price": price, "sales": random.poisson(demand)})


def show(folder: Path) -> None:
    months = {f"2025-{month:02}": synthetic_month(month) for month in range(1, 5)}
    months["2025-04-again"] = months["2025-04"]
    mixed_up = synthetic_month(5)
    months["2025-05-mixed-up"] = mixed_up.assign(sales=mixed_up["sales"].to_numpy()[::-1])
    for name, frame in months.items():
        frame.to_csv(path := folder / f"{name}.csv", index=False)
        learn_month(folder / "sales.kf", path)
        path.unlink()


if __name__ == "__main__":
    match sys.argv[1:]:
        case [model, month]:
            sys.exit(0 if learn_month(Path(model), Path(month)) else 3)
        case []:
            with tempfile.TemporaryDirectory() as temporary:
                show(Path(temporary))
        case _:
            sys.exit(__doc__)
