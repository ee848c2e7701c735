"""Builds an ONNX model from the graph that the core exports. docs/exporting.md describes both."""

import json
from pathlib import Path
from typing import Any

import numpy as np

try:
    from onnx import ModelProto, TensorProto, helper
except ImportError as error:
    raise ImportError(
        "to_onnx needs the onnx package: pip install 'keepfit[onnx]'", name="onnx"
    ) from error

from .._cells import spell
from .._fitted import Fitted
from .._header import Report
from .._model import FilePath
from ._inputs import cells_of, input_columns
from ._nodes import DOUBLE, Nodes
from ._scores import apply_link, scores_of
from ._series import with_history

OPSET, IR_VERSION = 17, 8


def _predictions(op: Nodes, graph: Report) -> str:
    cells = cells_of(op, graph)
    plain = apply_link(op, graph, scores_of(op, graph, cells))
    return with_history(op, graph, cells, plain) if "series" in graph else plain


def _assemble(op: Nodes, graph: Report, output: str, width: int) -> ModelProto:
    types = {"numbers": DOUBLE, "texts": TensorProto.STRING}
    inputs = [
        helper.make_tensor_value_info(name, types[name], ["rows", len(columns)])
        for name, columns in input_columns(graph).items()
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
    graph, op = json.loads(fitted.model.export("graph")), Nodes()
    if not graph["features"]:
        raise ValueError("The model reads no column, so an ONNX model would have no input.")
    order = _output_of_each_class(fitted) if graph["classes"] else [0]
    output = "probabilities" if graph["classes"] else "prediction"
    with_zeros = op("Pad", _predictions(op, graph), [0, 0, 0, 1])
    op("Gather", with_zeros, order, axis=1, output=output)
    model = _assemble(op, graph, output, len(order))
    names: dict[str, Any] = {
        name: [graph["columns"][column]["name"] for column in columns]
        for name, columns in input_columns(graph).items()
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
