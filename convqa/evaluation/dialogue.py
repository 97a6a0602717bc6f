"""The dialogue, against a simulated user who knows what is meant but never the answer."""

import random
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from tqdm import tqdm

from convqa.answering.protocol import View
from convqa.bot import Bot
from convqa.chat import Chat
from convqa.dialogue import places
from convqa.dialogue.belief import Likelihood
from convqa.dialogue.dispatch import Dialogue
from convqa.dialogue.manager import Manager, Turn
from convqa.dialogue.referring import Resolver
from convqa.dialogue.state import Topic
from convqa.dialogue.wording import is_shown
from convqa.evaluation.trial import Figures, Tally, Trial
from convqa.explain.meaning import same_meaning
from convqa.geometry import Box
from convqa.language.question import Question
from convqa.photo import Photo, open_photo
from convqa.reply import Reply, Side
from convqa.scene.things import SIZE_POWER
from convqa.training.cases import scenes
from convqa.training.data import Case, accepts, score
from convqa.training.fit_awcf import named

MAX_REPLIES = 4
PHOTOS, REFERENCE_PHOTOS = 130, 40
SWEEP = (0.0, 0.15, 0.3, 0.5, 0.7, 0.85, 1.0)
REAL = "highlights on a real instance"


@dataclass(frozen=True)
class Outcome:
    """What a question leads to at each Tr of the sweep, and how sure the plain answer is."""

    by_threshold: dict[float, float]
    confidence: float


def _fraction(chat: Chat, reply: Reply) -> Box:
    assert chat.photo is not None and reply.box is not None
    return Box(*reply.box).scaled(1 / chat.photo.size[0], 1 / chat.photo.size[1])


def _is_meant(chat: Chat, case: Case, meant: Box | None, reply: Reply, side: Side) -> bool:
    if side == "region":
        return reply.box is not None and accepts(_fraction(chat, reply), meant)
    wanted = str(case.meant).lower().split() if case.kind == "phrase" else []
    words = (reply.phrase or "").lower().split()
    return 2 * sum(word in wanted for word in words) > len(words)


def simulate(chat: Chat, case: Case, meant: Box | None) -> list[Reply]:
    replies = [chat.say(case.question)]
    while (side := replies[-1].asks) and len(replies) <= MAX_REPLIES:
        replies.append(chat.say("yes" if _is_meant(chat, case, meant, replies[-1], side) else "no"))
    return replies


def _matches_instance(trial: Trial, chat: Chat, photo: int, asked: list[Reply]) -> list[float]:
    instances = named(asked[0].question or "", trial.data.boxes(photo)) if asked else []
    boxes = [_fraction(chat, reply) for reply in asked if reply.asks == "region"]
    return [max(box.iou(each) for each in instances) >= 0.5 for box in boxes if len(instances) > 1]


class _NoUpdate(Manager):
    def update(self, topic: Topic, likelihood: Likelihood) -> Turn:
        return super().update(topic, dict.fromkeys(likelihood, 1.0))


def _without_update(bot: Bot, photo: Photo, threshold: float, asks: bool) -> Dialogue:
    """Replies are heard, but leave the belief, and so γ, where it was."""
    whole = bot.dialogue(photo, threshold, asks)
    return replace(whole, manager=_NoUpdate(whole.vision, whole.reader, threshold, asks))


def _loop(
    found: Tally, label: str, case: Case, meant: Box | None, chat: Chat, replies: list[Reply]
) -> None:
    last = replies[-1]
    settles = last.kind == "answer" and last.trace[-1].stage == "settled"
    found.add(f"clarified: settles{label}", case.photos, settles)
    agrees = settles and _is_meant(chat, case, meant, last, "phrase" if meant is None else "region")
    found.add(f"clarified: settles on what is meant{label}", case.photos, agrees)
    found.add(f"clarified: right{label}", case.photos, score(last.answer, case.answers))


def _ambiguous(trial: Trial, found: Tally) -> list[Outcome]:
    bot, outcomes = trial.bot, []
    for case in tqdm(
        sorted(trial.data.cases(trial.split), key=lambda c: c.photos), "cases", mininterval=10
    ):
        image, parts = trial.data.scene(case.photos)
        photo, meant, scene = open_photo(image), trial.data.meant_box(case, parts), case.photos
        chat = bot.chat(photo)
        *asked, last = simulate(chat, case, meant)
        ((whole,),) = bot.answerer.predict(photo, [Question(case.question).worded()], [View()])
        found.add(f"{case.kind}: plain BLIP", scene, score(whole.written().text, case.answers))
        found.add(f"{case.kind}: after the dialogue", scene, score(last.answer, case.answers))
        found.add(f"{case.kind}: asks", scene, bool(asked))
        if asked:
            _loop(found, "", case, meant, chat, [*asked, last])
            deaf = Chat(partial(_without_update, bot), photo, bot.threshold, asks=True)
            _loop(found, ", with the update off", case, meant, deaf, simulate(deaf, case, meant))
            for each in (c for c in asked[-1].candidates if c.box and c.box == last.box):
                found.add("the chosen candidate had an answer shown", scene, is_shown(each))
                if is_shown(each):
                    is_kept = same_meaning(each.answer, last.answer or "")
                    found.add("a shown answer is overturned", scene, not is_kept)
            found.add("questions per clarified case (x 100)", scene, len(asked))
        if case.kind == "instance":
            found.add(REAL, scene, *_matches_instance(trial, chat, case.photos[0], asked))
        if last.box:
            topic = chat.history[-1].memory.topic
            pinned = bot.vision(photo).predict(topic.question, topic.stress)
            with_pin, without = (
                score(max(bot.settings.answers[1:], key=each.prob), case.answers)
                for each in (pinned, whole)
            )
            found.add("A-WCF's own gain from a pinned region", scene, with_pin - without)
        scores = {bot.threshold: score(last.answer, case.answers)}
        for threshold in SWEEP if trial.plots else ():
            chat = bot.chat(photo)
            chat.threshold = threshold
            scores[threshold] = score(simulate(chat, case, meant)[-1].answer, case.answers)
        outcomes.append(Outcome(scores, whole.answer().confidence))
    return outcomes


def _single_photos(trial: Trial, found: Tally) -> list[Outcome]:
    bot, outcomes, asked = trial.bot, [], trial.data.asked(trial.split)
    for scene in tqdm(
        scenes(bot.language, trial.data, trial.split, most=PHOTOS), "photos", mininterval=10
    ):
        (number,) = scene.photos
        photo = open_photo(trial.data.path(number))
        truth = {q.question: q.answers for q in asked.get(number, [])}
        for text, kind in scene.questions:
            chat = bot.chat(photo)
            reply = chat.say(text)
            if kind == "absent":
                is_caught = reply.reason == "absent"
                found.add("false premise caught", number, is_caught)
                if all(each == "absent" for _, each in scene.questions):
                    found.add("false premise caught, POPE's things only", number, is_caught)
            elif kind != "ordinary":
                found.add(f"made {kind} question: asks", number, reply.kind == "clarify")
                found.add(REAL, number, *_matches_instance(trial, chat, number, [reply]))
            else:
                plain = bot.chat(photo).answer(text)
                right = score(reply.answer, truth[text])
                found.add("ordinary: refused", number, reply.kind == "notice")
                found.add("ordinary: asks", number, reply.kind == "clarify")
                found.add("ordinary: accuracy of `say`", number, right)
                found.add(
                    "ordinary: accuracy of `answer`", number, score(plain.answer, truth[text])
                )
                chat = bot.chat(photo)
                chat.threshold = 0
                keen = chat.say(text) if trial.plots and reply.source != "smolvlm" else reply
                gap = abs(keen.gamma5 - keen.gamma6) * (keen.kind == "clarify")
                asks: dict[float, float] = {t: gap > t for t in (bot.threshold, *SWEEP)}
                outcomes.append(Outcome(asks, plain.confidence or 0))
    return outcomes


def dialogue(trial: Trial) -> Figures:
    found = Tally()
    ambiguous, ordinary = _ambiguous(trial, found), _single_photos(trial, found)

    def at(threshold: float) -> tuple[float, float]:
        asks, right = (
            np.mean([o.by_threshold[threshold] for o in each]) for each in (ordinary, ambiguous)
        )
        return float(asks), float(right)

    def when_below(level: float) -> tuple[float, float]:
        """Asks whenever confidence is low and, like the gate, only where readings differ."""
        asks = np.mean([o.by_threshold[0] and o.confidence < level for o in ordinary])
        return float(asks), float(
            np.mean([o.by_threshold[0 if o.confidence < level else 1] for o in ambiguous])
        )

    if ambiguous and ordinary and trial.plots:
        trial.plot(
            "asking",
            ("Asks on ordinary questions (%)", "Accuracy on ambiguous cases (%)"),
            {
                "the γ gate, as Tr varies": [at(threshold) for threshold in SWEEP],
                "ask whenever confidence is low": [when_below(level / 10) for level in range(11)],
                f"shipped Tr = {trial.bot.threshold}": [at(trial.bot.threshold)],
            },
        )
    return found.figures()


def references(trial: Trial) -> Figures:
    """How often people's words pick the right one among the true instances of its category."""
    found = Tally()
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
        vision = trial.bot.vision(open_photo(trial.data.path(photo)))
        for row in rows[:8]:
            meant = trial.data.fraction(photo, row.box)
            kind, like = max(
                trial.data.boxes(photo).items(), key=lambda c: max(map(meant.iou, c[1]))
            )
            right = max(like, key=meant.iou)
            boxes = sorted(like, key=lambda box: (box != right, -box.area))[:4]
            if len(boxes) > 1:
                boxes = places.in_order(boxes)
                resolver = Resolver(trial.bot.language, vision)
                mention = resolver.mention(row.text)
                likelihood = (
                    resolver.described(mention, kind, {b: b.area**SIZE_POWER for b in boxes}) or {}
                )
                left = [box for box, value in likelihood.items() if value]
                found.add("by chance", photo, 1 / len(boxes))
                found.add("picks one", photo, len(left) == 1)
                if len(left) == 1:
                    found.add("the pick is right", photo, left == [right])
    return found.figures()
