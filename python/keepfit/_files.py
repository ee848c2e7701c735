"""Estimators from model files and from each other."""

from collections.abc import Iterable
from typing import Any

from sklearn.base import clone

from ._calls import Run, log_notices
from ._cells import encode
from ._estimator import TUNING_KEYWORDS, Estimator, warn_if_refused
from ._estimators import KeepfitClassifier, KeepfitRegressor
from ._fitted import Fitted
from ._header import Buffer, Report
from ._layout import Layout
from ._model import FilePath, Model, c_path
from ._settings import SettingsArgument, describe_settings, spell_settings


def load(path: FilePath) -> KeepfitRegressor | KeepfitClassifier:
    """Reads a model file, from Python or the tool. Its settings become the parameters."""
    model = Model.load(path)
    layout = Layout.of_model(model)
    estimator = KeepfitClassifier() if layout.classifies else KeepfitRegressor()
    chosen = _chosen_settings(model)
    names = (estimator.get_params().keys() & chosen.keys()).difference(TUNING_KEYWORDS)
    keywords = {name: chosen.pop(name) for name in names}
    estimator.set_params(random_state=chosen.pop("seed", None), settings=chosen or None, **keywords)
    estimator._state = Fitted.of(model, layout, estimator._spell_settings(layout), None)
    return estimator


def _chosen_settings(model: Model) -> dict[str, Any]:
    """Those that differ from their defaults, but for what y and sample_weight stand for."""
    defaults = {setting["name"]: setting["default"] for setting in describe_settings()["settings"]}
    return {
        name: value
        for name, value in model.info["settings"].items()
        if value != defaults[name] and name not in ("task", "target", "weight")
    }


def update_file(
    path: FilePath,
    X: Any,
    y: Any = None,
    sample_weight: Any = None,
    *,
    X_check: Any = None,
    y_check: Any = None,
    force: bool = False,
    dry_run: bool = False,
    settings: SettingsArgument = None,
    source: str | None = None,
    n_jobs: int | None = None,
    verbose: int = False,
) -> Report:
    """Updates a model file in place, as the estimators' `update` does, and returns the report.

    Like the tool, it holds a lock on PATH.lock, so that updates at the same time take turns, and
    keeps earlier versions in PATH.versions. `settings` replace the model's from now on.
    `source` names the batch in PATH.log.jsonl.
    """
    estimator = load(path)  # only to name the columns: the core loads it again under the lock
    layout = estimator._fitted.layout
    changes = spell_settings(settings, {}, layout.names)
    update = estimator._prepare_update(
        (X, y, sample_weight), (X_check, y_check), force, dry_run, changes
    )
    update.options.source = None if source is None else encode(source)
    run, report = Run(n_jobs, verbose), Buffer()
    run.call("kf_update_file", c_path(path), update.batch, update.options, run, report)
    return warn_if_refused(log_notices(report.json()))


def rollback(path: FilePath, steps: int = 1) -> Report:
    """Undoes the last updates of a model file, and drops what they learned."""
    if steps < 1:
        raise ValueError(f"A rollback takes at least 1 step, not {steps}.")
    run, report = Run(), Buffer()
    run.call("kf_rollback", c_path(path), steps, run, report)
    return report.json()


def merge(estimators: Iterable[Estimator]) -> Estimator:
    """Joins fitted models of one target into a new one, with the parameters of the first.

    Each counts by its rows. They may differ in categories and classes.
    """
    given = list(estimators)
    if not given:
        raise ValueError("merge needs at least one fitted estimator.")
    merged: Estimator = clone(given[0])
    merged._state = Fitted.merge([estimator._fitted for estimator in given], given[0]._run)
    return merged
