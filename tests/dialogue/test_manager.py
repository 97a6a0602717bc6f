"""The dialogue's logic, with tables in place of the models."""

from dataclasses import dataclass, replace
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from convqa.dialogue import wording
from convqa.dialogue.dispatch import MAX_REQUESTS, Dialogue
from convqa.dialogue.manager import MAX_ROUNDS, MAX_UNCLEAR, Manager
from convqa.dialogue.protocols import Answer, Fit, Reading
from convqa.dialogue.state import Memory
from convqa.geometry import WHOLE, Box
from convqa.language.question import from_roles
from convqa.language.request import Act, Request
from convqa.language.words import joined
from convqa.scene.things import Thing
from convqa.training.messages import marked

BUS = "What color is the [bus]?"
FIGURE_4 = "Is the [boy] {wearing protective headgear} /playing basketball/?"
BOXES = tuple(Box(i / 4, 0.1, (i + 1) / 4, 0.9) for i in range(4))
TR = 0.4
NO_TEXT = SimpleNamespace(flaw=None, needs_text=lambda question: False)


class Marks:
    """A message is its own meaning, as `act: text`, with its mentions marked as in training."""

    def __init__(self):
        self.parsed = {}

    def understand(self, message, context):
        requests = []
        for part in message.split(" ; "):
            act, _, text = part.partition(": ") if part[0].islower() else ("question", "", part)
            words, roles, looks = marked(text)
            self.parsed[joined(words)] = from_roles(joined(words), roles, looks)
            requests.append(Request(Act(act), joined(words)))
        return requests

    def parse(self, text):
        return self.parsed.get(text) or from_roles(text, [], False)


@dataclass
class Table:
    """Regions 1 and 3 are blue and men; 2 and 4 are red and women."""

    count: int = 2
    agree: bool = False
    size = (400, 100)

    def is_lone(self, question):
        return self.count == 1

    def regions(self, question):
        return {box: 1 - box.x0 for box in BOXES[: self.count] if question.noun}

    def phrases(self, question):
        return dict(zip(question.phrases, (1, 3), strict=False))

    def is_absent(self, question):
        return question.noun == "unicorn"

    def answer(self, question, stress, gamma5=None):
        box = BOXES.index(stress.box) + 1 if stress.box in BOXES else 0
        text = "same" if self.agree else f"{box} {stress.phrase or 'whole'}"
        return Reading(Answer(text, 0.9), 0.5 if gamma5 is None else gamma5)

    def weigh(self, question, stress, belief):
        boxes = [] if stress.box else belief.possible("region")
        phrases = [] if stress.phrase else belief.possible("phrase")
        gamma5 = 0.1 * 2 / len(boxes) if len(boxes) > 1 else 0.85 if len(phrases) > 1 else 0.5
        rivals = tuple((p, self.answer(question, stress.on(p)).answer) for p in boxes + phrases)
        return Reading(self.answer(question, stress).answer, gamma5, rivals)

    def fits(self, description, boxes):
        truths = [{"blue", "man"}, {"red", "woman"}]
        holds = {box: truths[BOXES.index(box) % 2] & set(description.split()) for box in boxes}
        return {box: Fit(0.95, 3) if true else Fit(0.05, -3) for box, true in holds.items()}

    @property
    def looks(self):
        return self

    def colours(self, noun, boxes):
        return {box: Answer(("blue", "red")[BOXES.index(box) % 2], 0.9) for box in boxes}

    def shows(self, colour, noun):
        return False

    def lacks(self, colour, noun, boxes):
        return colour not in ("blue", "red")

    def locate(self, x, y, noun):
        return Thing(Box(x, y, x + 0.01, y + 0.01), "car", 0.9)

    def frame(self, question, stress):
        return stress.box or WHOLE


def talk(*messages, vision=None, threshold=TR, asks=True):
    manager = Manager(vision or Table(), NO_TEXT, threshold, asks)
    dialogue = Dialogue(Marks(), manager, lambda _: SimpleNamespace(vouched=set()))
    memory, replies = Memory(), []
    for each in messages:
        steps = (
            dialogue.say(memory, each) if isinstance(each, str) else dialogue.point(memory, *each)
        )
        *_, (memory, reply) = steps
        replies.append(reply)
    return replies


def test_figure_4_region_no_phrase_yes_final_answer():
    region, phrase, final = talk(FIGURE_4, "no", "yes")
    assert (region.asks, region.box, region.answer) == ("region", (0, 10, 100, 90), "0 whole")
    assert (phrase.asks, phrase.phrase) == ("phrase", "playing basketball")
    assert [each.phrase for each in phrase.candidates] == [
        "wearing protective headgear",
        "playing basketball",
    ]
    assert (final.kind, final.answer) == ("answer", "2 playing basketball")
    assert [(step.stage, step.gamma5) for step in final.trace] == [
        ("asking", 0.1),
        ("updated", 0.85),  # the next round starts from the γ that the reply led to
        ("asking", 0.85),
        ("updated", 0.5),
        ("settled", 0.5),
    ]


def test_a_description_leaves_those_that_it_fits_and_later_replies_build_on_it():
    four, two, final = talk(BUS, "pick: the {blue} [one]", "no", vision=Table(4))
    assert [each.number for each in two.candidates] == [1, 3]
    assert two.gamma6 < four.gamma6
    assert final.answer == "3 whole"


def test_naming_what_was_refused_takes_the_refusal_back():
    assert talk(BUS, "no", "number: 1", vision=Table(3))[-1].answer == "1 whole"


@pytest.mark.parametrize(("threshold", "kind"), [(0.79, "clarify"), (0.81, "answer")])
def test_it_asks_only_above_tr(threshold, kind):
    assert talk(BUS, threshold=threshold)[0].kind == kind


def test_it_does_not_ask_when_the_readings_agree():
    assert talk(BUS, vision=Table(agree=True))[0].kind == "answer"


@pytest.mark.parametrize("question", ["Is the [[food]] hot?", "What is the [[couple]] doing?"])
def test_it_does_not_ask_which_stuff_or_group(question):
    whole, placed = talk(question, "pick: the <left> [one]")
    assert (whole.answer, placed.answer) == ("0 whole", "1 whole")


def test_the_last_candidate_is_assumed_and_can_still_be_refused():
    _, assumed, refused = talk(BUS, "no", "no")
    assert (assumed.answer, assumed.assumed) == ("2 whole", True)
    assert refused.kind == "notice"


def test_just_answer_lists_the_readings():
    (reply,) = talk(BUS, asks=False)
    assert (reply.kind, reply.trace[-1].stage) == ("answer", "unsettled")
    assert [each.answer for each in reply.candidates] == ["1 whole", "2 whole"]


def test_an_unclear_reply_moves_nothing():
    asked, again = talk(BUS, "pick: the [banana]")
    assert again.model_dump(exclude={"text"}) == asked.model_dump(exclude={"text"})


@dataclass
class Hasty(Table):
    confidence: float = 0.9

    def weigh(self, question, stress, belief):
        reading = super().weigh(question, stress, belief)
        rivals = tuple((p, Answer(f"coarse {a.text}", self.confidence)) for p, a in reading.rivals)
        return replace(reading, rivals=rivals)


def test_a_closer_look_that_overturns_an_offered_answer_says_so():
    asked, final = talk(BUS, "yes", vision=Hasty())
    assert "coarse 1" in asked.text
    assert (final.answer, "closer look" in final.text) == ("1 whole", True)
    assert "closer look" not in talk(BUS, "yes")[1].text


def test_a_doubtful_answer_is_not_offered():
    asked, final = talk(BUS, "yes", vision=Hasty(confidence=0.6))
    assert "coarse" not in asked.text and "closer look" not in final.text


def test_candidates_are_named_by_their_looks_and_each_name_picks_its_own():
    question = "Is the [bus] old?"
    for index, each in enumerate(talk(question, vision=Table(2))[0].candidates):
        assert ("the blue bus on the left", "the red bus on the right")[index] == each.name
    for each in talk(question, vision=Table(4))[0].candidates:
        assert "blue" not in each.name  # two are, so it tells nothing
        assert talk(question, f"pick: {each.name}", vision=Table(4))[1].box == each.box


@pytest.mark.parametrize("message", ["all", "skip"])
def test_listed_answers_are_never_from_a_coarse_view(message):
    _, listed = talk(BUS, message, vision=Hasty())
    assert [each.answer for each in listed.candidates] == ["1 whole", "2 whole"]


def test_the_first_guess_is_said_once():
    first, second = talk(BUS, "no", vision=Table(3))
    assert ("0 whole" in first.text, "0 whole" in second.text) == (True, False)


def test_alternatives_to_an_unsure_answer_differ_from_it_and_each_other():
    others = tuple((text, 0.1) for text in ("road", "street", "on street", "city"))
    assert wording.answer(Answer("on road", 0.3, runners_up=others)).endswith("street or city.")


def test_numbers_stay_with_their_candidates():
    *_, reply = talk(BUS, "no", "no", "number: 4", vision=Table(4))
    assert reply.answer == "4 whole"


REPLIES = [
    *"yes no all none skip other unclear".split(),
    "number: 2",
    "number: 9",
    "pick: the <left> [one]",
    "exclude: the <left> [one]",
    "exclude: the <right> [one]",
    "pick: the {red} [one]",
    "pick: playing",
]


@given(
    st.sampled_from([FIGURE_4, BUS]),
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
        if message in ("yes", "no", "other")
    ]
    assert len(set(answered)) == len(answered)


@pytest.mark.parametrize(
    ("thing", "follow_up", "keeps"),
    [
        ("man", "What is [he] holding?", True),
        ("man", "What is [she] holding?", False),
        ("person", "What is [she] holding?", True),
        ("person", "What is [he] holding?", False),
        ("dog", "Is [he] asleep?", True),
        ("bus", "Is [it] moving?", True),
        ("bus", "Is the [bus] old?", True),
        ("bus", "Is it raining?", False),
        ("bus", "Is [he] smiling?", False),
        ("bus", "What color is the [car]?", False),
    ],
)
def test_the_pin_holds_only_for_the_same_thing(thing, follow_up, keeps):
    *_, reply = talk(f"What color is the [{thing}]?", "number: 2", follow_up)
    assert (reply.answer == "2 whole") is keeps


@pytest.mark.parametrize("between", ["Is this a park?", "What is the [unicorn] doing?", "remark"])
def test_a_chosen_thing_is_let_go_but_not_forgotten(between):
    *_, other, back = talk("What is the [man] doing?", "number: 2", between, "Is [his] (hat) red?")
    assert other.box is None
    assert (back.answer, back.question) == ("2 whole", "Is the man's hat red?")


def test_he_after_the_woman_is_the_other_person():
    *_, reply = talk("What is the [person] doing?", "pick: the [woman]", "What is [he] doing?")
    assert (reply.kind, reply.answer) == ("answer", "1 whole")


def test_the_other_thing_in_a_new_question():
    assert talk(BUS, "number: 2", "Is the <other> [bus] old?")[-1].answer == "1 whole"


def test_a_queued_question_waits_until_the_first_is_answered():
    *_, lost, clicked = talk(f"{BUS} ; Is it raining?", "none", (0.3, 0.5))
    assert (lost.kind, clicked.answer) == ("notice", "2 whole; 0 whole")


def test_a_message_holds_a_limited_number_of_requests():
    for count, kind in ((MAX_REQUESTS, "answer"), (MAX_REQUESTS + 1, "notice")):
        assert talk(" ; ".join(["Is it raining?"] * count))[0].kind == kind


def test_a_click_on_something_else_does_not_take_on_the_last_noun():
    *_, other, then = talk("Is the [boy] smiling?", "yes", (0.9, 0.95), "Is [this] old?")
    assert (other.kind, "a car" in other.text, then.box) == ("notice", True, other.box)
    *_, unfit = talk("What color is the [boy]'s (shirt)?", "yes", (0.9, 0.95))
    assert (unfit.kind, unfit.box) == ("notice", (360, 95, 364, 96))


@pytest.mark.parametrize(
    ("answers", "kind"),
    [
        (("bat", "baseball bat"), "answer"),
        (("white", "red and white"), "clarify"),
        (("man", "woman"), "clarify"),
    ],
)
def test_it_does_not_ask_between_two_ways_to_say_one_thing(answers, kind):
    class Saying(Table):
        def answer(self, question, stress, gamma5=None):
            return Reading(Answer(answers[stress.box == BOXES[1]], 0.9), 0.5)

    assert talk(BUS, vision=Saying())[0].kind == kind


def test_a_question_back_that_was_passed_over_is_not_put_again():
    asked, next_one, refused = talk(BUS, "Is the [bus] old?", "no")
    assert (next_one.box, next_one.assumed) == (asked.box, True)
    assert refused.answer == "2 whole"


def test_with_nothing_to_correct_a_statement_is_a_remark():
    assert talk("correct: cold")[0].reason == "small_talk"


@pytest.mark.parametrize(
    ("part", "asked"), [("shirt", "her shirt"), ("collar", "the cat's collar")]
)
def test_her_clothes_are_not_an_animal_s(part, asked):
    _, reply = talk("Is the [cat] asleep?", f"What color is [her] ({part})?", vision=Table(1))
    assert reply.question == f"What color is {asked}?"
