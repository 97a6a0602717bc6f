"""Pictures beyond COCO's kind: answers beside the stock models', and whole receipts."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from statistics import fmean

import numpy as np
from PIL import Image
from tqdm import tqdm

from convqa.dialogue.wording import UNSURE_BELOW
from convqa.evaluation.trial import Figures, Tally, Trial, percent
from convqa.evaluation.trust import calibration_error
from convqa.photo import open_photo
from convqa.reply import Reply
from convqa.training.everyday import ANSWERABLE, Picture, is_right, pictures

MOST_ASKED = 2  # about one picture: a room has eight
MOST_PICTURES = 20
# Pictures of each set, of which a peer gets the first question. Stock SmolVLM takes 20 s for each.
BLIP_PICTURES, SMOLVLM_PICTURES = 10, 2


def _sample(trial: Trial, kind: str, count: int = MOST_PICTURES) -> list[Picture]:
    return pictures(trial.data, kind, trial.split)[:count]


def everyday(trial: Trial) -> Figures:
    """Each question opens a chat. A question back is scored by its first guess."""
    tally, by_set, answers = Tally(), defaultdict(list), list[tuple[Reply, bool]]()
    quick = Tally()
    for kind in ANSWERABLE:
        for picture in tqdm(_sample(trial, kind), kind, mininterval=10):
            photo = open_photo(trial.data.picture(picture.name))
            for question, truths in picture.asked[:MOST_ASKED]:
                reply = trial.bot.chat(photo).say(question)
                by_set[kind].append(right := is_right(reply.answer, truths))
                tally.add(kind, picture.name, right)
                answers.append((reply, right))
                alone = trial.bot.chat(photo).answer(question)
                quick.add(kind, picture.name, is_right(alone.answer, truths))
    if not answers:
        return {}
    rated = [(r.confidence, right) for r, right in answers if r.confidence is not None]
    unanswerable = [
        trial.bot.chat(trial.data.picture(each.name)).say(each.asked[0][0])
        for each in _sample(trial, "unanswerable")
    ]
    return {
        "convqa": tally.figures(),
        "mean of the sets": round(100 * fmean(map(fmean, by_set.values())), 1),
        "the quick answerer alone": quick.figures(),
        "unhedged answers that are right": percent(r for c, r in rated if c >= UNSURE_BELOW),
        "expected calibration error": calibration_error(*np.array(rated, float).T),
        "replies": dict(Counter(r.reason or r.asks or r.source for r, _ in answers)),
        "unanswerable, declined or hedged": percent(
            r.kind == "notice" or (r.confidence or 1) < UNSURE_BELOW for r in unanswerable
        ),
    }


def stock(trial: Trial) -> Figures:
    """The stock models, on the first question about each picture."""
    from convqa.evaluation import peers  # imports transformers

    loaders: dict[str, tuple[Callable[[], peers.Peer], int]] = {
        "stock BLIP": (peers.stock_blip, BLIP_PICTURES),
        "stock SmolVLM-500M": (lambda: peers.stock_smolvlm(tiled=True), SMOLVLM_PICTURES),
    }
    figures: Figures = {}
    for name, (load, count) in loaders.items():
        sample = [each for kind in ANSWERABLE for each in _sample(trial, kind, count)]
        if not sample:
            continue
        peer, tally = load(), Tally()
        for picture in tqdm(sample, name, mininterval=10):
            question, truths = picture.asked[0]
            said = peers.from_file(peer, trial.data.picture(picture.name), question)
            tally.add(picture.kind, picture.name, is_right(said, truths))
        figures[name] = tally.figures()
    return figures


def _words(text: str) -> Counter[str]:
    return Counter(re.findall(r"[^\W_]+", text.upper()))


def reading(trial: Trial) -> Figures:
    """The share of a receipt's words, as runs of letters and digits, that reading it out gives."""
    tally = Tally()
    rows = [row for row in trial.data.rows("transcripts") if row["split"] == trial.split]
    for index, row in enumerate(tqdm(rows, "receipts", mininterval=10)):
        image, truth = (
            Image.open(trial.data.picture(row["picture"])),
            _words(" ".join(row["lines"])),
        )
        for name, turns in (("upright", 0), ("turned", index % 3 + 1)):
            reply = trial.bot.chat(image.rotate(90 * turns, expand=True)).say("What does it say?")
            read = _words(reply.answer or "")
            tally.add(f"words found, {name}", index, (truth & read).total() / truth.total())
            tally.add(f"words right, {name}", index, (truth & read).total() / max(read.total(), 1))
    return tally.figures()
