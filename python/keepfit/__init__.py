"""Learn from a table, then keep learning from each new batch without the old rows."""

# These two cannot be imported once Python has begun to exit, when a first fit may yet start.
import concurrent.futures.process
import concurrent.futures.thread  # noqa: F401
from importlib import import_module as _import_module
from typing import TYPE_CHECKING, Any

from ._header import function as _function

if TYPE_CHECKING:
    from ._estimators import KeepfitClassifier, KeepfitRegressor
    from ._files import load, merge, rollback, update_file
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

# They are imported at first use, so that the command need not wait for scikit-learn.
_MODULES = ("_estimators", "_files", "_replay", "_settings", "evolution", "explanation")


def __getattr__(name: str) -> Any:
    if name in __all__ or name in _MODULES:
        for module in _MODULES:
            members = vars(_import_module(f".{module}", __name__))
            globals().update({key: members[key] for key in __all__ if key in members})
        return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
