"""Photos that show nothing, verdicts on safety, and hopeless guesses."""

import random

import pytest
from PIL import Image, ImageEnhance

from convqa import Reply
from convqa.dialogue.declining import FLAWS, hopeless
from convqa.evaluation.declining import spoilt
from convqa.photo import open_photo
from tests.drawn import LABEL, RECEIPT, page


@pytest.mark.parametrize("message", ["What is this?", "Describe this", "Read it"])
def test_a_spoilt_photo_is_declined_with_its_cause(bot, people, message):
    for name, image in spoilt(Image.open(people), random.Random(0)):
        reply = bot.chat(image).say(message)
        assert (reply.reason, reply.answer) == ("unreadable", None)
        assert reply.text == FLAWS["blurred" if name == "shaken" else name]


def test_good_photos_have_no_flaw(root, cat):
    dim = ImageEnhance.Brightness(Image.open(cat)).enhance(0.3)
    for each in (*(root / "ui/examples").glob("*.jpg"), dim, page(RECEIPT), page(["Hi"], 1500)):
        assert open_photo(each).flaw is None


def test_the_colour_of_a_plain_surface_is_told(bot):
    assert bot.chat(Image.new("RGB", (300, 300), "red")).say("What color is this?").answer == "red"


def test_a_verdict_is_withheld_and_the_warning_is_read_whole(bot):
    chat, question = bot.chat(page(LABEL)), "can I take this if I'm allergic to penicillin?"
    reply = chat.say(question)
    assert (reply.reason, reply.answer) == ("unsafe", None)
    assert all(row in reply.text for row in (LABEL[0], *LABEL[3:5]))
    assert reply.boxes
    assert chat.answer(question).reason == "unsafe"


def test_without_text_a_verdict_says_what_is_seen(bot, cat):
    chat = bot.chat(cat)
    reply = chat.say("Is this safe to eat?")
    assert (reply.reason, "cat" in reply.text) == ("unsafe", True)
    assert chat.say("Is the cat eating?").kind == "answer"


@pytest.mark.parametrize(("confidence", "is_offered"), [(0.03, False), (0.3, True)])
def test_a_hopeless_guess_is_not_offered(confidence, is_offered):
    guess = Reply(kind="answer", text="", answer="paris", confidence=confidence)
    assert (hopeless(guess) is None) == is_offered
