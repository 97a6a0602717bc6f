"""Asking on real single photos: people's own ambiguous questions, and made ones about what is held."""

import random
from collections.abc import Iterator

from tqdm import tqdm

from convqa.evaluation.dialogue import simulate
from convqa.evaluation.trial import Figures, Tally, Trial
from convqa.language.words import with_article
from convqa.photo import open_photo
from convqa.training.cases import NOTICEABLE
from convqa.training.data import Case, Data, Split, score

HELD = (
    "frisbee",
    "tennis racket",
    "baseball bat",
    "umbrella",
    "cell phone",
    "remote",
    "wine glass",
)
MADE_PHOTOS = 20
WITH_IT = 0.3  # of a thing's box, that lies in its holder's


def holding_cases(data: Data, split: Split) -> Iterator[tuple[Case, Case]]:
    """Two people, of whom one overlaps a thing and the other no such thing."""
    photos = [photo for photo in data.asked(split) if photo in data.instances]
    for photo in sorted(random.Random(0).sample(photos, len(photos)), key=data.small.__contains__):
        labels, boxes = data.instances[photo], data.boxes(photo)
        people = [
            (label.box, box)
            for label in labels
            if label.category == "person"
            and (box := data.fraction(photo, label.box)).area > 2 * NOTICEABLE
        ]
        for name in (name for name in HELD if name in boxes):
            shares = [(max(t.share_inside(box) for t in boxes[name]), own) for own, box in people]
            if len(shares) > 1 and min(shares)[0] == 0 and max(shares)[0] > WITH_IT:
                question = f"Is the person holding {with_article(name)}?"
                shared = {
                    "split": split,
                    "kind": "instance",
                    "photos": [photo],
                    "question": question,
                }
                yes, no = (
                    Case.model_validate(shared | {"meant": meant, "answers": [answer]})
                    for (_, meant), answer in ((max(shares), "yes"), (min(shares), "no"))
                )
                yield yes, no
                break


def asking(trial: Trial) -> Figures:
    bot, data, found = trial.bot, trial.data, Tally()
    rows = [row for row in data.rows("stripped") if row["split"] == trial.split]
    for row in tqdm(rows, "stripped", mininterval=10):
        photo = open_photo(data.path(number := row["photo"]))
        chat = bot.chat(photo)
        first, last = chat.say(row["question"]), chat.say(row["reply"])
        whole = bot.chat(photo).say(row["original"])
        found.add("stripped: asks", number, first.kind == "clarify")
        for name, reply in (("first guess", first), ("after the reply", last), ("whole", whole)):
            found.add(f"stripped: {name}", number, score(reply.answer, row["answers"]))
    for _, cases in zip(range(MADE_PHOTOS), holding_cases(data, trial.split), strict=False):
        photo = open_photo(data.path(number := cases[0].photos[0]))
        for case in cases:
            replies = simulate(bot.chat(photo), case, data.meant_box(case, []))
            found.add("holding: asks", number, len(replies) > 1)
            found.add("holding: first guess", number, score(replies[0].answer, case.answers))
            found.add(
                "holding: after the dialogue", number, score(replies[-1].answer, case.answers)
            )
    return found.figures()
