"""The dialogue, against a simulated user who knows what is meant but never the answer."""

import random
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from convqa.chat import Chat
from convqa.dialogue import places
from convqa.dialogue.question import parse
from convqa.dialogue.reading import Stress
from convqa.geometry import Box
from convqa.perception.photo import open_photo
from convqa.reply import Reply
from convqa.training.cases import scenes
from convqa.training.data import Case, accepts, score
from convqa.training.evaluation.trial import Figures, Trial, percent
from convqa.training.fit_awcf import named

MAX_REPLIES = 4
REFERENCE_PHOTOS = 60
SWEEP = (0.0, 0.15, 0.3, 0.5, 0.7, 0.85, 1.0)
Found = defaultdict[str, list[float]]


@dataclass(frozen=True)
class Outcome:
    """What a question leads to at each Tr of the sweep, and how sure the plain answer is."""

    by_threshold: dict[float, float]
    confidence: float


def _fraction(chat: Chat, reply: Reply) -> Box:
    assert chat.photo is not None and reply.box is not None
    return Box(*reply.box).scaled(1 / chat.photo.size[0], 1 / chat.photo.size[1])


def simulate(chat: Chat, case: Case, meant: Box | None) -> list[Reply]:
    replies = [chat.say(case.question)]
    while (last := replies[-1]).kind == "clarify" and len(replies) <= MAX_REPLIES:
        if last.asks == "region":
            yes = accepts(_fraction(chat, last), meant)
        else:
            wanted = str(case.meant).lower().split() if case.kind == "phrase" else []
            yes = (
                np.mean([word in wanted for word in (last.phrase or "").lower().split()]).item()
                > 0.5
            )
        replies.append(chat.say("yes" if yes else "no"))
    return replies


def _matches_instance(trial: Trial, chat: Chat, photo: int, asked: list[Reply]) -> list[float]:
    instances = named(asked[0].question or "", trial.data.boxes(photo)) if asked else []
    boxes = [_fraction(chat, reply) for reply in asked if reply.asks == "region"]
    return [max(box.iou(each) for each in instances) >= 0.5 for box in boxes if len(instances) > 1]


def _ambiguous(trial: Trial, found: Found) -> list[Outcome]:
    bot, outcomes = trial.bot, []
    for case in tqdm(
        sorted(trial.data.cases(trial.split), key=lambda c: c.photos), "cases", mininterval=10
    ):
        image, parts = trial.data.scene(case.photos)
        photo, meant = open_photo(image), trial.data.meant_box(case, parts)
        chat = bot.chat(photo)
        *asked, last = simulate(chat, case, meant)
        reader, question = bot.reader(photo), parse(case.question)
        whole = reader.look(question, Stress())
        found[f"{case.kind}: plain BLIP"].append(score(whole.written().text, case.answers))
        found[f"{case.kind}: after the dialogue"].append(score(last.answer, case.answers))
        found[f"{case.kind}: asks"].append(bool(asked))
        found["ends within Tr"].append(
            last.kind == "answer" and abs(last.gamma5 - last.gamma6) <= bot.threshold
        )
        if asked:
            found["questions per clarified case (x 100)"].append(len(asked))
        if case.kind == "instance":
            found["highlights on a real instance"] += _matches_instance(
                trial, chat, case.photos[0], asked
            )
        if last.box:
            stress = chat.history[-1].memory.topic.stress
            pinned, unpinned = (
                score(bot.settings.answers[int(look.chances[1:].argmax()) + 1], case.answers)
                for look in (reader.look(question, stress), whole)
            )
            found["A-WCF's own gain from a pinned region"].append(pinned - unpinned)
        scores = {bot.threshold: score(last.answer, case.answers)}
        for threshold in SWEEP:
            chat = bot.chat(photo)
            chat.threshold = threshold
            scores[threshold] = score(simulate(chat, case, meant)[-1].answer, case.answers)
        outcomes.append(Outcome(scores, bot.answerer.answer(whole).confidence))
    return outcomes


def _single_photos(trial: Trial, found: Found) -> list[Outcome]:
    bot, outcomes, asked = trial.bot, [], trial.data.asked(trial.split)
    for scene in tqdm(scenes(trial.data, trial.split), "photos", mininterval=10):
        (number,) = scene.photos
        photo, truth = (
            open_photo(trial.data.path(number)),
            {q.question: q.answers for q in asked.get(number, [])},
        )
        for text, kind in scene.questions:
            chat = bot.chat(photo)
            reply = chat.say(text)
            is_refused = reply.kind == "notice"
            if kind == "absent":
                found["false premise caught"].append(is_refused)
                if all(each == "absent" for _, each in scene.questions):
                    found["false premise caught, POPE's things only"].append(is_refused)
            elif kind != "ordinary":
                found[f"made {kind} question: asks"].append(reply.kind == "clarify")
                found["highlights on a real instance"] += _matches_instance(
                    trial, chat, number, [reply]
                )
            else:
                plain = bot.chat(photo).answer(text)
                found["ordinary: refused"].append(is_refused)
                if reply.kind == "answer":
                    found["ordinary: `say` against `answer`"].append(
                        score(reply.answer, truth[text]) - score(plain.answer, truth[text])
                    )
                if number not in trial.data.small:
                    found["ordinary, full-size photo: asks"].append(reply.kind == "clarify")
                    chat = bot.chat(photo)
                    chat.threshold = 0
                    keen = chat.say(text) if reply.source != "smolvlm" else reply
                    gap = abs(keen.gamma5 - keen.gamma6) * (keen.kind == "clarify")
                    outcomes.append(
                        Outcome(
                            {t: gap > t for t in (bot.threshold, *SWEEP)}, plain.confidence or 0
                        )
                    )
    return outcomes


def dialogue(trial: Trial) -> Figures:
    found: Found = defaultdict(list)
    ambiguous, ordinary = _ambiguous(trial, found), _single_photos(trial, found)

    def at(threshold: float) -> tuple[float, float]:
        asks, right = (
            np.mean([o.by_threshold[threshold] for o in each]) for each in (ordinary, ambiguous)
        )
        return float(asks), float(right)

    def when_below(level: float) -> tuple[float, float]:
        """Asks whenever confidence is low, about the same candidates."""
        asks = np.mean([o.confidence < level for o in ordinary])
        return float(asks), float(
            np.mean([o.by_threshold[0 if o.confidence < level else 1] for o in ambiguous])
        )

    if ambiguous and ordinary:
        trial.plot(
            "asking",
            ("Asks on ordinary questions (%)", "Accuracy on ambiguous cases (%)"),
            {
                "the γ gate, as Tr varies": [at(threshold) for threshold in SWEEP],
                "ask whenever confidence is low": [when_below(level / 10) for level in range(11)],
                f"shipped Tr = {trial.bot.threshold}": [at(trial.bot.threshold)],
            },
        )
    return {name: percent(values) for name, values in sorted(found.items())}


def references(trial: Trial) -> Figures:
    """How often people's words pick the right one among the true instances of its category."""
    found: Found = defaultdict(list)
    labelled = [
        (p, rows)
        for p, rows in trial.data.labels("references").items()
        if rows[0].split == trial.split
    ]
    for photo, rows in tqdm(
        random.Random(0).sample(labelled, len(labelled))[:REFERENCE_PHOTOS],
        "references",
        mininterval=10,
    ):
        reader = trial.bot.reader(open_photo(trial.data.path(photo)))
        for row in rows[:8]:
            meant = trial.data.fraction(photo, row.box)
            like = max(trial.data.boxes(photo).values(), key=lambda each: max(map(meant.iou, each)))
            right = max(like, key=meant.iou)
            boxes = sorted(like, key=lambda box: (box != right, -box.area))[:4]
            if len(boxes) > 1:
                boxes = places.in_order(boxes)
                by_place = places.placed(row.text, boxes)
                chosen = by_place or reader.choose(row.text.lower(), boxes)
                found["by chance"].append(1 / len(boxes))
                found["picks one"].append(chosen is not None)
                if chosen:
                    found[f"right, by {'place' if by_place else 'looks'}"].append(chosen == right)
    return {name: percent(values) for name, values in found.items()}
