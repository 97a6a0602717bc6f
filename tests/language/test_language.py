import pytest

from convqa.answers import normalised, spelt
from convqa.dialogue import places
from convqa.geometry import Box
from convqa.language.intents import Act, interpret, split
from convqa.language.question import parse
from convqa.language.spelling import Speller
from convqa.models.checkpoint import Checkpoint

ACTS = {
    Act.YES: "yes|Yep!|yeah, that one|sure|that's right|That's the one.|ok|yes please|correct|👍|Yes, it is",
    Act.NO: "no|Nope.|nah|not that one|no, not that one|wrong one|that's not it|I don't think so|no thanks",
    Act.NUMBER: "2|the second|number 2|#2|the 2nd one|two|no, 2|the last one|the first bus",
    Act.PICK: "the left one|no, the one on the right|the bigger one|the one in red|"
    "no, I meant the left one|right|the right one|it's the left one",
    Act.EXCLUDE: "not the left one|no, not the red one",
    Act.OTHER: "the other one|no, the other one|And the other one?|what about the other bus?",
    Act.ALL: "both|all|both of them|all of them please",
    Act.NONE: "none of them|neither|no, neither",
    Act.SKIP: "skip|don't know|I dont know|not sure|idk|doesn't matter",
    Act.UNCLEAR: "yes no|hmm|no yes",
    Act.WHAT_ABOUT: "What about the dog?|and the dog?|how about the man in red",
    Act.WHY: "Why?|how do you know|explain",
    Act.CORRECT: "actually that's a ferret|No, it's a ferret.|that's not a cat, it's a ferret|it's blue",
    Act.DESCRIBE: "Describe this|describe it in detail|what do you see?",
    Act.READ: "what does the sign say?|read the label|What is written on it?",
    Act.QUESTION: "color of the bus|is it raining|WHAT COLOR IS THE BUS|why is he smiling?|no, what is he holding?|"
    "Is that right?|the bus is what color|The dog is asleep?",
    Act.GREETING: "hi|Hello there!",
    Act.THANKS: "thanks|ok thank you|Thank you so much!",
    Act.HELP: "help|what can you do?",
}


@pytest.mark.parametrize(
    ("message", "act"), [(m, act) for act, each in ACTS.items() for m in each.split("|")]
)
def test_what_a_message_is(message, act):
    assert interpret(message).act is act


@pytest.mark.parametrize(
    ("question", "noun", "modifier"),
    [
        ("What color is the bear?", "bear", ""),
        ("What color is the man's shirt?", "man", ""),
        ("What is the color of the fire hydrant?", "fire hydrant", ""),
        ("What color is the bus on the left?", "bus", "on the left"),
        ("What color is the left bus?", "bus", "left"),
        ("What is the man in red holding?", "man", "in red"),
        ("Is the bus on the right orange?", "bus", "on the right"),
        ("Is the cat on the table?", "cat", ""),
        ("What is the man holding in his hand?", "man", ""),
        ("what's the tall woman's hat made of", "woman", "tall"),
        ("What color is the trash can?", "trash can", ""),
        ("What kind of chair is this?", "chair", ""),
        ("What is she doing?", "woman", ""),
    ],
)
def test_the_thing_asked_about(question, noun, modifier):
    subject = parse(question).subject
    assert (subject.noun, subject.modifier) == (noun, modifier)


@pytest.mark.parametrize(
    "question",
    [
        "How many dogs are on the bed?",
        "What color are the buses?",
        "Is it raining?",
        "Is there a dog on the bed?",
        "Is the sky blue?",
    ],
)
def test_counts_plurals_and_the_scene_have_no_subject(question):
    assert parse(question).subject is None


@pytest.mark.parametrize(
    ("question", "phrases"),
    [
        (
            "Is the woman holding a bag crossing the street?",
            ("crossing the street", "holding a bag"),
        ),
        ("Is the man wearing running shoes?", ()),
        ("Is the girl wearing a bathing suit?", ()),
        ("Is the man sitting and reading?", ()),
    ],
)
def test_rival_phrases(question, phrases):
    assert parse(question).phrases == phrases


def test_a_stressed_phrase_drops_its_rival():
    question = parse("Is the woman holding a bag crossing the street")
    assert question.worded("holding a bag") == "Is the woman holding a bag?"


@pytest.mark.parametrize(
    ("message", "count"),
    [
        ("What is it? Is it red?", 2),
        ("what is it and is it red", 2),
        ("Hi! What is this? Thanks.", 1),
        ("Is it black and white?", 1),
        ("no, the left one", 1),
    ],
)
def test_requests_in_one_message(message, count):
    assert len(split(message)) == count


def test_every_name_picks_its_own_box():
    for count in (2, 3, 4):
        row = [Box(i / 4, 0, (i + 1) / 4, 0.2) for i in range(count)]
        for boxes in (row, [Box(b.y0, b.x0, b.y1, b.x1) for b in row]):
            assert [places.placed(places.name("bus", box, boxes), boxes) for box in boxes] == boxes


@pytest.fixture(scope="module")
def speller():
    return Speller(Checkpoint().settings().usual_words)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("waht colr is teh bus", "what color is the bus"),
        ("is  it a ferret\r\n", "is it a ferret"),
        ("idk", "idk"),
        ("the man’s hat", "the man's hat"),
    ],
)
def test_tidying(speller, typed, meant):
    assert speller.tidy(typed) == meant


@pytest.mark.parametrize(
    "message",
    [
        "¿De qué color es el autobús?",
        "Was ist das?",
        "Quelle est la couleur du bus ?",
        "这是什么",
        "Какого цвета автобус?",
        "Che cosa è questo?",
        "Wat is de kleur van de bus?",
    ],
)
def test_other_languages_are_noticed(speller, message):
    assert speller.is_foreign(message)


@pytest.mark.parametrize(
    "message",
    [
        "waht colr is teh bus",
        "Is it a quokka?",
        "yup",
        "nope",
        "2",
        "leftmost",
        "describe",
        "Is this Kilimanjaro?",
    ],
)
def test_odd_english_is_still_english(speller, message):
    assert not speller.is_foreign(message)


def test_answers_have_one_spelling():
    assert [spelt(a) for a in ("10 : 30", "t - shirt", "man ' s")] == ["10:30", "t-shirt", "man's"]
    assert normalised("Two.") == normalised("2")
    assert normalised("on the table") == "on table"
