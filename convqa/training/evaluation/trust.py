"""Whether confidence means what it says, and whether text is really read."""

import random

import numpy as np
from PIL import ImageDraw, ImageFont
from tqdm import tqdm

from convqa.dialogue.intents import Act, interpret
from convqa.perception.ops import Array
from convqa.reply import Reply
from convqa.training.data import score
from convqa.training.evaluation.trial import Figures, Trial, percent

BINS = 10
SIGNS = 50
PAINTS = (("white", "black"), ("darkgreen", "white"), ("gold", "black"), ("navy", "white"))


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
    asked = [
        (trial.bot.chat(trial.data.path(q.photo)).say(q.question), q.answers)
        for q in trial.data.questions
        if q.split == trial.split and interpret(q.question).act is Act.READ
    ]
    figures = {}
    for name, rows in (("drawn words", _drawn(trial)), ("people's questions", asked)):
        if rows:
            right = np.array([score(reply.answer, answers) for reply, answers in rows])
            confidence = np.array([reply.confidence or 0 for reply, _ in rows])
            figures[name] = {
                "exact": percent(right),
                "mean confidence": percent(confidence),
                "expected calibration error": calibration_error(confidence, right),
            }
    return figures


def _drawn(trial: Trial) -> list[tuple[Reply, tuple[str, ...]]]:
    """A word on a sign or a label, drawn at a random place and size on a real photo."""
    chance, rows = random.Random(0), list[tuple[Reply, tuple[str, ...]]]()
    words = [
        word for word in trial.bot.settings.usual_words if 4 <= len(word) <= 9 and word.isalpha()
    ]
    for photo in tqdm(
        [p for p in trial.sample if p not in trial.data.small][:SIGNS], "signs", mininterval=10
    ):
        image, word = (
            trial.data.image(photo),
            chance.choice([str.upper, str.title])(chance.choice(words)),
        )
        draw, font = (
            ImageDraw.Draw(image),
            ImageFont.load_default(image.width // chance.randint(10, 22)),
        )
        place = chance.uniform(0.3, 0.7) * image.width, chance.uniform(0.15, 0.85) * image.height
        x0, y0, x1, y1 = draw.textbbox(place, word, font, "mm")
        paper, ink = chance.choice(PAINTS)
        draw.rounded_rectangle((x0 - 16, y0 - 14, x1 + 16, y1 + 14), 6, paper, ink, 2)
        draw.text(place, word, ink, font, "mm")
        reply = trial.bot.chat(image).say(f"What does the {chance.choice(['sign', 'label'])} say?")
        rows.append((reply, (word,)))
    return rows
