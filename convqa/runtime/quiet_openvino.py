"""OpenVINO, imported so that it reports no usage to its makers."""

import sys

sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]

import openvino as ov  # noqa: E402
import openvino.opset15 as op  # noqa: E402

__all__ = ["op", "ov"]
