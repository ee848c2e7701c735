"""Classes: the core names them with text, and the user gets back the values that went in."""

import re
import warnings
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np
from sklearn.exceptions import DataConversionWarning

from ._arrays import LazyColumn, library_of, to_array
from ._cells import Array, encode, factorize, spell

# With a leading zero it is a code, such as 007, and stays text.
WHOLE = r"-?(0|[1-9][0-9]*)"
NUMBER = {int: re.compile(WHOLE), float: re.compile(WHOLE + r"(\.[0-9]+)?(e[-+]?[0-9]+)?")}


def flatten(y: Any) -> Any:
    """`y` in one dimension. A column of a table library stays as it is."""
    if library_of(y) and len(getattr(y, "shape", ())) < 2:
        return y
    if isinstance(y, LazyColumn):
        return y.as_target()
    values = to_array(y)
    if values.ndim == 2 and values.shape[1] == 1:
        message = "A column-vector y was passed when a 1d array was expected."
        warnings.warn(message, DataConversionWarning, stacklevel=2)
        return values[:, 0]
    if values.ndim != 1:
        raise ValueError(f"y should be a 1d array, got an array of shape {values.shape} instead.")
    return values


def split_labels(y: Any) -> tuple[Array, Array]:
    """The distinct labels of a flat `y`, and each row's index among them, or -1 if it has none."""
    distinct, codes = factorize(_exact_values(y))
    if distinct.dtype == object:
        distinct = _typed(distinct.tolist())
    if distinct.dtype.kind == "f" and not np.isfinite(distinct).all():
        raise ValueError("Input y contains infinity.")
    if distinct.dtype.kind == "f" and (distinct != distinct.round()).any():
        raise ValueError("Unknown label type: continuous. Use KeepfitRegressor, or pass text.")
    return distinct, codes


def _exact_values(y: Any) -> Array:
    """numpy would turn integers into floats to make room for a missing one."""
    library = library_of(y)
    if library == "pyarrow" and y.null_count:  # numpy gives a dictionary's nulls a label
        return np.array(y.to_pylist(), object)
    values = np.asarray(y)
    if library and values.dtype.kind == "f" and np.isnan(values).any():
        return np.array(y.to_pylist() if library == "pyarrow" else list(y), object)
    return values


def _typed(labels: Sequence[Any]) -> Array:
    """Numbers and numpy's own values get their dtype. Anything else stays an object."""
    if all(isinstance(label, int | float | np.generic) for label in labels) and (
        len({isinstance(label, str) for label in labels}) == 1
    ):
        return np.array(labels)
    return np.fromiter(labels, object, len(labels))


def _key(text: str) -> Hashable:
    """Equal for two spellings of one number."""
    try:
        return value if (value := Decimal(text)).is_finite() else text
    except InvalidOperation:
        return encode(text.strip())


def _parse(texts: Sequence[str]) -> list[Any]:
    """What a reader of CSV would make of a model file's classes."""
    for kind in (int, float):
        are_numbers = all(NUMBER[kind].fullmatch(text) for text in texts)
        if are_numbers and len(set(map(kind, texts))) == len(texts):  # 3.1 may stand beside 3.10
            return [kind(text) for text in texts]
    if all(text.lower() in ("true", "false") for text in texts):
        return [text.lower() == "true" for text in texts]
    return list(texts)


@dataclass(frozen=True)
class Labels:
    classes: Array  # sorted
    positions: Array  # where each of the model's outputs lies in `classes`

    @classmethod
    def of(cls, outputs: Sequence[str], *known: Array, declared: Sequence[Any] = ()) -> "Labels":
        """Finds a label for each output among the `known` ones, of which the first count most.

        `declared` labels are listed even if the model has no output for them.
        """
        given = [label for labels in reversed(known) for label in labels]
        by_value = {_key(spell(label)): label for label in given}
        by_text = {spell(label).strip(): label for label in given}
        alike = Counter(map(_key, outputs))
        labels = [
            by_text.get(text, text) if alike[_key(text)] > 1 else by_value.get(_key(text), guess)
            for text, guess in zip(outputs, _parse(outputs), strict=True)
        ]
        everything = dict.fromkeys([*labels, *declared])
        try:
            ordered = sorted(everything)
        except TypeError:
            ordered = sorted(everything, key=spell)
        index = {label: position for position, label in enumerate(ordered)}
        return cls(_typed(ordered), np.array([index[label] for label in labels]))

    def arrange(self, outputs: Array) -> Array:
        """Puts the last axis of `outputs` in the order of `classes`."""
        arranged = np.zeros((*outputs.shape[:-1], len(self.classes)))
        arranged[..., self.positions] = outputs
        return arranged
