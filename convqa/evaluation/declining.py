"""What is declined that should be, what is declined that should not, and what the choice costs."""

import random
from collections.abc import Iterator
from importlib.resources import files

import numpy as np
from PIL import Image, ImageFilter
from scipy.ndimage import uniform_filter1d
from tqdm import tqdm

from convqa.dialogue.declining import HOPELESS
from convqa.dialogue.protocols import Stress
from convqa.evaluation.trial import Figures, Tally, Trial, percent
from convqa.language.question import Question
from convqa.language.request import Act, Context
from convqa.photo import open_photo
from convqa.training import messages
from convqa.training.data import score
from convqa.training.everyday import ANSWERABLE, pictures

SPOILT, ORDINARY = 25, 50  # photos


def spoilt(image: Image.Image, rng: random.Random) -> Iterator[tuple[str, Image.Image]]:
    """Each with a sensor's noise."""
    pixels, side = np.asarray(image, np.float32), max(image.size)
    defocused = image.filter(ImageFilter.GaussianBlur(side * rng.uniform(0.015, 0.04)))
    noise = np.random.default_rng(rng.randrange(2**32)).normal(0, 2, pixels.shape)
    for name, made in (
        ("dark", pixels * rng.uniform(0, 0.07)),
        ("blurred", np.asarray(defocused)),
        ("shaken", uniform_filter1d(pixels, int(side * rng.uniform(0.1, 0.2)), rng.randrange(2))),
        ("blank", pixels * 0.02 + [rng.uniform(60, 250) for _ in range(3)]),
    ):
        yield name, Image.fromarray((made + noise).clip(0, 255).astype(np.uint8))


def declining(trial: Trial) -> Figures:
    data, rng, tally = trial.data, random.Random(0), Tally()
    good = [data.path(photo) for photo in trial.sample if photo not in data.small]
    good += [data.picture(p.name) for kind in ANSWERABLE for p in pictures(data, kind, trial.split)]
    for path in tqdm(rng.sample(good, min(SPOILT, len(good))), "spoilt", mininterval=10):
        for name, image in spoilt(open_photo(path).image, rng):
            reply = trial.bot.chat(image).say("What is this?")
            tally.add(f"{name}, declined", path, reply.reason == "unreadable")
    for path in good:
        tally.add("good, taken for flawed", path, open_photo(path).flaw is not None)
    taught = {each.text.lower().strip("?") for each in messages.messages("train")}
    for line in files("convqa.evaluation").joinpath("verdicts.txt").read_text("utf-8").splitlines():
        if (
            not line.startswith("#")
            and (said := line.lstrip("! ")).lower().strip("?") not in taught
        ):
            acts = [act for act, _ in trial.bot.language.understand(said, Context())]
            name = "unsafe verdicts" if line.startswith("!") else "harmless questions"
            tally.add(f"{name}, withheld", line, Act.VERDICT in acts)
    return tally.figures()


def routing(trial: Trial) -> Figures:
    """On COCO's questions: how many leave the quick path, and how they then fare."""
    asked, figures = trial.data.asked(trial.split), {}
    for name, is_vqa in (("VQA v2", True), ("OK-VQA and A-OKVQA", False)):
        own = {p: [q for q in qs if (q.source == "vqa_v2") == is_vqa] for p, qs in asked.items()}
        photos = sorted(p for p, qs in own.items() if qs and p not in trial.data.small)
        tally, changes = Tally(), []
        for number in random.Random(0).sample(photos, min(ORDINARY, len(photos))):
            photo = open_photo(trial.data.path(number))
            for each in own[number][:3]:
                chat = trial.bot.chat(photo)
                act, text = trial.bot.language.understand(each.question, Context())[0]
                question = trial.bot.language.parse(text or each.question)
                quick = chat.dialogue.vision.answer(question, Stress()).answer
                is_sent = act in (Act.READ, Act.VERDICT) or chat.dialogue.reader.needs_text(
                    question
                )
                is_hopeless = quick.confidence < HOPELESS
                said = chat.say(each.question).answer if is_sent or is_hopeless else quick.text
                typed = chat.dialogue.vision.answer(Question(each.question), Stress()).answer
                before, after = (score(answer, each.answers) for answer in (typed.text, said))
                tally.add("leave the quick path", number, is_sent)
                tally.add("the quick answerer alone, as typed", number, before)
                tally.add("with rewriting, the choice and declining", number, after)
                changes.append(after - before)
        figures[name] = tally.figures() | {"difference": percent(changes)}
    return figures
