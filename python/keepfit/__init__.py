"""Learn from a table, then keep learning from each new batch without the old rows."""

from ._estimators import KeepfitClassifier, KeepfitRegressor
from ._files import load, merge, rollback, update_file
from ._header import function as _function
from ._replay import Backtest, backtest
from ._settings import describe_settings
from .evolution import Evolution, evolve
from .explanation import Explanation

__version__: str = _function("kf_version")().decode()

__all__ = [
    "Backtest",
    "Evolution",
    "Explanation",
    "KeepfitClassifier",
    "KeepfitRegressor",
    "backtest",
    "describe_settings",
    "evolve",
    "load",
    "merge",
    "rollback",
    "update_file",
]
