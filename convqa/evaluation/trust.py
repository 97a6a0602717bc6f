"""Whether confidence means what it says, and whether text is really read."""

from itertools import islice

import numpy as np

from convqa.evaluation.trial import Figures, Trial, percent
from convqa.runtime.ops import Array
from convqa.training.data import score
from convqa.training.signs import asked_signs, drawn_signs

BINS = 10
SIGNS = 50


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


def reading(trial: Trial) -> Figures:
    drawn = drawn_signs(trial.data, list(trial.sample), trial.bot.settings.usual_words)
    figures = {}
    for name, signs in (
        ("drawn words", islice(drawn, SIGNS)),
        ("people's questions", asked_signs(trial.bot.language, trial.data, trial.split)),
    ):
        replies = [(trial.bot.chat(each.image).say(each.question), each.answers) for each in signs]
        if rows := [(r.confidence or 0, score(r.answer, answers)) for r, answers in replies]:
            confidence, right = np.array(rows).T
            figures[name] = {
                "exact": percent(right),
                "mean confidence": percent(confidence),
                "expected calibration error": calibration_error(confidence, right),
            }
    return figures
