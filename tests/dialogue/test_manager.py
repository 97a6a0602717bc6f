"""The dialogue's logic, with a table in place of the models."""

from dataclasses import dataclass, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from convqa.dialogue import wording
from convqa.dialogue.manager import MAX_ROUNDS, MAX_UNCLEAR, Manager
from convqa.dialogue.protocols import Answer, Reading, Survey
from convqa.dialogue.referring import NOTHING, Conversation
from convqa.geometry import Box
from convqa.language.intents import interpret

FIGURE_4 = "Is the boy wearing protective headgear playing basketball?"
BOXES = tuple(Box(i / 4, 0.1, (i + 1) / 4, 0.9) for i in range(4))
TR = 0.4


@dataclass
class Table:
    regions: int = 2
    agree: bool = False
    size = (400, 100)

    def survey(self, question):
        return Survey(BOXES[: self.regions] if question.subject else ())

    def read(self, question, stress, gamma5=None):
        box = BOXES.index(stress.box) + 1 if stress.box in BOXES else 0
        text = "same" if self.agree else f"{box} {stress.phrase or 'whole'}"
        return Reading(Answer(text, 0.9), 0.5 if gamma5 is None else gamma5)

    def weigh(self, question, stress, points):
        boxes = sum(isinstance(point, Box) for point in points)
        gamma5 = 0.1 if boxes > 1 else 0.85 if len(points) - boxes > 1 else 0.5
        rivals = tuple((p, self.read(question, stress.on(p)).answer) for p in points)
        return Reading(self.read(question, stress).answer, gamma5, rivals)

    def choose(self, description, boxes):
        return None

    def locate(self, x, y, noun):
        return Box(x, y, x + 0.01, y + 0.01)


def talk(*messages, vision=None, threshold=TR, asks=True):
    conversation, topic, replies = (
        Conversation(Manager(vision or Table(), threshold, asks)),
        NOTHING,
        [],
    )
    for message in messages:
        topic, reply = conversation.respond(topic, interpret(message))
        replies.append(reply)
    return replies


def test_figure_4_region_no_phrase_yes_final_answer():
    region, phrase, final = talk(FIGURE_4, "no", "yes")
    assert (region.asks, region.box, region.answer) == ("region", (0, 10, 100, 90), "0 whole")
    assert (phrase.asks, phrase.phrase) == ("phrase", "playing basketball")
    assert (final.kind, final.answer) == ("answer", "2 playing basketball")
    assert [(step.stage, step.gamma5) for step in final.trace] == [
        ("asking", 0.1),
        ("updated", pytest.approx(0.55)),  # no lowers γ6
        ("asking", 0.85),
        ("updated", pytest.approx(0.925)),  # yes raises γ5
        ("settled", 0.5),
    ]


@pytest.mark.parametrize(("threshold", "kind"), [(0.79, "clarify"), (0.81, "answer")])
def test_it_asks_only_above_tr(threshold, kind):
    assert talk("What color is the bus?", threshold=threshold)[0].kind == kind


def test_it_does_not_ask_when_the_readings_agree():
    assert talk("What color is the bus?", vision=Table(agree=True))[0].kind == "answer"


@pytest.mark.parametrize("question", ["Is the food hot?", "What is the couple doing?"])
def test_it_does_not_ask_which_stuff_or_group(question):
    whole, placed = talk(question, "the left one")
    assert (whole.answer, placed.answer) == ("0 whole", "1 whole")


def test_the_last_candidate_is_assumed_and_can_still_be_refused():
    _, assumed, refused = talk("What color is the bus?", "no", "no")
    assert (assumed.answer, assumed.assumed) == ("2 whole", True)
    assert refused.kind == "notice"


def test_just_answer_lists_the_readings():
    (reply,) = talk("What color is the bus?", asks=False)
    assert (reply.kind, reply.trace[-1].stage) == ("answer", "unsettled")
    assert [each.answer for each in reply.candidates] == ["1 whole", "2 whole"]


def test_an_unclear_reply_moves_nothing():
    asked, again = talk("What color is the bus?", "banana")
    assert again.model_dump(exclude={"text"}) == asked.model_dump(exclude={"text"})


class Hasty(Table):
    def weigh(self, question, stress, points):
        reading = super().weigh(question, stress, points)
        rivals = tuple((p, Answer(f"glanced {a.text}", 0.3)) for p, a in reading.rivals)
        return replace(reading, rivals=rivals)


def test_a_closer_look_that_overturns_an_offered_answer_says_so():
    asked, final = talk("What color is the bus?", "yes", vision=Hasty())
    assert "maybe glanced 1" in asked.text
    assert (final.answer, "closer look" in final.text) == ("1 whole", True)
    assert "closer look" not in talk("What color is the bus?", "yes")[1].text


@pytest.mark.parametrize("message", ["both", "skip"])
def test_listed_answers_are_never_from_a_glance(message):
    _, listed = talk("What color is the bus?", message, vision=Hasty())
    assert [each.answer for each in listed.candidates] == ["1 whole", "2 whole"]


def test_the_first_guess_is_said_once():
    first, second = talk("What color is the bus?", "no", vision=Table(3))
    assert ("0 whole" in first.text, "0 whole" in second.text) == (True, False)


def test_alternatives_to_an_unsure_answer_differ_from_it_and_each_other():
    others = tuple((text, 0.1) for text in ("road", "street", "on street", "city"))
    assert wording.answer(Answer("on road", 0.3, runners_up=others)).endswith("street or city.")


def test_numbers_stay_with_their_candidates():
    *_, reply = talk("What color is the bus?", "no", "no", "4", vision=Table(4))
    assert reply.answer == "4 whole"


REPLIES = [
    "yes",
    "no",
    "2",
    "9",
    "both",
    "none",
    "skip",
    "the other one",
    "the left one",
    "not the left one",
    "not the right one",
    "the red one",
    "hmm",
    "playing",
]


@given(
    st.sampled_from([FIGURE_4, "What color is the bus?"]),
    st.integers(0, 4),
    st.floats(0, 1),
    st.lists(st.sampled_from(REPLIES), min_size=12, max_size=12),
)
def test_any_replies_end_and_repeat_no_question(question, regions, threshold, messages):
    replies = talk(question, *messages, vision=Table(regions), threshold=threshold)
    end = next(index for index, reply in enumerate(replies) if reply.kind != "clarify")
    assert end <= MAX_ROUNDS + MAX_UNCLEAR
    for each in (*replies, *(step for reply in replies for step in reply.trace)):
        assert 0 <= each.gamma5 <= 1
    answered = [
        reply.box if reply.asks == "region" else reply.phrase
        for reply, message in zip(replies[:end], messages, strict=False)
        if message in ("yes", "no", "the other one")
    ]
    assert len(set(answered)) == len(answered)


@pytest.mark.parametrize(
    ("thing", "follow_up", "keeps"),
    [
        ("man", "What is he holding?", True),
        ("man", "What is she holding?", False),
        ("dog", "Is he asleep?", True),
        ("bus", "Is it moving?", True),
        ("bus", "Is the bus old?", True),
        ("bus", "Is it raining?", False),
        ("bus", "Is he smiling?", False),
        ("bus", "What color is the car?", False),
    ],
)
def test_the_pin_holds_only_for_the_same_thing(thing, follow_up, keeps):
    *_, reply = talk(f"What color is the {thing}?", "2", follow_up)
    assert (reply.answer == "2 whole") is keeps
