"""What the regressor and the classifier share."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from ._calls import Run
from ._cells import Array
from ._fitted import Fitted
from ._header import Report, UpdateOptions
from ._layout import Examples, Layout
from ._model import FilePath, Model
from ._row import Row
from ._settings import SPELLING, Settings, SettingsArgument, Spelled, spell_settings
from ._table import Table, to_frame
from ._turns import in_turn
from .explanation import Explanation, explain

Estimator = TypeVar("Estimator", bound="KeepfitEstimator")

# Every other keyword argument is the core's setting of the same name.
OWN_KEYWORDS = ("settings", "random_state", "n_jobs", "verbose")

# The checks that a forced update warns of.
CONTRADICTIONS = ("other_units", "relabelled", "swapped_columns")

# `load` leaves these in `settings`, where a program may rely on being able to change them.
TUNING_KEYWORDS = (
    "learning_rate", "shrinkage", "depth", "width", "epochs", "chains", "patience",
    "validation_share", "pending_rows", "fast_layer", "missing", "not_missing", "increasing",
    "decreasing", "series", "time", "horizon", "text", "entity", "label_delay",
)  # fmt: skip


@dataclass(frozen=True)
class Update:
    """A batch, ready for the core. It keeps alive what `options` points to."""

    batch: Examples
    options: UpdateOptions
    settings: Spelled
    borrows: object


def warn_if_refused(report: Report, stacklevel: int = 3) -> Report:
    if report["refusal"]:
        warnings.warn(
            f"The update was refused. {report['refusal']['message']}", stacklevel=stacklevel
        )
    return warn_if_contradicted(report, stacklevel + 1)


def warn_if_contradicted(report: Report, stacklevel: int) -> Report:
    if (forced := report["forced"]) and forced["check"] in CONTRADICTIONS:
        warnings.warn(
            f"The batch was learned, although {forced['message']}.", stacklevel=stacklevel
        )
    return report


@cache
def _keywords_of(kind: Any) -> list[str]:
    return [name for name in kind._get_param_names() if name not in OWN_KEYWORDS]


class KeepfitEstimator(BaseEstimator):
    settings: SettingsArgument
    random_state: int | np.random.RandomState | None
    n_jobs: int | None
    verbose: int

    missing: Sequence[str | float] | None
    not_missing: Sequence[str] | None

    _state: Fitted | None = None

    def fit(
        self: Estimator,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
    ) -> Estimator:
        """Learns a new model. `X_val` and `y_val` decide when to stop, in place of held-back rows.

        Rows without a target are left out. If the fit fails, the earlier model stands.
        """
        self._train((X, y, sample_weight), (X_val, y_val, sample_weight_val))
        return self

    def partial_fit(self: Estimator, X: Any, y: Any, sample_weight: Any = None) -> Estimator:
        """Also learns this batch, or starts with it. It never refuses one, or skips a duplicate."""
        self._learn(X, y, sample_weight)
        return self

    @in_turn
    def update(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        X_check: Any = None,
        y_check: Any = None,
        force: bool = False,
        dry_run: bool = False,
    ) -> Report:
        """Learns this batch if it passes the checks, and returns the report.

        Its "action" is "refused", with a warning, if the target is in other units, the labels are
        swapped, renamed or hold no signal, a needed column is empty, or the error on `X_check` and
        `y_check` gets worse. It is "duplicate" if the batch was learned before. The model then
        stays as it was. `force` skips the checks, and `dry_run` only reports. Without `y`, the
        target is the column of X that has its name.
        """
        update = self._prepare_update((X, y, sample_weight), (X_check, y_check), force, dry_run)
        return warn_if_refused(self._apply(update), 4)

    @in_turn
    def learn_one(self: Estimator, row: Row, y: Any) -> Estimator:
        """Also learns a dict, or a sequence in the order of the columns that were fitted.

        It is `partial_fit` for one row. It makes no report, and so costs far less, unless the row
        has a key, a weight or a column that may yet be learned, or a parameter has changed.
        """
        old = self._state
        if old and old.has_only_features(row) and self._spell_settings(old.layout) == old.settings:
            self._state = old.with_row(row, y, self._run)
            return self
        return self.partial_fit([dict(row) if hasattr(row, "keys") else row], [y])

    def observe(self: Estimator, X: Any) -> Estimator:
        """Takes in rows whose targets are not known yet, so that their entities move on."""
        fitted = self._fitted
        if not fitted.model.info["events"]:
            raise ValueError("observe needs a model that was fitted with entity or label_delay.")
        frame = to_frame(X)
        self._learn(frame, np.full(frame.rows, np.nan), None)
        return self

    @in_turn
    def flush(self: Estimator) -> Estimator:
        """Has the networks learn the pending rows now, so that the model no longer holds them.

        Parameters that were changed hold from here on.
        """
        old = self._fitted
        spelled = self._spell_settings(old.layout)
        settings = Settings(old.changes_in(spelled))
        options = UpdateOptions(settings=settings, force=True, flush=True)
        model, report = old.model.update(None, options, self._run)
        if model is not old.model:
            layout = old.layout.following(model)
            self._state = replace(old, model=model, layout=layout, settings=spelled, report=report)
        return self

    def evaluate(self, X: Any, y: Any = None, sample_weight: Any = None) -> Report:
        """The scores that `keepfit eval` reports, the metric of the model's loss among them."""
        fitted = self._fitted
        if sample_weight is not None and not fitted.layout.weight:
            raise ValueError("evaluate takes sample_weight only if the model was fitted with it.")
        table = fitted.layout.examples(X, y, sample_weight)
        table.respell(self._new_spelling(fitted))
        return fitted.model.evaluate(table, self._run)

    def new_categories(self, X: Any) -> Report:
        """The columns with categories that were never learned, which `predict` takes in silence."""
        fitted = self._fitted
        return fitted.model.new_categories(self._features(fitted, X), self._run)

    def explain(
        self, X: Any, *, against: "KeepfitEstimator | None" = None, contributions: bool = True
    ) -> Explanation:
        """Each column's importance and, with `contributions`, its share of each prediction.

        With `against`, it explains the change from that earlier estimator.
        """
        earlier = None if against is None else against._fitted
        fitted = self._fitted
        return explain(fitted, self._features(fitted, X), self._run, earlier, contributions)

    def reasons(self, X: Any, count: int = 3) -> list[dict[str, float]]:
        """For each row, the columns that moved its prediction most from a typical row's.

        Each has its effect on the value, or on the log odds of the positive class; with more than
        two classes, of the predicted one. It costs at most 45 predictions, far less than `explain`.
        """
        fitted = self._fitted
        return fitted.model.reasons(self._features(fitted, X), count, self._run)

    def monitor(self, X: Any) -> Report:
        """Compares the columns, the predictions and the share flagged with the past.

        It needs no targets. The report's "alert" says whether any of them has drifted.
        """
        fitted = self._fitted
        return fitted.model.monitor(self._features(fitted, X), self._run)

    def info(self) -> Report:
        """What `keepfit info` reports: columns, classes, settings, sizes and history."""
        return self._fitted.model.describe()

    def save(self, path: FilePath) -> None:
        """Writes the model file, which `keepfit.load` and the tool read."""
        self._fitted.model.save(path)

    def export(self, path: FilePath, format: str) -> None:
        """Writes "c", one C99 file that predicts, or "slim", a model that cannot be updated."""
        model = self._fitted.model
        if format == "slim":  # a server may be reading `path`, so it is replaced as a model is
            Model(model.export(format)).save(path)
        else:
            Path(path).write_bytes(model.export(format))

    def to_onnx(self, path: FilePath | None = None) -> Any:
        """The model as an onnx.ModelProto, which is also written to `path` if that is given."""
        from .onnx import to_onnx  # an extra

        return to_onnx(self._fitted, path)

    @property
    def report_(self) -> Report | None:
        """The report of the step that made the model, or None after `load` and most `learn_one`."""
        return self._fitted.report

    @property
    def n_features_in_(self) -> int:
        """The number of columns that the model expects."""
        return len(self._fitted.layout.names)

    @property
    def feature_names_in_(self) -> Array:
        """The names of those columns, if the model was fitted on named ones."""
        layout = self._fitted.layout
        if not layout.named:
            raise AttributeError("The model was fitted on columns without names.")
        return np.array(layout.names, object)

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of what moves the predictions, over the model's memory of rows."""
        try:
            return self._fitted.importances(Run(self.n_jobs))
        except NotImplementedError as error:
            raise AttributeError(f"There is no feature_importances_: {error}") from None

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(dict.fromkeys(TUNING_KEYWORDS) | state)  # an old pickle lacks them

    def __sklearn_is_fitted__(self) -> bool:
        return self._state is not None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _store(self, arguments: dict[str, Any]) -> None:
        for name in self._get_param_names():
            setattr(self, name, arguments[name])

    @property
    def _fitted(self) -> Fitted:
        if (state := self._state) is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return state

    @property
    def _run(self) -> Run:
        return Run(self.n_jobs, self.verbose)

    def _predict(self, fitted: Fitted, X: Any) -> Array:
        return fitted.model.predict(self._features(fitted, X), Run(self.n_jobs))

    def _features(self, fitted: Fitted, X: Any) -> Table:
        return fitted.features(X, self._new_spelling(fitted))

    def _new_spelling(self, fitted: Fitted) -> Spelled:
        """What has been set since the model last learned, as an error's remedy may have asked."""
        given = self.settings if isinstance(self.settings, Mapping) else {}
        spelling = {name: given[name] for name in SPELLING if name in given}
        keywords = {"missing": self.missing, "not_missing": self.not_missing}
        return fitted.changes_in(spell_settings(spelling, keywords, ()))

    def _spell_settings(self, layout: Layout) -> Spelled:
        keywords = {name: getattr(self, name) for name in _keywords_of(cast(Any, type(self)))}
        return spell_settings(self.settings, keywords, layout.names)

    def _first_settings(self, layout: Layout) -> Spelled:
        """All that a new model is given."""
        seed = self.random_state
        if isinstance(seed, np.random.RandomState):
            seed = int(seed.randint(2**31))
        seeded = {} if seed is None else {"seed": [str(seed)]}
        return self._spell_settings(layout) | seeded | layout.settings()

    def _first_layout(self, X: Any, y: Any, *weights: Any) -> Layout:
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None.")
        return Layout.of_data(to_frame(X), y, is_classifier(self)).weighted(*weights)

    @in_turn
    def _train(
        self, data: tuple[Any, Any, Any], valid: tuple[Any, Any, Any], declared: Sequence[Any] = ()
    ) -> None:
        (X, y, sample_weight), (X_val, y_val, sample_weight_val) = data, valid
        if (X_val is None) != (y_val is None):
            raise ValueError("X_val and y_val must be given together.")
        frame = to_frame(X)
        layout = self._first_layout(frame, y, sample_weight, sample_weight_val)
        spelled = self._spell_settings(layout)
        table = layout.keyed(spelled).examples(frame, y, sample_weight)
        valid_table = None if X_val is None else layout.in_zones(table.zones).examples(*valid)
        settings = Settings(self._first_settings(layout))
        model, report = Model.train(table, valid_table, settings, self._run)
        self._state = Fitted.of(model, layout, spelled, report, [table.labels], declared)

    @in_turn
    def _learn(self, X: Any, y: Any, sample_weight: Any, declared: Sequence[Any] = ()) -> None:
        data = X, y, sample_weight
        if self._state is None:
            self._train(data, (None, None, None), declared)
        else:
            update = self._prepare_update(data, (None, None), force=True, dry_run=False)
            warn_if_contradicted(self._apply(update, declared), 5)

    def _prepare_update(
        self,
        data: tuple[Any, Any, Any],
        check: tuple[Any, Any],
        force: bool,
        dry_run: bool,
        changes: Spelled | None = None,
    ) -> Update:
        """The core is told only of settings that have changed since the model last learned."""
        fitted = self._fitted
        layout = fitted.layout.weighted(data[2])
        spelled = self._spell_settings(layout)
        changed = fitted.changes_in(spelled)
        if layout.weight and not fitted.layout.weight:
            changed["weight"] = [layout.weight]
        if check[0] is None and check[1] is not None:
            raise ValueError("y_check needs X_check.")
        settings = Settings(changed | (changes or {}))
        check_table = None if check[0] is None else layout.examples(*check)
        options = UpdateOptions(
            settings=settings, check=check_table, force=bool(force), dry_run=bool(dry_run)
        )
        batch = layout.keyed(changed | (changes or {})).examples(*data)
        return Update(batch, options, spelled, (settings, check_table))

    def _apply(self, update: Update, declared: Sequence[Any] = ()) -> Report:
        old = self._fitted
        model, report = old.model.update(update.batch, update.options, self._run)
        if model is not old.model:
            known = [old.labels.classes, update.batch.labels]
            listed = [*old.labels.classes, *declared]
            self._state = Fitted.of(model, old.layout, update.settings, report, known, listed)
        return report
