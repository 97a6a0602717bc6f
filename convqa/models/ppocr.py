"""PP-OCRv6 small, frozen. RapidOCR's wheel holds the weights, and runs them on OpenVINO."""

from importlib.resources import files
from math import sqrt
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageChops

from convqa.runtime.ops import Array
from convqa.runtime.torch_backend import HAS_BF16

# The detector's time grows with the pixels. Lines are then cut from the photo at its full size.
FEWEST_PIXELS, MOST_PIXELS = 600_000, 3_200_000
LONGEST_SIDE, STRIDE = 4096, 32
LINE_HEIGHT, LEAST_WIDTH = 48, 160  # the library pads every line to 320, which doubles the time
WIDTH_STEP = 32  # each new width costs a compilation
FAINT, MARGIN = 12, 200  # of 255; pixels
LONGEST_LINE = 3200


def _bgr(image: Image.Image) -> Array:
    return np.ascontiguousarray(np.asarray(image)[..., ::-1])


def _used(image: Image.Image) -> tuple[int, int, int, int]:
    """Without wide plain margins: the detector overlooks a few words on an empty page."""
    paper = Image.new("RGB", image.size, image.getpixel((0, 0)))
    ink = ImageChops.difference(image, paper).point(lambda value: value > FAINT)
    x0, y0, x1, y1 = ink.getbbox() or (0, 0, 1, 1)
    right, bottom = min(x1 + MARGIN, image.width), min(y1 + MARGIN, image.height)
    return max(x0 - MARGIN, 0), max(y0 - MARGIN, 0), right, bottom


class PpOcr:
    """Not safe across threads."""

    def __init__(self) -> None:
        import convqa.runtime.quiet_openvino  # noqa: F401, I001  # before RapidOCR imports it
        from rapidocr import EngineType, RapidOCR

        models = files("rapidocr") / "models"  # given by path, they are never downloaded
        self._engine: Any = RapidOCR(
            params={
                "Global.log_level": "critical",
                "Global.use_cls": False,
                "Global.use_preprocess_img": False,
                "Global.use_vertical_padding": False,
                "Det.engine_type": EngineType.OPENVINO,
                "Det.model_path": str(models / "PP-OCRv6_det_small.onnx"),
                "Rec.model_path": str(models / "PP-OCRv6_rec_small.onnx"),
                "Det.limit_side_len": STRIDE,
                "Rec.engine_type": EngineType.OPENVINO,
                "Rec.rec_img_shape": [3, LINE_HEIGHT, LEAST_WIDTH],
                "EngineConfig.openvino.inference_num_threads": torch.get_num_threads(),
                "EngineConfig.openvino.enable_cpu_pinning": False,
                "EngineConfig.openvino.inference_precision_hint": "bf16" if HAS_BF16 else "f32",
            }
        )

    def detect(self, image: Image.Image) -> list[Array]:
        """(4, 2) for each line: its corners in pixels, clockwise from the top left."""
        image = image.crop(used := _used(image))
        pixels = image.width * image.height
        scale = sqrt(min(max(pixels, FEWEST_PIXELS), MOST_PIXELS) / pixels)
        scale = min(scale, LONGEST_SIDE / max(image.size))
        width, height = (max(round(side * scale / STRIDE), 1) * STRIDE for side in image.size)
        found = self._engine(_bgr(image.resize((width, height))), use_det=True, use_rec=False)
        quads = getattr(found, "boxes", None)
        back = image.width / width, image.height / height
        return [] if quads is None else [quad * back + used[:2] for quad in quads]

    def recognise(self, line: Image.Image) -> tuple[str, float]:
        """The text of one upright line, and the mean probability of its characters."""
        steps = max(round(LINE_HEIGHT * line.width / line.height / WIDTH_STEP), 1)
        line = line.resize((min(steps * WIDTH_STEP, LONGEST_LINE), LINE_HEIGHT))
        read = self._engine(_bgr(line), use_det=False, use_rec=True)
        return (read.txts[0].strip(), float(read.scores[0])) if read.txts else ("", 0.0)
