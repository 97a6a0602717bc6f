"""Things and places, on single full-size photos against people's boxes."""

import random
import re
from statistics import mode

from PIL import Image, ImageOps
from tqdm import tqdm

from convqa.answering.protocol import View
from convqa.evaluation.trial import Figures, Tally, Trial
from convqa.geometry import Box
from convqa.language import nouns
from convqa.language.question import how_many
from convqa.photo import open_photo
from convqa.reply import Reply
from convqa.training.cases import about
from convqa.training.data import score

PHOTOS, COLOURED = 100, 40
COUNTS, MOST_COUNTED = 2, 10  # questions about each photo; people boxed no more with care
COLOURS = "red orange yellow green blue purple pink brown black white gray".split()
SMALLEST, LARGEST = 0.01, 0.3  # of a photo, for a thing that is clicked
CLICKS = 2  # on each photo, anywhere in the middle three fifths of a box
OFF_CENTRE = 0.1  # of the width, for a thing to be on one side
SYNONYMS = {"couch": "sofa", "tv": "television", "refrigerator": "fridge", "airplane": "plane"}


def _is_named(answer: str, category: str) -> bool:
    names = {nouns.head(category), SYNONYMS.get(category)}
    return bool(set(answer.split()) & (nouns.PEOPLE if category == "person" else names))


def _holds(reply: Reply, box: Box, size: tuple[int, int]) -> bool:
    return reply.box is not None and Box(*reply.box).iou(box.scaled(*size)) >= 0.5


def _clicks(trial: Trial, photo: int, image: Image.Image, found: Tally, rng: random.Random) -> None:
    labelled = [(name, box) for name, each in trial.data.boxes(photo).items() for box in each]
    wanted = [each for each in labelled if SMALLEST <= each[1].area <= LARGEST]
    for category, box in rng.sample(wanted, len(wanted))[:CLICKS]:
        x, y = (box[i] + (box[i + 2] - box[i]) * rng.uniform(0.2, 0.8) for i in (0, 1))
        if not any(other.contains(x, y) and other.area < box.area for _, other in labelled):
            chat = trial.bot.chat(image)
            clicked = chat.point(x * image.width, y * image.height)
            found.add("click: boxed right", photo, _holds(clicked, box, image.size))
            named = chat.say("What is this?").answer or ""
            found.add("click: named right", photo, _is_named(named, category))


def _lone(trial: Trial, photo: int, image: Image.Image, found: Tally, rng: random.Random) -> None:
    def say(image: Image.Image, text: str) -> Reply:
        return trial.bot.chat(image).say(text)

    boxes = trial.data.boxes(photo)
    lone = [
        (name, box) for name, (box, *more) in boxes.items() if not more and box.area >= SMALLEST
    ]
    for category, box in rng.sample(lone, len(lone))[:1]:
        found.add("show me", photo, _holds(say(image, f"show me the {category}"), box, image.size))
        asked = say(image, about(category, rng))
        found.add("a lone thing is asked about", photo, asked.kind == "clarify")
        if abs(box.centre[0] - 0.5) > OFF_CENTRE:
            sides = ("left", "right") if box.centre[0] < 0.5 else ("right", "left")
            for each, side in zip((image, ImageOps.mirror(image)), sides, strict=True):
                said = say(each, f"Is the {category} on the left or the right?")
                found.add("left or right, also mirrored", photo, said.answer == side)


def _counts(trial: Trial, photo: int, image: Image.Image, found: Tally, rng: random.Random) -> None:
    """The questions are made from boxes, so BLIP has not been trained on them."""
    boxes = trial.data.boxes(photo)
    names = [
        n for n, b in boxes.items() if len(b) < MOST_COUNTED and max(e.area for e in b) > SMALLEST
    ]
    for name in rng.sample(names, len(names))[:COUNTS]:
        question, truth = how_many(name), [str(len(boxes[name]))]
        ((look,),) = trial.bot.answerer.predict(open_photo(image), [question], [View()])
        said = trial.bot.chat(image).say(question)
        own, plain = score(said.answer, truth), score(look.written().text, truth)
        found.add("count", photo, own)
        found.add("count, plain BLIP", photo, plain)
        found.add("count, less plain BLIP", photo, own - plain)
        if said.answer != "0":
            found.add("count: as many highlighted", photo, str(len(said.boxes)) == said.answer)


def _colours(trial: Trial, found: Tally, rng: random.Random) -> None:
    """People's answers to "What color is the …?" give a right colour, and so a wrong one."""
    known = [
        (each.photo, match[1], colour)
        for each in trial.data.questions
        if each.split == trial.split and each.photo not in trial.data.small
        if (match := re.fullmatch(r"what colou?r is the (\w+)\?", each.question.lower()))
        if (colour := mode(each.answers)) in COLOURS
    ]
    for photo, noun, colour in tqdm(known[:COLOURED], "colours", mininterval=10):
        wrong = rng.choice(sorted(set(COLOURS) - nouns.like_colours(colour)))
        for name, said in (("a right colour is doubted", colour), ("a wrong one is caught", wrong)):
            reply = trial.bot.chat(trial.data.path(photo)).say(f"Is the {said} {noun} clean?")
            found.add(name, photo, reply.reason == "absent" or reply.text.startswith("I see no"))


def things(trial: Trial) -> Figures:
    data, found, rng = trial.data, Tally(), random.Random(0)
    photos = [p for p in data.asked(trial.split) if p in data.instances and p not in data.small]
    for photo in tqdm(rng.sample(photos, len(photos))[:PHOTOS], "things", mininterval=10):
        image = data.image(photo)
        for measure in (_clicks, _lone, _counts):
            measure(trial, photo, image, found, rng)
    _colours(trial, found, rng)
    return found.figures()
