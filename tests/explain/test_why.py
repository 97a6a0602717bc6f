import io

import pytest
from PIL import Image, ImageDraw, ImageFont

from convqa import Reply
from convqa.explain.evidence import attended
from convqa.explain.explainer import MOST_WORDS
from convqa.explain.teller import borne_out
from convqa.explain.telling import sentences
from convqa.scene.text import Text


@pytest.fixture(scope="module")
def sign(cat):
    image, content = Image.open(cat), io.BytesIO()
    draw = ImageDraw.Draw(image)
    draw.rectangle((100, 200, 350, 280), "white")
    draw.text((225, 240), "HARBOUR", "black", ImageFont.load_default(40), "mm")
    image.save(content, "PNG")
    return content.getvalue()


@pytest.mark.parametrize("why", ["Why?", "Why do you think it's a cat?", "Can you explain?"])
def test_why_gives_a_short_reason_however_it_is_worded(bot, cat, why):
    chat = bot.chat(cat)
    chat.say("What animal is this?")
    reply, explanation = chat.say(why), chat.explain()
    assert (reply.reason, reply.explains, reply.text) == ("explanation", True, explanation.text)
    assert 2 <= len(sentences(reply.text)) <= 3
    assert len(reply.text.split()) <= MOST_WORDS
    assert (explanation.agrees, explanation.reliable) == (True, True)
    assert "also get “cat”" in reply.text


def test_an_answer_that_the_caption_does_not_state_is_said_to_lack_a_reason(bot, cat):
    chat = bot.chat(cat)
    chat.say("Is the cat hungry?")
    assert "no better reason" in chat.say("why").text
    assert not chat.explain().reliable


def test_the_thing_that_was_chosen_is_highlighted(bot, cups):
    chat = bot.chat(cups)
    answer = chat.say("What color is the cup on the right?")
    why = chat.say("why")
    assert why.boxes == (answer.box,)
    assert "blue" in chat.explain().caption


def test_the_region_attended_to_is_around_the_peak_and_in_the_view():
    rows = [[0.0] * 4 for _ in range(4)]
    rows[1][2], rows[1][3], rows[3][0] = 0.5, 0.3, 0.2
    reply = Reply(kind="answer", text="", attention=rows, view=(100, 0, 500, 200))
    assert attended(reply) == (300, 50, 500, 100)
    assert attended(reply.model_copy(update={"attention": [[1 / 16] * 4] * 4})) is None


def test_why_after_a_reading_is_about_the_line_read(bot, sign):
    chat = bot.chat(sign)
    chat.say("What color is the cat?")
    read, why = chat.say("What does the sign say?"), chat.say("Why?")
    assert "HARBOUR" in why.text
    assert why.boxes == read.boxes != ()


def test_a_misreading_is_corrected_and_not_the_answer_before_it(bot, sign):
    chat = bot.chat(sign)
    colour = chat.say("What color is the cat?").answer
    chat.say("What does the sign say?")
    assert chat.say("no, it says HARBORS").answer == "HARBORS"
    assert chat.say("What does the text say?").answer == "HARBORS"
    assert chat.say("What color is the cat?").answer == colour


def test_why_after_a_refusal_is_about_the_refusal(bot, cups):
    chat = bot.chat(cups)
    chat.say("How many cups are there?")
    assert chat.say("What color is the elephant?").reason == "absent"
    assert "elephant" in chat.say("Why not?").text
    assert "can miss" in chat.say("Are you sure?").text


def test_why_while_asking_leaves_the_question_open(bot, cups):
    chat = bot.chat(cups)
    asked = chat.say("What color is the cup?")
    assert chat.say("why do you ask?").boxes == tuple(each.box for each in asked.candidates)
    assert "blue" in chat.say("the right one").answer


def test_are_you_sure_gives_the_odds_and_the_runner_up(bot, cat):
    chat = bot.chat(cat)
    answer = chat.say("What color is the cat?")
    sure = chat.say("are you sure?").text
    assert f"{round(10 * answer.confidence)} times in 10" in sure
    assert f"“{answer.runners_up[0][0]}”" in sure


def test_nothing_is_told_of_a_blank_photo(bot):
    chat = bot.chat(Image.new("RGB", (300, 300), "red"))
    chat.say("What color is this?")
    explanation = chat.explain()
    assert (explanation.words, explanation.caption, explanation.reliable) == ((), "", False)
    assert "no good reason" in explanation.text


@pytest.mark.parametrize(
    ("sentence", "kept"),
    [
        ("A dog is lying on a sofa.", "A dog is lying on a sofa."),
        ("A dog is lying on a sofa next to a unicorn.", "A dog is lying on a sofa."),
        ("A unicorn is lying on a sofa.", ""),
        ('A dog is lying on a sofa with the word "Rex" on it.', "A dog is lying on a sofa."),
        ("A dog is lying on a sofa in a", "A dog is lying on a sofa."),
    ],
)
def test_a_sentence_ends_before_what_the_photo_does_not_bear_out(sentence, kept):
    assert borne_out(sentence, {"dog": 0.9, "sofa": 0.9, "unicorn": 0.1}, Text()) == kept


def test_a_count_of_none_points_at_nothing(bot, cat):
    chat = bot.chat(cat)
    assert chat.say("How many zebras are there?").answer == "0"
    why = chat.say("why?")
    assert why.text.startswith("I searched the photo for zebras, and found none.")
    assert not why.boxes
