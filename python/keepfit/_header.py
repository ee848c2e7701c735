"""keepfit.h in ctypes: the library, its structs, its handles and its functions."""

import ctypes
import functools
import json
import os
import sys
from ctypes import POINTER, c_char, c_char_p, c_double, c_int, c_int64, c_size_t, c_ssize_t
from ctypes import c_void_p as c_pointer
from enum import IntEnum
from pathlib import Path
from typing import Any, ClassVar

Report = dict[str, Any]


class Status(IntEnum):
    OK = 0
    BAD_ARGUMENT = 1
    BAD_DATA = 2
    BAD_MODEL = 3
    IO_ERROR = 4
    NO_MEMORY = 5
    UNSUPPORTED = 6
    CANCELLED = 7
    DIVERGED = 8
    REFUSED = 9


class Type(IntEnum):
    FLOAT64 = 0
    FLOAT32 = 1
    INT64 = 2
    INT32 = 3
    UINT8 = 4
    TEXT = 5
    CODES = 6
    TIME = 7


class Handle(c_pointer):
    """Owns what a call hands back. ctypes passes it by address where a call fills it."""

    release: ClassVar[str]
    borrows: object  # what must outlive it

    def __init__(self) -> None:
        self._release = function(self.release)  # globals may be gone when Python shuts down

    def __del__(self) -> None:
        if self:
            self._release(self)


class TableHandle(Handle):
    release = "kf_table_free"


class SettingsHandle(Handle):
    release = "kf_settings_free"


class ModelHandle(Handle):
    release = "kf_model_free"


class WorkspaceHandle(Handle):
    release = "kf_workspace_free"


class ScorerHandle(Handle):
    release = "kf_scorer_free"


class EvolutionHandle(Handle):
    release = "kf_evolution_free"


class ForecastsHandle(Handle):
    release = "kf_forecasts_free"


class Buffer(Handle):
    """Text or bytes."""

    release = "kf_free"

    def json(self) -> Report:
        report: Report = json.loads(ctypes.string_at(self))
        return report

    def read(self, size: c_size_t) -> bytes:
        return (c_char * size.value).from_address(self.value or 0).raw


class Struct(ctypes.Structure):
    """Starts with its size, as every struct of the header does."""

    _fields_: ClassVar[Any] = (("size", c_size_t),)

    def __init__(self, **fields: Any) -> None:
        super().__init__(size=ctypes.sizeof(self), **fields)


class Error(Struct):
    _fields_ = (
        ("status", c_int),
        ("system_error", c_int),
        ("table", c_pointer),
        ("row", c_int64),
        ("column", c_char * 256),
        ("message", c_char * 1024),
        ("remedy", c_char * 256),
        ("remedy_name", c_char * 64),
        ("remedy_value", c_char * 256),
    )


Progress = ctypes.CFUNCTYPE(c_int, c_pointer, c_char_p, c_double)
Notice = ctypes.CFUNCTYPE(None, c_pointer, c_char_p)


class RunOptions(Struct):
    _fields_ = (("threads", c_int), ("progress", Progress), ("user", c_pointer), ("notice", Notice))


class ColumnOptions(Struct):
    _fields_ = (
        ("name", c_char_p),
        ("type", c_int),
        ("values", c_pointer),
        ("stride", c_ssize_t),
        ("labels", POINTER(c_char_p)),
        ("label_count", c_size_t),
        ("time_zone", c_char_p),
        ("utc_offsets", c_pointer),
        ("utc_offset_count", c_size_t),
        ("alias", c_char_p),
    )


class UpdateOptions(Struct):
    _fields_ = (
        ("settings", c_pointer),
        ("check", c_pointer),
        ("force", c_int),
        ("dry_run", c_int),
        ("flush", c_int),
        ("source", c_char_p),
    )


class ReplayOptions(Struct):
    _fields_ = (
        ("batch_by", c_char_p),
        ("batches", c_size_t),
        ("test", c_pointer),
        ("retrain", c_int),
        ("period", c_char_p),
        ("warm_up", c_size_t),
        ("horizon", c_size_t),
    )


class SpreadOptions(Struct):
    _fields_ = (
        ("levels", c_pointer),
        ("level_count", c_size_t),
        ("quantiles", c_pointer),
        ("quantile_count", c_size_t),
    )


class ForecastOptions(Struct):
    _fields_ = (
        ("horizon", c_size_t),
        ("future", c_pointer),
        ("spread", c_pointer),
        ("past", c_size_t),
    )


class Forecasts(Struct):
    _fields_ = (
        ("rows", c_size_t),
        ("columns", POINTER(ColumnOptions)),
        ("column_count", c_size_t),
        ("steps", c_pointer),
        ("values", c_pointer),
        ("width", c_size_t),
    )


class ExplainOptions(Struct):
    _fields_ = (("against", c_pointer), ("contributions", c_pointer), ("capacity", c_size_t))


_table, _settings, _model = TableHandle, SettingsHandle, ModelHandle
_workspace, _scorer, _evolution = WorkspaceHandle, ScorerHandle, EvolutionHandle
_run, _update, _replay = POINTER(RunOptions), POINTER(UpdateOptions), POINTER(ReplayOptions)
_text, _texts, _size, _out = c_char_p, POINTER(c_char_p), c_size_t, POINTER(Buffer)

# Each of these also takes an error, last, and returns a status.
FALLIBLE: dict[str, list[Any]] = {
    "kf_table_new": [_size, POINTER(_table)],
    "kf_table_add_column": [_table, POINTER(ColumnOptions)],
    "kf_table_add_matrix": [_table, c_int, c_pointer, _size, c_ssize_t, c_ssize_t, _texts],
    "kf_table_set": [_table, _text, _text],
    "kf_settings_new": [POINTER(_settings)],
    "kf_settings_set": [_settings, _text, _text],
    "kf_settings_get": [_settings, _text, _out],
    "kf_settings_parse": [_settings, _text],
    "kf_settings_describe": [_text, _out],
    "kf_train": [_table, _table, _settings, _run, POINTER(_model), _out],
    "kf_update": [_model, _table, _update, _run, POINTER(_model), _out],
    "kf_learn_row": [_model, c_pointer, _texts, _size, c_double, _text, _run, POINTER(_model)],
    "kf_update_file": [_text, _table, _update, _run, _out],
    "kf_rollback": [_text, c_size_t, _run, _out],
    "kf_merge": [POINTER(_model), _size, _run, POINTER(_model), _out],
    "kf_model_save": [_model, _text],
    "kf_model_replace": [_model, _text, _run],
    "kf_model_load": [_text, POINTER(_model)],
    "kf_model_to_bytes": [_model, _out, POINTER(_size)],
    "kf_model_from_bytes": [c_pointer, _size, POINTER(_model)],
    "kf_model_describe": [_model, _out],
    "kf_workspace_new": [_model, POINTER(_workspace)],
    "kf_predict": [_model, _table, _workspace, _run, c_pointer, _size],
    "kf_predict_row": [_model, c_pointer, _texts, _size, _workspace, c_pointer, _size],
    "kf_predict_interval": [_model, _table, c_double, _run, c_pointer, _size],
    "kf_predict_spread": [_model, _table, POINTER(SpreadOptions), _run, c_pointer, _size],
    "kf_forecast": [_model, POINTER(ForecastOptions), _run, POINTER(ForecastsHandle)],
    "kf_new_categories": [_model, _table, _run, _out],
    "kf_reasons": [_model, _table, _size, _run, c_pointer, _size],
    "kf_monitor": [_model, _table, _run, _out],
    "kf_scorer_new": [_model, POINTER(_scorer)],
    "kf_scorer_add": [_scorer, _table, _run],
    "kf_scorer_report": [_scorer, _out],
    "kf_backtest": [_table, _replay, _settings, _run, _out],
    "kf_evolution_new": [_table, _replay, _settings, POINTER(_evolution)],
    "kf_evolution_ask": [_evolution, _out],
    "kf_evolution_trial": [_text, _table, _replay, _run, _out],
    "kf_evolution_tell": [_evolution, _texts, _size],
    "kf_evolution_step": [_evolution, _run],
    "kf_evolution_report": [_evolution, _out],
    "kf_evolution_save": [_evolution, _text],
    "kf_evolution_resume": [_evolution, _text],
    "kf_explain": [_model, _table, POINTER(ExplainOptions), _run, _out],
    "kf_export": [_model, _text, _out, POINTER(_size)],
}

# name: (result, arguments)
SIGNATURES: dict[str, tuple[Any, list[Any]]] = {
    "kf_version": (_text, []),
    "kf_plain_number": (c_int, [_text, _size, POINTER(c_double)]),
    "kf_missing_word": (c_int, [_text, _size]),
    "kf_model_outputs": (_size, [_model]),
    "kf_model_decide": (_size, [_model, c_pointer]),
    "kf_model_class": (_text, [_model, _size]),
    **{handle.release: (None, [handle]) for handle in Handle.__subclasses__()},
    **{name: (c_int, [*arguments, POINTER(Error)]) for name, arguments in FALLIBLE.items()},
}

ENDING = {"darwin": "dylib", "win32": "dll"}.get(sys.platform, "so")
PACKAGED = Path(__file__).with_name(f"libkeepfit.{ENDING}")

# A CDLL releases the GIL for the length of each call.
library = ctypes.CDLL(os.environ.get("KEEPFIT_LIBRARY") or str(PACKAGED))


@functools.cache
def function(name: str) -> Any:
    declared = library[name]
    declared.restype, declared.argtypes = SIGNATURES[name]
    return declared
