"""What this machine can do at best: its int8 matrix rate and its memory bandwidth."""

from collections.abc import Callable
from timeit import Timer

import torch

from convqa.evaluation.peers import onnx_session

SIDE = 2048
PRODUCT = f"""
<ir_version: 8, opset_import: ["": 13]>
product (uint8[{SIDE}, {SIDE}] a, int8[{SIDE}, {SIDE}] b) => (int32[{SIDE}, {SIDE}] c) {{
    c = MatMulInteger(a, b)
}}
"""


def _least_seconds(work: Callable[[], object]) -> float:
    """Of as many runs as fit in about a second."""
    timer = Timer(work)
    return min(timer.repeat(2 + int(1 / timer.timeit(1)), 1))


def limits() -> dict[str, float]:
    """The rate is the better of two libraries': torch's is a plain loop on a CPU without VNNI."""
    import onnx.parser

    square, large = torch.ones(SIDE, SIDE, dtype=torch.int8), torch.ones(10**8)
    by_torch = _least_seconds(lambda: torch._int_mm(square, square.T))
    bandwidth = large.nbytes / _least_seconds(large.sum)
    session = onnx_session(onnx.parser.parse_model(PRODUCT).SerializeToString())
    inputs = {"a": square.byte().numpy(), "b": square.numpy()}
    by_onnx = _least_seconds(lambda: session.run(None, inputs))
    return {
        "int8 G operations a second": 2 * SIDE**3 / min(by_torch, by_onnx) / 1e9,
        "memory GB a second": bandwidth / 1e9,
    }
