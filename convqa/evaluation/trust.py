"""Whether confidence means what it says."""

import numpy as np

from convqa.evaluation.trial import Figures, Trial, percent
from convqa.runtime.ops import Array
from convqa.training.data import score

BINS = 10


def calibration_error(confidence: Array, right: Array) -> float:
    bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
    return round(float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right)), 3)


def trust(trial: Trial) -> Figures:
    figures, lines = {}, {}
    for name, is_vqa in (("VQA v2", True), ("OK-VQA and A-OKVQA", False)):
        rows = [
            (reply.confidence, score(reply.answer, question.answers))
            for question, reply in trial.answered.items()
            if (question.source == "vqa_v2") == is_vqa and reply.confidence is not None
        ]
        if rows:
            confidence, right = np.array(sorted(rows, reverse=True)).T
            error = calibration_error(confidence, right)
            figures[name] = {"expected calibration error": error, "accuracy": percent(right)}
            lines[name] = [
                (c, 1 - right[: max(int(c * len(right)), 1)].mean())
                for c in np.linspace(0.1, 1, 19)
            ]
    trial.plot("risk", ("Coverage: surest answers kept (%)", "Risk: wrong among them (%)"), lines)
    return figures
