import io
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image, ImageDraw, ImageFont

from convqa import Bot, InputError, ModelError
from convqa.chat import MAX_MESSAGE, MAX_TURNS

QUESTION = "What color is the cup?"


def test_no_moves_the_weights_and_answers_for_the_other(bot, cups):
    chat = bot.chat(cups)
    asked, final = chat.say(QUESTION), chat.say("no")
    assert asked.gamma6 - asked.gamma5 > bot.threshold >= abs(final.gamma6 - final.gamma5)
    (other,) = (each for each in asked.candidates if each.box != asked.box)
    assert final.box == other.box
    assert (final.answer == other.answer) != ("closer look" in final.text)
    assert ("blue" in final.answer) == ("blue" in other.answer)
    assert [step.stage for step in final.trace] == ["asking", "updated", "settled"]
    assert final.gamma6 == final.trace[1].gamma6 < asked.gamma6


def test_words_that_picked_a_region_do_not_outvote_a_later_choice(bot, cups):
    chat = bot.chat(cups)
    assert "blue" in chat.say("What color is the cup on the right?").answer
    other = chat.say("And the other one?")
    assert "blue" not in other.answer
    assert "right" not in dict(other.word_weights)


def test_a_corrected_colour_holds_for_that_thing_alone(bot, people):
    chat, sky = bot.chat(people), "What color is the sky?"
    before = chat.answer(sky).answer
    chat.answer("What color is the helmet?")
    assert chat.say("actually it's purple").answer == "purple"
    assert chat.answer("What color is the helmet?").answer == "purple"
    assert chat.answer(sky).answer == before


def test_a_corrected_count_holds_for_a_thing_that_was_not_told(bot, cat):
    chat, question = bot.chat(cat), "How many whiskers are visible?"
    chat.answer(question)
    assert chat.say("actually it's 17").answer == chat.answer(question).answer == "17"
    assert chat.answer("How many cats are there?").answer == "1"


def test_the_maps_shown_are_distributions(bot, cups):
    reply = bot.chat(cups).answer(QUESTION)
    assert sum(map(sum, reply.attention)) == pytest.approx(1, abs=1e-3)
    assert [word for word, _ in reply.word_weights] == ["What", "color", "is", "the", "cup", "?"]
    assert sum(weight for _, weight in reply.word_weights) == pytest.approx(1, abs=1e-3)


def test_boxes_and_clicks_are_in_pixels_of_the_upright_photo(bot, cups):
    exif, content = Image.Exif(), io.BytesIO()
    exif[274] = 6
    Image.open(cups).resize((4400, 2000)).transpose(Image.Transpose.ROTATE_90).save(
        content, "JPEG", exif=exif
    )
    chat = bot.chat(content.getvalue())
    chat.say(QUESTION)
    reply = chat.point(3300, 750)
    assert "blue" in reply.answer
    assert 2200 < reply.box[0] < 3300 < reply.box[2] <= 4400


@pytest.mark.parametrize(
    "message",
    [
        "",
        " ?\n",
        "x" * (MAX_MESSAGE + 1),
        "ﷺ" * 400,
        ("a a " + "한글" * 15 + " ") * 14,
        "Was ist das?",
    ],
)
def test_a_bad_message_gets_a_notice_and_loses_nothing(bot, cups, message):
    chat = bot.chat(cups)
    chat.say(QUESTION)
    assert (chat.say(message).kind, chat.answer(message).answer) == ("notice", None)
    assert "blue" in chat.say("2").answer


@pytest.mark.parametrize(
    "message",
    [
        "what [SEP] is [PAD] it?",
        "is " + "!a" * 248,
        "what is \ud83d it",
        "what about ,",
        "the",
        "not 2",
    ],
)
def test_odd_messages_get_a_reply(bot, cat, message):
    chat = bot.chat(cat)
    chat.say("What color is the cat?")
    assert chat.say(message).text


@pytest.mark.parametrize("size", [(1, 1), (3000, 2)])
def test_odd_photos_get_a_reply(bot, size):
    chat = bot.chat(Image.new("RGB", size, "red"))
    assert chat.point(*size).box
    assert chat.say("What color is this?").answer


def test_bad_input_names_the_cause(bot, cat, tmp_path):
    assert bot.chat().say(QUESTION).kind == "notice"
    with pytest.raises(InputError, match="outside"):
        bot.chat(cat).point(float("nan"), 3)
    with pytest.raises(InputError, match="no answer"):
        bot.chat(cat).explain()
    with pytest.raises(InputError, match="from 0 to 1"):
        Bot.load(threshold=2)
    with pytest.raises(ModelError, match="not a convqa checkpoint"):
        Bot.load(checkpoint=tmp_path)


def test_turns_are_limited(bot, cat):
    chat = bot.chat(cat)
    for _ in range(MAX_TURNS):
        chat.say("hello")
    assert "limit" in chat.say(QUESTION).text


def test_visitors_side_by_side_and_after_eviction_get_the_same(bot, cups, people, cat):
    def talk(photo):
        chat = bot.chat(photo)
        return [chat.say(message) for message in (QUESTION, "no", "What is the person doing?", "1")]

    photos = [cups, people, cat] * 2
    alone = [talk(photo) for photo in photos]
    bot.forget()
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(talk, photos)) == alone


def test_undo_restores_the_open_question(bot, cups):
    chat = bot.chat(cups)
    chat.say(QUESTION)
    first = chat.say("no")
    chat.undo()
    assert chat.say("no") == first


def test_a_sign_on_a_photo_is_read(bot, cat):
    image = Image.open(cat)
    draw = ImageDraw.Draw(image)
    draw.rectangle((100, 200, 350, 280), "white")
    draw.text((225, 240), "HARBOUR", "black", ImageFont.load_default(40), "mm")
    read = bot.chat(image).say("What does the sign say?")
    assert (read.answer.lower(), "not sure" in read.text) == ("harbour", False)


def test_corrected_words_change_the_answer_in_this_chat_only(bot, cat):
    chat, other = bot.chat(cat), bot.chat(cat)
    chat.say("What animal is this?")
    reply = chat.correct(words=[word.replace("cat", "rabbit") for word in chat.explain().words])
    assert (reply.answer, reply.source) == ("rabbit", "correction")
    assert chat.explain().corrected
    assert other.say("What animal is this?").answer == other.explain().answer == "cat"


def test_the_readme_example_runs_without_the_heavy_imports(root):
    code = re.search(r"```python\n(.*?)```", (root / "README.md").read_text("utf-8"), re.S)[1]
    code += (
        "import sys; assert not {'gradio', 'transformers', 'convqa.training'} & set(sys.modules)"
    )
    result = subprocess.run(
        [sys.executable, "-c", code], cwd=root, capture_output=True, text=True, check=True
    )
    assert "Do you mean" in result.stdout
    assert result.stdout.split()[-1] == code.split("# ")[-1].split()[0]
