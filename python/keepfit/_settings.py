"""Python values as the core's settings."""

import os
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ._calls import call
from ._cells import encode, spell
from ._header import Buffer, Report, SettingsHandle

SettingsArgument = Mapping[str, Any] | str | os.PathLike[str] | None

# Each name's values, as text. The empty name holds the path of a settings file.
Spelled = dict[str, list[str]]
FILE = ""

# These tell how a table is written, so they also serve for one that is only predicted.
SPELLING = ("missing", "not_missing", "decimal", "date_order")
WORD_LISTS = ("missing", "not_missing")

# Their values are columns, which may be given by position.
COLUMN_SETTINGS = (
    "ignore", "categorical", "text", "increasing", "decreasing", "key", "series", "time", "entity",
)  # fmt: skip


def describe_settings(learner: str | None = None) -> Report:
    """Every setting and preset of `learner`, or of all: name, type, range, default and help."""
    described = Buffer()
    call("kf_settings_describe", None if learner is None else encode(learner), described)
    return described.json()


def spell_settings(
    settings: SettingsArgument, keywords: Mapping[str, Any], columns: Sequence[str]
) -> Spelled:
    """Joins `settings` and the keywords, which win or add words. None leaves a setting unset."""
    given = {FILE: os.fspath(settings)} if isinstance(settings, str | os.PathLike) else settings
    spelled: Spelled = {}
    for name, value in [*(given or {}).items(), *keywords.items()]:
        if value is not None:
            earlier = spelled.get(name, []) if name in WORD_LISTS else []
            spelled[name] = earlier + _spell(name, value, columns)
    return spelled


@cache
def _single_settings() -> set[str]:
    return {each["name"] for each in describe_settings()["settings"] if each["type"] != "list"}


def _spell(name: str, value: Any, columns: Sequence[str]) -> list[str]:
    texts = _spell_each(name, value, columns)
    if len(texts) > 1 and name in _single_settings():
        raise ValueError(f"{name} takes one value, not {len(texts)}: {value!r}.")
    return texts


def _spell_each(name: str, value: Any, columns: Sequence[str]) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{spell(key)}={item}" for key, item in value.items()]
    values = list(value) if isinstance(value, set | range) or np.ndim(value) else [value]
    if name == "positive":
        return [spell(value)]
    if name in COLUMN_SETTINGS:
        return [_column_name(name, item, columns) for item in values]
    return [
        str(item).lower() if isinstance(item, bool | np.bool_) else str(item) for item in values
    ]


def _column_name(setting: str, column: Any, columns: Sequence[str]) -> str:
    if isinstance(column, str):
        return column
    if isinstance(column, bool | np.bool_) or not -len(columns) <= column < len(columns):
        raise ValueError(
            f"{setting} takes names, or positions among the {len(columns)} columns, not {column}."
        )
    return columns[int(column)]


class Settings(SettingsHandle):
    def __init__(self, spelled: Spelled) -> None:
        super().__init__()
        call("kf_settings_new", self)
        for name, values in spelled.items():
            for value in values:
                if name == FILE:
                    self._read(Path(value))
                else:
                    call("kf_settings_set", self, encode(name), encode(value))

    def _read(self, path: Path) -> None:
        try:
            call("kf_settings_parse", self, encode(path.read_text(encoding="utf-8-sig")))
        except ValueError as error:
            raise ValueError(f"{path}, {error}") from None
