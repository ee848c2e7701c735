"""Finding a row's series, and blending its history's forecast in."""

import numpy as np

from .._cells import Array
from .._header import Report
from ._inputs import Cells, input_of, is_missing, look_up
from ._nodes import DOUBLE, INT64, Nodes
from ._scores import apply_link, scores_of

FARTHEST_SCALED = 20.0


def _find(op: Nodes, values: Array, wanted: str) -> str:
    """The index of each wanted number among rising `values`, or NaN, by bisection."""
    bits = (len(values) - 1).bit_length()
    table = op("Identity", np.pad(values, (0, 2**bits - len(values)), constant_values=np.nan))
    index = op("Cast", op("IsNaN", wanted), to=INT64)
    index = op("Sub", index, index)
    for bit in reversed(range(bits)):
        higher = op("Add", index, 2**bit)
        index = op("Where", op("LessOrEqual", op("Gather", table, higher), wanted), higher, index)
    is_found = op("Equal", op("Gather", table, index), wanted)
    return op("Where", is_found, op("Cast", index, to=DOUBLE), np.nan)


def _key_of(op: Nodes, graph: Report, key: Report, cells: Cells) -> str:
    """Minus infinity stands for a missing one."""
    feature = graph["features"][key["feature"]]
    cell = cells[input_of(feature), feature["column"]]
    if feature["reads"] != "category":
        return op("Where", is_missing(op, cell, graph["missing_numbers"]), -np.inf, cell)
    values = np.fmax(np.array(key["label_values"], float), -np.inf).tolist()
    return op("Cast", look_up(op, cell, feature["labels"], values, -1), to=DOUBLE)


def _series_index(op: Nodes, graph: Report, cells: Cells) -> str:
    """The series are in the order of their keys, so an index is a rank among those."""
    index = op("Identity", 0.0)
    ranks: Array = np.zeros(len(graph["series"]["origins"]), int)
    for key in graph["series"]["keys"]:
        every = np.fmax(np.array(key["values"], float), -np.inf)
        values, own_ranks = np.unique(every, return_inverse=True)
        pairs, ranks = np.unique(ranks * len(values) + own_ranks, return_inverse=True)
        own = _find(op, values, _key_of(op, graph, key, cells))
        index = _find(op, pairs.astype(float), op("Add", op("Mul", index, float(len(values))), own))
    return index


def _outlook(op: Nodes, graph: Report, cells: Cells) -> tuple[str, str]:
    """Whether history reaches each row, and the row of its frame and inputs."""
    series, reach = graph["series"], float(graph["series"]["reach"])
    index = _series_index(op, graph, cells)
    known = op("Cast", op("Where", op("IsNaN", index), 0.0, index), to=INT64)
    time = cells["numbers", graph["features"][series["time"]]["column"]]
    time = op("Where", is_missing(op, time, graph["missing_numbers"]), np.nan, time)
    steps = op("Div", op("Sub", time, float(series["anchor"])), float(series["period"]))
    origin = op("Gather", np.array(series["origins"], float), known)
    later = op("Sub", op("Floor", op("Add", steps, 0.5)), op("Add", origin, 1.0))
    row = op("Add", op("Mul", index, reach), later)
    is_near = op("And", op("GreaterOrEqual", later, 0.0), op("Less", later, reach))
    is_reached = op("And", is_near, op("Not", op("IsNaN", row)))
    return is_reached, op("Cast", op("Where", is_reached, row, 0.0), to=INT64)


def with_history(op: Nodes, graph: Report, cells: Cells, plain: str) -> str:
    series, own = graph["series"], graph["series"]["graph"]
    is_reached, row = _outlook(op, graph, cells)
    frames = np.array(series["frames"], float).reshape(-1, 4)
    inputs = np.array(series["inputs"], np.float32).reshape(len(frames), -1)
    nothing = op("Add", plain, np.nan)
    cells = cells | {("nothing", column): nothing for column in range(len(graph["columns"]))}
    for index, values in enumerate(inputs.T):
        cells["history", index] = op("Cast", op("Gather", values, row), to=DOUBLE)
    scaled = op(
        "Clip", apply_link(op, own, scores_of(op, own, cells)), -FARTHEST_SCALED, FARTHEST_SCALED
    )
    if series["sinh"]:  # the runtime's own takes only floats
        scaled = op("Div", op("Sub", op("Exp", scaled), op("Exp", op("Neg", scaled))), 2.0)
    centre, scale, floor, trust = (op("Gather", np.fmax(each, -np.inf), row) for each in frames.T)
    forecast = op("Max", op("Add", centre, op("Mul", scale, scaled)), floor)
    blend = op("Add", op("Mul", op("Sub", 1.0, trust), plain), op("Mul", trust, forecast))
    return op("Where", is_reached, op("Max", blend, float(series["least"])), plain)
