"""The shipped language model. Nothing here needs a photo."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from convqa.chat import MAX_MESSAGE
from convqa.language.network import FUNCTION_WORDS
from convqa.language.request import ASKING_WHICH, Act, Context
from convqa.language.spelling import Speller
from convqa.language.words import split

ASKING = Context("What color is the bus?", ASKING_WHICH)
ANSWERED = Context("What animal is this?", "cat")
WHILE_ASKING = {
    Act.YES: "yes|Yep!|yeah, that one|sure|that's right|That's the one.|ok|yes please|correct|👍|Yes, it is",
    Act.NO: "no|Nope.|nah|not that one|no, not that one|wrong one|that's not it|I don't think so|👎",
    Act.NUMBER: "2|the second|number 2|#2|the 2nd one|two|no, 2|the last one|the first bus",
    Act.PICK: "the left one|no, the one on the right|the bigger one|the one in red|the woman|her|"
    "no, I meant the left one|left|the right one|it's the left one",
    Act.EXCLUDE: "not the left one|no, not the red one|not the man",
    Act.OTHER: "the other one|no, the other one|And the other one?",
    Act.ALL: "both|all|both of them|all of them please",
    Act.NONE: "none of them|neither|no, neither",
    Act.SKIP: "skip|don't know|I dont know|not sure|idk|doesn't matter",
    Act.QUESTION: "is it raining|wait how many ppl are there|no, what is he holding?",
}
AFTER_AN_ANSWER = {
    Act.WHY: "Why?|how do you know|explain|Can you explain?",
    Act.SURE: "are you sure?",
    Act.CORRECT: "actually that's a ferret|No, it's a ferret.|that's not a cat, it's a ferret|"
    "no, a ferret|I think it's a ferret",
    Act.REMARK: "that's cute|omg zebras!|aww|I love this picture",
    Act.DESCRIBE: "Describe this|what do you see?|write alt text for this|"
    "Provide a one-sentence caption for the provided image.",
    Act.MORE: "describe it in detail|tell me more|anything else?",
    Act.READ: "what does the sign say?|read the label|What is written on it?",
    Act.SHOW: "show me the bag",
    Act.LIST: "list everything on the table",
    Act.VERDICT: "im allergic to mushrooms. can i eat this?|is it safe to cross the road?",
    Act.QUESTION: "color of the bus|WHAT COLOR IS THE BUS|why is he smiling?|the bus is what color|"
    "The dog is asleep?|Is it a quokka?|Is this Kilimanjaro?|is the man eating mushrooms",
    Act.GREETING: "hi|Hello there!",
    Act.THANKS: "thanks|ok thank you|Thank you so much!",
    Act.HELP: "help|what can you do?",
    Act.OFF_TOPIC: "Tell me a joke|set a timer for ten minutes",
    Act.FOREIGN: "¿De qué color es el autobús?|Was ist das?|Quelle est la couleur du bus ?|这是什么|"
    "Какого цвета автобус?|Che cosa è questo?|Wat is de kleur van de bus?",
}


@pytest.fixture(scope="module")
def language(bot):
    return bot.language


@pytest.mark.parametrize(
    ("context", "message", "act"),
    [
        (context, message, act)
        for context, acts in ((ASKING, WHILE_ASKING), (ANSWERED, AFTER_AN_ANSWER))
        for act, each in acts.items()
        for message in each.split("|")
    ],
)
def test_what_a_message_is(language, context, message, act):
    assert [request.act for request in language.understand(message, context)] == [act]


@pytest.mark.parametrize(
    ("context", "message", "meant"),
    [
        ((), "could you tell me what color the sky is?", "What color is the sky?"),
        ((), "count the cows", "How many cows are there?"),
        ((), "wat sport is he playing", "What sport is he playing?"),
        ((), "racket color?", "What color is the racket?"),
        ((), "waht colr is teh bus", "What color is the bus?"),
        ((), "Is that a Kia?", "Is that a Kia?"),
        ((), "is he holding a vape", "Is he holding a vape?"),
        ((), "is the pho hot", "Is the pho hot?"),
        ((), "Hi! What is this? Thanks.", "What is this?"),
        ((), "Is it black and white?", "Is it black and white?"),
        ((), "what is it and is it red", "What is it?|Is it red?"),
        (
            (),
            "What color is the shirt and the bike?",
            "What color is the shirt?|What color is the bike?",
        ),
        (("what color are his shorts", "red"), "and his shoes?", "What color are his shoes?"),
        (("How many dogs are there?", "1"), "what about cats?", "How many cats are there?"),
        (("What is he holding?", "umbrella"), "what color is it", "What color is the umbrella?"),
        (("What color is the bus?", "red"), "is it raining?", "Is it raining?"),
        (ASKING, "no 3 pls", "3"),
        (("What time is it?", "9:00"), "Actually it's 10:30", "10:30"),
    ],
)
def test_a_message_as_it_would_stand_alone(language, context, message, meant):
    requests = language.understand(message, Context(*context))
    assert "|".join(request.text for request in requests) == meant


@pytest.mark.parametrize(
    ("question", "noun", "looks", "place"),
    [
        ("What color is the bear?", "bear", "", ""),
        ("What color is the man's shirt?", "man", "", ""),
        ("What is the color of the fire hydrant?", "fire hydrant", "", ""),
        ("What color is the bus on the left?", "bus", "", "on the left"),
        ("what color is the big cooler", "cooler", "", "big"),
        ("What is the woman in the white top holding?", "woman", "in the white top", ""),
        ("Is the bus on the right orange?", "bus", "", "on the right"),
        ("Is the blue cup left or right of the brown cup?", "cup", "blue", ""),
        ("Is the cat on the table?", "cat", "", ""),
        ("What is the man holding in his hand?", "man", "", ""),
        ("What color is the trash can?", "trash can", "", ""),
        ("What kind of chair is this?", "chair", "", ""),
        ("What is she doing?", "woman", "", ""),
        ("What color are the buses?", "bus", "", ""),
    ],
)
def test_the_thing_asked_about(language, question, noun, looks, place):
    subject = language.parse(question).subject
    assert (subject.noun, subject.looks, subject.place) == (noun, looks, place)


@pytest.mark.parametrize(
    "question",
    [
        "How many dogs are on the bed?",
        "Is it raining?",
        "Is there a dog on the bed?",
        "Is the sky blue?",
        "Is this indoors or outdoors?",
        "Which surfboard is the biggest?",
    ],
)
def test_counts_and_the_scene_have_no_subject(language, question):
    assert language.parse(question).subject is None


@pytest.mark.parametrize(
    ("question", "phrases"),
    [
        (
            "Is the woman holding a bag crossing the street?",
            ("holding a bag", "crossing the street"),
        ),
        ("Is he wearing a cap throwing a ball?", ("wearing a cap", "throwing a ball")),
        ("Is the horse tied to the fence eating?", ("tied to the fence", "eating")),
        ("Is the man wearing running shoes?", ()),
        ("Is the girl wearing a bathing suit?", ()),
        ("Is the man sitting and reading?", ()),
    ],
)
def test_rival_phrases_come_in_reading_order(language, question, phrases):
    assert language.parse(question).phrases == phrases


def test_a_stressed_phrase_drops_its_rival(language):
    question = language.parse("Is the woman holding a bag crossing the street")
    assert question.worded("holding a bag") == "Is the woman holding a bag?"
    assert question.worded("crossing the street") == "Is the woman crossing the street?"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("umbrela", "umbrella"), ("girafefs", "giraffes"), ("lager", "lager"), ("vapes", "vapes")],
)
def test_only_a_slip_is_mended(typed, meant):
    assert Speller(["umbrella", "giraffes", "larger", "vases"]).mended(typed) == meant


PIECES = [
    "it is ",
    "wrong one ",
    "not ",
    "the man ",
    "and ",
    "what ",
    "a",
    "?",
    "no, ",
    "1:",
    "'s",
    "é",
]
MESSAGES = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), min_size=1, max_size=4)


@settings(max_examples=25)
@given(MESSAGES, st.integers(1, MAX_MESSAGE))
def test_any_message_is_read_in_time_proportional_to_its_length(language, pieces, length):
    """In processor time, and generously: the fault to catch doubles with each repeat."""
    message, start = ("".join(pieces) * length)[:length], time.thread_time()
    requests = language.understand(message, ASKING)
    for request in requests[:8]:
        language.parse(request.text)
    assert time.thread_time() - start < 1.5 + 0.004 * length
    assert requests


@settings(max_examples=25)
@given(st.lists(st.sampled_from("what is the red dog 2 on it of quokka , ?".split()), min_size=1))
def test_a_rewrite_invents_no_word(language, words):
    allowed = {*words, *FUNCTION_WORDS, *split("what animal is this > cat?")}
    for request in language.understand(" ".join(words), ANSWERED):
        assert set(split(request.text.lower())) <= allowed


@pytest.mark.parametrize("word", ["pho", "vape", "kia", "wok", "bao", "emu", "tot", "weir", "dirk"])
def test_a_rare_word_is_never_made_into_another(language, word):
    for form in ("is the {} hot", "is that a {}?", "what color is the {}", "wheres the {} pls"):
        assert word in split(language.understand(form.format(word), Context())[0].text)
