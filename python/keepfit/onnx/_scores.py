"""The networks, the head and the link."""

from collections.abc import Callable, Sequence

import numpy as np

from .._cells import Array
from .._header import Report
from ._inputs import Cells, look_up, part_of, positions_of
from ._nodes import DOUBLE, FLOAT, INT64, Nodes

MOST_LOG_MEAN = 30.0

ReadTables = Callable[[Array], str]


def _blend(op: Nodes, graph: Report, position: str) -> str:
    """[rows, slots]: how much of each row of the tables a row takes."""
    table = graph["networks"][0][0]
    slots = len(table["weights"]) // len(table["bias"])
    whole = op("Floor", position)
    far = op("Sub", position, whole)
    first_slots = [feature["first_slot"] for feature in graph["features"]]
    slot = op("Add", op("Cast", whole, to=INT64), first_slots)
    zeros = op("ConstantOfShape", op("Concat", op("Shape", position, end=1), [slots], axis=0))
    indices = op("Concat", slot, op("Add", slot, 1), axis=1)
    shares = op("Cast", op("Concat", op("Sub", 1.0, far), far, axis=1), to=FLOAT)
    return op("ScatterElements", zeros, indices, shares, axis=1, reduction="add")


def _slot_owners(graph: Report) -> tuple[Array, Array]:
    """For each row of the tables: its feature, and its slot among that feature's."""
    table = graph["networks"][0][0]
    rows = np.arange(len(table["weights"]) // len(table["bias"]))
    first_slots = np.array([feature["first_slot"] for feature in graph["features"]])
    features = np.searchsorted(first_slots, rows, side="right") - 1
    return features, rows - first_slots[features]


def _ramps(op: Nodes, graph: Report, position: str) -> str:
    """[rows, slots]: from 0 at the slot before to 1 at this one and beyond.

    These multiply a table's increments. Unlike a blend of two rows, that rounds monotonically.
    """
    features, slots = _slot_owners(graph)
    past = op("Sub", op("Gather", position, features, axis=1), slots - 1.0)
    return op("Cast", op("Clip", past, 0.0, 1.0), to=FLOAT)


def _increments(graph: Report, tables: Array) -> Array:
    starts = _slot_owners(graph)[1][:, None] == 0
    return np.where(starts, tables, tables - np.roll(tables, 1, axis=-2))


def _read_tables(op: Nodes, graph: Report, positions: str) -> ReadTables:
    """Makes the function that sums the rows of some tables at the positions."""
    if graph["activation"] != "smelu":
        blend = _blend(op, graph, positions)
        return lambda tables: op("MatMul", blend, tables)
    ramps = _ramps(op, graph, positions)
    return lambda tables: op("MatMul", ramps, _increments(graph, tables))


def _activate(op: Nodes, activation: str, sums: str) -> str:
    if activation != "smelu":
        gate = op("Sigmoid", sums)
        return op("Mul", sums, gate) if activation == "silu" else gate
    two = np.float32(2)
    slope = op("HardSigmoid", sums, alpha=0.25, beta=0.5)
    return op("Add", op("Mul", op("Mul", slope, slope), two), op("Relu", op("Sub", sums, two)))


def _stack(layers: Sequence[Report]) -> tuple[Array, Array]:
    """The weights [networks, inputs, outputs] and biases [networks, 1, outputs] of one layer."""
    bias = np.array([[layer["bias"]] for layer in layers], np.float32)
    weights = [
        np.array(layer["weights"], np.float32) * np.float32(layer["step"]) for layer in layers
    ]
    return np.reshape(weights, (len(layers), -1, bias.shape[-1])), bias


def _sum_of(op: Nodes, graph: Report, networks: list[list[Report]], read: ReadTables) -> str:
    """All networks run side by side, as the first axis of each product."""
    (tables, bias), *dense = map(_stack, zip(*networks, strict=True))
    sums = op("Add", read(tables), bias)
    for weights, bias in dense:
        active = _activate(op, graph["activation"], sums)
        sums = op("Add", op("MatMul", active, weights), bias)
    total = op("ReduceSum", op("Cast", sums, to=DOUBLE), [0], keepdims=0)
    return op("Mul", total, float(graph["factor"]))


def _levels(op: Nodes, graph: Report, cells: Cells, values: list[float]) -> str:
    """The sum over the categorical features of the row of `values` that each label has."""
    table = op("Identity", np.array(values, float).reshape(-1, len(graph["base"])))  # one constant
    terms = []
    for feature in graph["features"]:
        if feature["reads"] == "category":
            text = cells["texts", feature["column"]]
            row = look_up(op, text, feature["labels"], feature["level_rows"], 0)
            terms.append(op("Gather", table, op("Squeeze", op("Cast", row, to=INT64), [1])))
    return op("Sum", 0.0, *terms)


def _terms(op: Nodes, graph: Report, part: Report, cells: Cells, read: ReadTables) -> str:
    """All that a part of the head adds, but for its slope and its networks."""
    table = np.array(part["curves"], np.float32).reshape(-1, len(graph["base"]))
    curves, levels = op("Cast", read(table), to=DOUBLE), _levels(op, graph, cells, part["levels"])
    return op("Sum", np.array(part["constant"], float), curves, levels)


def _fade(op: Nodes, graph: Report, cells: Cells, positions: str) -> str:
    if not (fade := graph["fading"].get("fade")):
        return op("Identity", 1.0)
    feature = graph["features"][fade["feature"]]
    value = part_of(op, cells["numbers", feature["column"]], feature["reads"])
    early, late = op("Sub", float(fade["from"]), value), op("Sub", value, float(fade["to"]))
    share = op("Exp", op("Mul", op("Max", early, late, 0.0), -float(fade["rate"])))
    missing = op("Equal", op("Gather", positions, [fade["feature"]], axis=1), 0.0)
    return op("Where", missing, 1.0, share)


def scores_of(op: Nodes, graph: Report, cells: Cells) -> str:
    positions = positions_of(op, graph, cells)
    read = _read_tables(op, graph, positions)
    lead, slope = _sum_of(op, graph, graph["networks"], read), op("Identity", 1.0)
    terms = [op("Identity", np.array(graph["base"], float))]
    if lasting := graph.get("lasting"):
        slope = op("Add", slope, float(lasting["slope"]))
        terms.append(_terms(op, graph, lasting, cells, read))
    if fading := graph.get("fading"):
        fade = _fade(op, graph, cells, positions)
        slope = op("Add", slope, op("Mul", fade, float(fading["slope"])))
        units = _sum_of(op, graph, fading["networks"], read)
        terms.append(op("Mul", fade, op("Add", units, _terms(op, graph, fading, cells, read))))
    return op("Sum", op("Mul", slope, lead), *terms)


def apply_link(op: Nodes, graph: Report, scores: str) -> str:
    if graph["link"] == "softmax":
        return op("Softmax", scores)
    if graph["link"] == "sigmoids":
        odds_against = op("Exp", op("Min", op("Neg", scores), 700.0))
        each = op("Div", 1.0, op("Add", odds_against, 1.0))
        return op("Div", each, op("ReduceSum", each, [1]))
    if graph["link"] == "exp":
        scores = op("Exp", op("Clip", scores, -MOST_LOG_MEAN, MOST_LOG_MEAN))
    value = op("Add", op("Mul", scores, float(graph["scale"])), float(graph["centre"]))
    if "least" not in graph:
        return value
    return op("Clip", value, float(graph["least"]), float(graph["most"]))
