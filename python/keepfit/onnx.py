"""Builds an ONNX model from the graph that the core exports. docs/exporting.md describes both."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ._cells import Array, spell
from ._fitted import Fitted
from ._header import Report
from ._model import FilePath

try:
    from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper
except ImportError as error:
    raise ImportError("to_onnx needs the onnx package: pip install 'keepfit[onnx]'") from error

OPSET, IR_VERSION = 17, 8
FLOAT, DOUBLE, INT64 = TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.INT64
DAY, HOUR = 86400.0, 3600.0
MOST_LOG_MEAN, FARTHEST_SCALED = 30.0, 20.0

Cells = dict[tuple[str, int], str]  # by input and column
ReadTables = Callable[[Array], str]


class _Nodes:
    """`op("Add", x, 1.0)` adds a node and names its result. What is no name is a constant."""

    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def __call__(self, kind: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = output or f"{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], output, **attributes))
        return output

    def _constant(self, value: Any) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def quotient(self, value: str, divisor: float) -> str:
        return self("Floor", self("Div", value, float(divisor)))

    def remainder(self, value: str, period: float) -> str:
        return self("Sub", value, self("Mul", self.quotient(value, period), float(period)))

    def through_float(self, value: str) -> str:
        return self("Cast", self("Cast", value, to=FLOAT), to=DOUBLE)


def _month(op: _Nodes, days: str) -> str:
    """The calendar repeats every 400 years. Here they start in March, so leap days come last."""
    day = op.remainder(op("Add", days, 719468.0), 146097)
    leaps = op("Sub", op.quotient(day, 1460), op.quotient(day, 36524))
    year = op.quotient(op("Sub", day, op("Add", leaps, op.quotient(day, 146096))), 365)
    leaps = op("Sub", op.quotient(year, 4), op.quotient(year, 100))
    day = op("Sub", day, op("Add", op("Mul", year, 365.0), leaps))
    since_march = op.quotient(op("Add", op("Mul", day, 5.0), 2.0), 153)
    return op("Add", op.remainder(op("Add", since_march, 2.0), 12), 1.0)


def _read(op: _Nodes, number: str, reads: str) -> str:
    if reads == "number":
        return number
    if reads == "hour":
        return op("Div", op.remainder(number, DAY), HOUR)
    days = op.quotient(number, DAY)
    return _month(op, days) if reads == "month" else op.remainder(op("Add", days, 3.0), 7)


def _position_on_knots(op: _Nodes, value: str, knots: Array, through_float: bool) -> str:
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


def _is_missing(op: _Nodes, number: str, stand_ins: Sequence[float]) -> str:
    missing = op("IsNaN", number)
    for stand_in in stand_ins:
        missing = op("Or", missing, op("Equal", number, float(stand_in)))
        if stand_in % 1:  # as the core does, it also takes the float that is nearest
            missing = op("Or", missing, op("Equal", number, float(np.float32(stand_in))))
    return missing


def _number_position(op: _Nodes, graph: Report, feature: Report, cells: Cells) -> str:
    number, is_own = cells[_input_of(feature), feature["column"]], _input_of(feature) == "numbers"
    missing = _is_missing(op, number, graph["missing_numbers"] if is_own else ())
    value = _read(op, op("Where", missing, 0.0, number), feature["reads"] if is_own else "number")
    knots = np.array(feature.get("knots", [0]), float)
    return op("Where", missing, 0.0, _position_on_knots(op, value, knots, graph["float_positions"]))


def _look_up(op: _Nodes, text: str, labels: list[str], values: list[float], default: float) -> str:
    by_label = dict(zip(labels, map(float, values), strict=True))
    return op(
        "LabelEncoder",
        text,
        domain="ai.onnx.ml",
        keys_strings=list(by_label),
        values_floats=list(by_label.values()),
        default_float=float(default),
    )


def _category_position(op: _Nodes, feature: Report, text: str) -> str:
    found = _look_up(op, text, feature["labels"], feature["positions"], feature["unseen_position"])
    return op("Cast", found, to=DOUBLE)


def _input_of(feature: Report) -> str:
    others = {"category": "texts", "history": "history", "nothing": "nothing"}
    return others.get(feature["reads"], "numbers")


def _input_columns(graph: Report) -> dict[str, list[int]]:
    """The columns of each input. A number that has become a category is in both."""
    inputs = {
        name: sorted({each["column"] for each in graph["features"] if _input_of(each) == name})
        for name in ("numbers", "texts")
    }
    return {name: columns for name, columns in inputs.items() if columns}


def _cells(op: _Nodes, graph: Report) -> Cells:
    return {
        (name, column): op("Gather", name, [index], axis=1)
        for name, columns in _input_columns(graph).items()
        for index, column in enumerate(columns)
    }


def _positions(op: _Nodes, graph: Report, cells: Cells) -> str:
    """[rows, features]: a slot of the tables, plus the fraction of the way to the next."""
    own = [
        _category_position(op, feature, cells["texts", feature["column"]])
        if feature["reads"] == "category"
        else _number_position(op, graph, feature, cells)
        for feature in graph["features"]
    ]
    return op("Concat", *own, axis=1)


def _blend(op: _Nodes, graph: Report, position: str) -> str:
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


def _ramps(op: _Nodes, graph: Report, position: str) -> str:
    """[rows, slots]: from 0 at the slot before to 1 at this one and beyond.

    These multiply a table's increments. Unlike a blend of two rows, that rounds monotonically.
    """
    features, slots = _slot_owners(graph)
    past = op("Sub", op("Gather", position, features, axis=1), slots - 1.0)
    return op("Cast", op("Clip", past, 0.0, 1.0), to=FLOAT)


def _increments(graph: Report, tables: Array) -> Array:
    starts = _slot_owners(graph)[1][:, None] == 0
    return np.where(starts, tables, tables - np.roll(tables, 1, axis=-2))


def _read_tables(op: _Nodes, graph: Report, positions: str) -> ReadTables:
    """Makes the function that sums the rows of some tables at the positions."""
    if graph["activation"] != "smelu":
        blend = _blend(op, graph, positions)
        return lambda tables: op("MatMul", blend, tables)
    ramps = _ramps(op, graph, positions)
    return lambda tables: op("MatMul", ramps, _increments(graph, tables))


def _activate(op: _Nodes, activation: str, sums: str) -> str:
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


def _sum_of(op: _Nodes, graph: Report, networks: list[list[Report]], read: ReadTables) -> str:
    """All networks run side by side, as the first axis of each product."""
    (tables, bias), *dense = map(_stack, zip(*networks, strict=True))
    sums = op("Add", read(tables), bias)
    for weights, bias in dense:
        active = _activate(op, graph["activation"], sums)
        sums = op("Add", op("MatMul", active, weights), bias)
    total = op("ReduceSum", op("Cast", sums, to=DOUBLE), [0], keepdims=0)
    return op("Mul", total, float(graph["factor"]))


def _levels(op: _Nodes, graph: Report, cells: Cells, values: list[float]) -> str:
    """The sum over the categorical features of the row of `values` that each label has."""
    table = op("Identity", np.array(values, float).reshape(-1, len(graph["base"])))  # one constant
    terms = []
    for feature in graph["features"]:
        if feature["reads"] == "category":
            text = cells["texts", feature["column"]]
            row = _look_up(op, text, feature["labels"], feature["level_rows"], 0)
            terms.append(op("Gather", table, op("Squeeze", op("Cast", row, to=INT64), [1])))
    return op("Sum", 0.0, *terms)


def _terms(op: _Nodes, graph: Report, part: Report, cells: Cells, read: ReadTables) -> str:
    """All that a part of the head adds, but for its slope and its networks."""
    table = np.array(part["curves"], np.float32).reshape(-1, len(graph["base"]))
    curves, levels = op("Cast", read(table), to=DOUBLE), _levels(op, graph, cells, part["levels"])
    return op("Sum", np.array(part["constant"], float), curves, levels)


def _fade(op: _Nodes, graph: Report, cells: Cells, positions: str) -> str:
    if not (fade := graph["fading"].get("fade")):
        return op("Identity", 1.0)
    feature = graph["features"][fade["feature"]]
    value = _read(op, cells["numbers", feature["column"]], feature["reads"])
    early, late = op("Sub", float(fade["from"]), value), op("Sub", value, float(fade["to"]))
    share = op("Exp", op("Mul", op("Max", early, late, 0.0), -float(fade["rate"])))
    missing = op("Equal", op("Gather", positions, [fade["feature"]], axis=1), 0.0)
    return op("Where", missing, 1.0, share)


def _scores(op: _Nodes, graph: Report, cells: Cells) -> str:
    positions = _positions(op, graph, cells)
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


def _link(op: _Nodes, graph: Report, scores: str) -> str:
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


def _find(op: _Nodes, values: Array, wanted: str) -> str:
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


def _key_of(op: _Nodes, graph: Report, key: Report, cells: Cells) -> str:
    """Minus infinity stands for a missing one."""
    feature = graph["features"][key["feature"]]
    cell = cells[_input_of(feature), feature["column"]]
    if feature["reads"] != "category":
        return op("Where", _is_missing(op, cell, graph["missing_numbers"]), -np.inf, cell)
    values = np.fmax(np.array(key["label_values"], float), -np.inf).tolist()
    return op("Cast", _look_up(op, cell, feature["labels"], values, -1), to=DOUBLE)


def _series_index(op: _Nodes, graph: Report, cells: Cells) -> str:
    """The series are in the order of their keys, so an index is a rank among those."""
    index, ranks = op("Identity", 0.0), np.zeros(len(graph["series"]["origins"]))
    for key in graph["series"]["keys"]:
        every = np.fmax(np.array(key["values"], float), -np.inf)
        values, own_ranks = np.unique(every, return_inverse=True)
        pairs, ranks = np.unique(ranks * len(values) + own_ranks, return_inverse=True)
        own = _find(op, values, _key_of(op, graph, key, cells))
        index = _find(op, pairs.astype(float), op("Add", op("Mul", index, float(len(values))), own))
    return index


def _outlook(op: _Nodes, graph: Report, cells: Cells) -> tuple[str, str]:
    """Whether history reaches each row, and the row of its frame and inputs."""
    series, reach = graph["series"], float(graph["series"]["reach"])
    index = _series_index(op, graph, cells)
    known = op("Cast", op("Where", op("IsNaN", index), 0.0, index), to=INT64)
    time = cells["numbers", graph["features"][series["time"]]["column"]]
    time = op("Where", _is_missing(op, time, graph["missing_numbers"]), np.nan, time)
    steps = op("Div", op("Sub", time, float(series["anchor"])), float(series["period"]))
    origin = op("Gather", np.array(series["origins"], float), known)
    later = op("Sub", op("Floor", op("Add", steps, 0.5)), op("Add", origin, 1.0))
    row = op("Add", op("Mul", index, reach), later)
    is_near = op("And", op("GreaterOrEqual", later, 0.0), op("Less", later, reach))
    is_reached = op("And", is_near, op("Not", op("IsNaN", row)))
    return is_reached, op("Cast", op("Where", is_reached, row, 0.0), to=INT64)


def _with_history(op: _Nodes, graph: Report, cells: Cells, plain: str) -> str:
    series, own = graph["series"], graph["series"]["graph"]
    is_reached, row = _outlook(op, graph, cells)
    frames = np.array(series["frames"], float).reshape(-1, 4)
    inputs = np.array(series["inputs"], np.float32).reshape(len(frames), -1)
    nothing = op("Add", plain, np.nan)
    cells = cells | {("nothing", column): nothing for column in range(len(graph["columns"]))}
    for index, values in enumerate(inputs.T):
        cells["history", index] = op("Cast", op("Gather", values, row), to=DOUBLE)
    scaled = op("Clip", _link(op, own, _scores(op, own, cells)), -FARTHEST_SCALED, FARTHEST_SCALED)
    if series["sinh"]:  # the runtime's own takes only floats
        scaled = op("Div", op("Sub", op("Exp", scaled), op("Exp", op("Neg", scaled))), 2.0)
    centre, scale, floor, trust = (op("Gather", np.fmax(each, -np.inf), row) for each in frames.T)
    forecast = op("Max", op("Add", centre, op("Mul", scale, scaled)), floor)
    blend = op("Add", op("Mul", op("Sub", 1.0, trust), plain), op("Mul", trust, forecast))
    return op("Where", is_reached, op("Max", blend, float(series["least"])), plain)


def _predictions(op: _Nodes, graph: Report) -> str:
    cells = _cells(op, graph)
    plain = _link(op, graph, _scores(op, graph, cells))
    return _with_history(op, graph, cells, plain) if "series" in graph else plain


def _assemble(op: _Nodes, graph: Report, output: str, width: int) -> ModelProto:
    types = {"numbers": DOUBLE, "texts": TensorProto.STRING}
    inputs = [
        helper.make_tensor_value_info(name, types[name], ["rows", len(columns)])
        for name, columns in _input_columns(graph).items()
    ]
    outputs = [helper.make_tensor_value_info(output, DOUBLE, ["rows", width])]
    return helper.make_model(
        helper.make_graph(op.nodes, "keepfit", inputs, outputs, op.constants),
        producer_name="keepfit",
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET), helper.make_opsetid("ai.onnx.ml", 2)],
    )


def _output_of_each_class(fitted: Fitted) -> list[int]:
    """A class that is declared, but not yet learned, takes the zeros after the last output."""
    positions = fitted.labels.positions
    outputs = np.full(len(fitted.labels.classes), len(positions))
    outputs[positions] = np.arange(len(positions))
    return [int(output) for output in outputs]


def to_onnx(fitted: Fitted, path: FilePath | None) -> ModelProto:
    """The work of the estimators' method `to_onnx`."""
    graph, op = json.loads(fitted.model.export("graph")), _Nodes()
    if not graph["features"]:
        raise ValueError("The model reads no column, so an ONNX model would have no input.")
    order = _output_of_each_class(fitted) if graph["classes"] else [0]
    output = "probabilities" if graph["classes"] else "prediction"
    with_zeros = op("Pad", _predictions(op, graph), [0, 0, 0, 1])
    op("Gather", with_zeros, order, axis=1, output=output)
    model = _assemble(op, graph, output, len(order))
    names: dict[str, Any] = {
        name: [graph["columns"][column]["name"] for column in columns]
        for name, columns in _input_columns(graph).items()
    }
    if graph["classes"]:
        learned = dict(enumerate(graph["classes"]))
        pairs = zip(order, fitted.labels.classes, strict=True)
        names["classes"] = [learned.get(index, spell(label)) for index, label in pairs]
    if graph.get("threshold"):
        names |= {key: graph[key] for key in ("positive", "threshold")}
    if zones := {
        each["name"]: each["time_zone"] for each in graph["columns"] if "time_zone" in each
    }:
        names["time_zones"] = zones
    helper.set_model_props(model, {key: json.dumps(value) for key, value in names.items()})
    if path is not None:
        Path(path).write_bytes(model.SerializeToString())
    return model
