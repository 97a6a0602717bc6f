"""The detector runs only for a question that needs it."""

from dataclasses import replace

import pytest

from convqa.dialogue.protocols import Stress
from convqa.photo import open_photo


@pytest.fixture
def detections(bot, monkeypatch):
    bot.forget()
    owl, calls = bot.detector.owl(), []
    encode = owl.encode_image
    monkeypatch.setattr(owl, "encode_image", lambda image: calls.append(image) or encode(image))
    return calls


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Is the cat asleep?", "no"),
        ("What color are the cat's eyes?", "green"),
        ("How many zebras are there?", "0"),
    ],
)
def test_a_plain_question_is_answered_without_it(bot, cat, detections, question, answer):
    assert bot.chat(cat).say(question).answer == answer
    assert not detections


def test_a_thing_that_was_not_looked_for_can_still_be_shown(bot, cat, detections):
    chat = bot.chat(cat)
    chat.say("Is the cat asleep?")
    assert chat.say("Where is the cat?").box
    assert len(detections) == 1


def test_rivals_and_false_premises_are_still_found(bot, cups, detections):
    assert bot.chat(cups).say("What color is the cup?").kind == "clarify"
    assert bot.chat(cups).say("What color is the giraffe?").reason == "absent"
    assert len(detections) == 1


def test_a_question_shorter_than_its_census_keeps_its_own_word_weights(bot, cat):
    question = replace(bot.language.parse("Is the tabby cat asleep?"), text="Asleep?")
    words, weights = zip(*bot.vision(open_photo(cat)).answer(question, Stress()).words, strict=True)
    assert words == ("Asleep", "?")
    assert sum(weights) == pytest.approx(1)
