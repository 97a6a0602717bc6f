"""Corrections in a chat, with the real models."""

import re

import pytest

from convqa.evaluation.corrections import wordings
from convqa.training.messages import messages


def answers(chat, *questions):
    return [chat.say(question).answer for question in questions]


def test_a_new_name_is_for_the_thing_and_not_for_the_last_answer(bot, cat):
    chat, colour = bot.chat(cat), "What color are the cat's eyes?"
    eyes = chat.say(colour).answer
    chat.say("What is the cat doing?")
    assert "the cat is a ferret" in chat.say("actually that's a ferret").text
    assert answers(chat, "How many ferrets are there?", "Is there a cat?", colour) == [
        "1",
        "no",
        eyes,
    ]
    described = chat.say("Describe this").answer
    assert "ferret" in described
    assert not re.search(r"\bcat\b", described)


@pytest.mark.parametrize(
    "message", ["no, a ferret", "I think it's a ferret", "not a cat, a ferret"]
)
def test_a_correction_shows_what_changed_and_undo_takes_it_back(bot, cat, message):
    chat, question = bot.chat(cat), "What animal is this?"
    chat.say(question)
    reply = chat.say(message)
    assert (reply.answer, reply.source) == ("ferret", "correction")
    assert "“ferret”, not “cat”" in reply.text
    assert "You told me" in chat.say("why?").text
    chat.undo(), chat.undo()
    assert chat.say(question).answer == "cat"


def test_a_breed_leaves_the_animal_what_it_is(bot, cat):
    chat = bot.chat(cat)
    chat.say("What breed is the cat?")
    chat.say("no, it's a bengal")
    asked = ("What kind of cat is it?", "Is there a cat?", "How many cats are there?")
    assert answers(chat, *asked) == ["bengal", "yes", "1"]


def test_what_a_thing_is_not_is_taken_too(bot, cat):
    chat = bot.chat(cat)
    chat.say("What animal is this?")
    assert chat.say("that's not a cat").source == "correction"
    assert chat.say("Is this a cat?").answer == "no"
    assert chat.say("What animal is this?").answer != "cat"


def test_a_fact_about_one_cup_leaves_the_other(bot, cups):
    chat, left = bot.chat(cups), "What color is the cup on the left?"
    before = chat.say(left).answer
    chat.say("What color is the cup on the right?")
    chat.say("actually it's purple")
    assert answers(chat, "Is it blue?", left) == ["no", before]
    assert chat.say("What color is the cup on the right?").answer == "purple"


def test_a_count_holds_for_what_follows_from_it(bot, cups):
    chat = bot.chat(cups)
    chat.say("How many cups are there?")
    assert chat.say("actually there are 5").answer == "5"
    assert answers(chat, "count the cups", "Are there more than 3 cups?") == ["5", "yes"]
    assert chat.say("How many spoons are there?").source != "correction"


def test_actually_yes_gives_a_state(bot, cat):
    chat = bot.chat(cat)
    assert answers(chat, "Is the cat asleep?", "actually yes") == ["no", "yes"]
    assert answers(chat, "Is the cat awake?", "Is it awake or asleep?") == ["no", "asleep"]


@pytest.mark.parametrize(
    ("message", "value"), [("Actually it's 10:30", "10:30"), ("no, 3.5", "3.5")]
)
def test_a_value_stays_as_typed(bot, cat, message, value):
    assert (
        answers(bot.chat(cat), "What time is it?", message, "What time is it?")[1:] == [value] * 2
    )


def test_a_thing_said_to_be_absent_is_not_asked_about(bot, cups):
    chat = bot.chat(cups)
    chat.say("How many spoons are there?")
    chat.say("actually there are zero")
    assert chat.say("What color is the spoon?").reason == "absent"


def test_what_was_not_retyped_is_not_denied(bot, people):
    chat, asked = bot.chat(people), ("Is there a flag?", "What color is the helmet?")
    before = answers(chat, *asked, "Is this indoors?")
    assert chat.correct(caption="This is a ferret.").answer == before[-1]
    assert answers(chat, *asked) == before[:-1]


def test_an_edit_of_the_caption_holds_for_later_questions(bot, cat):
    chat = bot.chat(cat)
    chat.say("What animal is this?")
    reply = chat.correct(caption=re.sub(r"(tabby )?cat\b", "purple lynx", chat.explain().caption))
    assert reply.answer == "lynx"
    assert answers(chat, "What color is the lynx?", "Is there a cat?") == ["purple", "no"]
    assert {"purple", "lynx"} <= set(chat.explain().words)


def test_no_wording_of_the_evaluation_is_in_training():
    learned = {
        each.text.lower().strip(".!")
        for each in messages("train")
        if each.meaning[0].act == "correct"
    }
    forms = [form for each in wordings().values() for form in each]
    patterns = (
        re.sub(r"\\{\w+\\}", r"(an? )?[\\w]+( \\w+)?", re.escape(form.lower().strip(".")))
        for form in forms
    )
    assert [text for pattern in patterns for text in learned if re.fullmatch(pattern, text)] == []


@pytest.mark.parametrize(
    "told", ["the cat's name is Miso", "her name is miso", "It's called Miso!"]
)
def test_a_proper_name_is_remembered_and_renames_nothing(bot, cat, told):
    chat = bot.chat(cat)
    chat.say("What animal is this?")
    assert "called Miso" in chat.say(told).text
    asked = "What is the cat's name?", "Is Miso a cat?", "Is there a cat?"
    assert answers(chat, *asked) == ["Miso", "yes", "yes"]
