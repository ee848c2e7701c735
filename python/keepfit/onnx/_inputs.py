"""From a row's cells to its positions in the networks' tables."""

from collections.abc import Sequence

import numpy as np

from .._cells import Array
from .._header import Report
from ._nodes import DOUBLE, INT64, Nodes

DAY, HOUR = 86400.0, 3600.0
PAIR_FACTOR = 2**21

Cells = dict[tuple[str, int], str]  # by input and column


def _month(op: Nodes, days: str) -> str:
    """The calendar repeats every 400 years. Here they start in March, so leap days come last."""
    day = op.remainder(op("Add", days, 719468.0), 146097)
    leaps = op("Sub", op.quotient(day, 1460), op.quotient(day, 36524))
    year = op.quotient(op("Sub", day, op("Add", leaps, op.quotient(day, 146096))), 365)
    leaps = op("Sub", op.quotient(year, 4), op.quotient(year, 100))
    day = op("Sub", day, op("Add", op("Mul", year, 365.0), leaps))
    since_march = op.quotient(op("Add", op("Mul", day, 5.0), 2.0), 153)
    return op("Add", op.remainder(op("Add", since_march, 2.0), 12), 1.0)


def part_of(op: Nodes, number: str, reads: str) -> str:
    if reads == "number":
        return number
    if reads == "hour":
        return op("Div", op.remainder(number, DAY), HOUR)
    days = op.quotient(number, DAY)
    return _month(op, days) if reads == "month" else op.remainder(op("Add", days, 3.0), 7)


def _position_on_knots(op: Nodes, value: str, knots: Array, through_float: bool) -> str:
    # A lone knot gets an endless gap, which makes the fraction 0.
    gaps = np.diff(knots / 2) if len(knots) > 1 else np.array([np.inf])
    value = op("Clip", value, knots[0], knots[-1])
    passed = op("Cast", op("GreaterOrEqual", value, np.append(knots[1:-1], np.inf)), to=INT64)
    below = op("ReduceSum", passed, [1])
    offset = op("Sub", op("Div", value, 2.0), op("Gather", knots / 2, below))
    fraction = op("Div", offset, op("Gather", gaps, below))
    if through_float:  # the core rounds twice, and a line's knots lie far apart
        fraction = op.through_float(fraction)
    position = op("Add", op("Cast", op("Add", below, 1), to=DOUBLE), fraction)
    return op.through_float(position) if through_float else position


def is_missing(op: Nodes, number: str, stand_ins: Sequence[float]) -> str:
    missing = op("IsNaN", number)
    for stand_in in stand_ins:
        missing = op("Or", missing, op("Equal", number, float(stand_in)))
        if stand_in % 1:  # as the core does, it also takes the float that is nearest
            missing = op("Or", missing, op("Equal", number, float(np.float32(stand_in))))
    return missing


def _number_position(op: Nodes, graph: Report, feature: Report, cells: Cells) -> str:
    number, is_own = cells[input_of(feature), feature["column"]], input_of(feature) == "numbers"
    missing = is_missing(op, number, graph["missing_numbers"] if is_own else ())
    value = part_of(op, op("Where", missing, 0.0, number), feature["reads"] if is_own else "number")
    knots = np.array(feature.get("knots", [0]), float)
    return op("Where", missing, 0.0, _position_on_knots(op, value, knots, graph["float_positions"]))


def look_up(op: Nodes, text: str, labels: list[str], values: list[float], default: float) -> str:
    by_label = dict(zip(labels, map(float, values), strict=True))
    return op(
        "LabelEncoder",
        text,
        domain="ai.onnx.ml",
        keys_strings=list(by_label),
        values_floats=list(by_label.values()),
        default_float=float(default),
    )


def _gap_position(op: Nodes, graph: Report, feature: Report, cells: Cells) -> str:
    dates = [cells["numbers", feature[key]] for key in ("column", "other_column")]
    missing = op("Or", *(is_missing(op, date, graph["missing_numbers"]) for date in dates))
    gap, knots = op("Where", missing, 0.0, op("Sub", *dates)), np.array(feature["knots"], float)
    return op("Where", missing, 0.0, _position_on_knots(op, gap, knots, graph["float_positions"]))


def _pair_position(op: Nodes, graph: Report, feature: Report, cells: Cells) -> str:
    def code_of(side: Report) -> str:
        own = graph["features"][side["feature"]]
        code = look_up(op, cells["texts", own["column"]], own["labels"], side["codes"], 1)
        return op("Cast", code, to=INT64)

    first, second = map(code_of, feature["sides"])
    value = op(
        "LabelEncoder",
        op("Add", op("Mul", first, PAIR_FACTOR), second),
        domain="ai.onnx.ml",
        keys_int64s=[*map(int, feature["keys"]), -1],  # it takes no empty list
        values_floats=[*map(float, feature["values"]), 0.0],
        default_float=0.0,
    )
    knots = np.array(feature["knots"], float)
    return _position_on_knots(op, op("Cast", value, to=DOUBLE), knots, graph["float_positions"])


def _category_position(op: Nodes, graph: Report, feature: Report, cells: Cells) -> str:
    text = cells["texts", feature["column"]]
    found = look_up(op, text, feature["labels"], feature["positions"], feature["unseen_position"])
    return op("Cast", found, to=DOUBLE)


def input_of(feature: Report) -> str:
    others = {"category": "texts", "history": "history", "nothing": "nothing"}
    others |= {"gap": "nothing", "pair": "nothing"}  # other features have their columns
    return others.get(feature["reads"], "numbers")


def input_columns(graph: Report) -> dict[str, list[int]]:
    """The columns of each input. A number that has become a category is in both."""
    inputs = {
        name: sorted({each["column"] for each in graph["features"] if input_of(each) == name})
        for name in ("numbers", "texts")
    }
    return {name: columns for name, columns in inputs.items() if columns}


def cells_of(op: Nodes, graph: Report) -> Cells:
    return {
        (name, column): op("Gather", name, [index], axis=1)
        for name, columns in input_columns(graph).items()
        for index, column in enumerate(columns)
    }


def positions_of(op: Nodes, graph: Report, cells: Cells) -> str:
    """[rows, features]: a slot of the tables, plus the fraction of the way to the next."""
    readers = {"category": _category_position, "gap": _gap_position, "pair": _pair_position}
    own = [
        readers.get(feature["reads"], _number_position)(op, graph, feature, cells)
        for feature in graph["features"]
    ]
    return op("Concat", *own, axis=1)
