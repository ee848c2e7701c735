"""Writing ONNX nodes as if they were calls."""

from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

FLOAT, DOUBLE, INT64 = TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.INT64


class Nodes:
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
