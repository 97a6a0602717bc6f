"""Things and places, on single full-size photos against people's boxes."""

import random

from PIL import ImageOps
from tqdm import tqdm

from convqa.evaluation.trial import Figures, Tally, Trial
from convqa.geometry import Box
from convqa.language import nouns
from convqa.reply import Reply

PHOTOS = 120
SMALLEST, LARGEST = 0.01, 0.3  # of a photo, for a thing that is clicked
CLICKS = 2  # on each photo, anywhere in the middle three fifths of a box
OFF_CENTRE = 0.1  # of the width, for a thing to be on one side
SYNONYMS = {"couch": "sofa", "tv": "television", "refrigerator": "fridge", "airplane": "plane"}


def _is_named(answer: str, category: str) -> bool:
    names = {nouns.head(category), SYNONYMS.get(category)}
    return bool(set(answer.split()) & (nouns.PEOPLE if category == "person" else names))


def _holds(reply: Reply, box: Box, size: tuple[int, int]) -> bool:
    return reply.box is not None and Box(*reply.box).iou(box.scaled(*size)) >= 0.5


def things(trial: Trial) -> Figures:
    data, found, rng = trial.data, Tally(), random.Random(0)
    photos = [p for p in data.asked(trial.split) if p in data.instances and p not in data.small]
    for photo in tqdm(rng.sample(photos, len(photos))[:PHOTOS], "things", mininterval=10):
        image, boxes = data.image(photo), data.boxes(photo)
        labelled = [(category, box) for category, each in boxes.items() for box in each]
        wanted = [each for each in labelled if SMALLEST <= each[1].area <= LARGEST]
        for category, box in rng.sample(wanted, len(wanted))[:CLICKS]:
            x, y = (box[i] + (box[i + 2] - box[i]) * rng.uniform(0.2, 0.8) for i in (0, 1))
            if not any(other.contains(x, y) and other.area < box.area for _, other in labelled):
                chat = trial.bot.chat(image)
                clicked = chat.point(x * image.width, y * image.height)
                found.add("click: boxed right", photo, _holds(clicked, box, image.size))
                named = chat.say("What is this?").answer or ""
                found.add("click: named right", photo, _is_named(named, category))
        lone = [(c, box) for c, box in labelled if len(boxes[c]) == 1 and box.area >= SMALLEST]
        for category, box in rng.sample(lone, len(lone))[:1]:
            shown = trial.bot.chat(image).say(f"show me the {category}")
            found.add("show me", photo, _holds(shown, box, image.size))
            if abs(box.centre[0] - 0.5) > OFF_CENTRE:
                sides = ("left", "right") if box.centre[0] < 0.5 else ("right", "left")
                for each, side in zip((image, ImageOps.mirror(image)), sides, strict=True):
                    said = trial.bot.chat(each).say(f"Is the {category} on the left or the right?")
                    found.add("left or right, also mirrored", photo, said.answer == side)
    return found.figures()
