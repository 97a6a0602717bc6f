import pytest
from PIL import Image, ImageOps


@pytest.mark.parametrize(("mirrored", "side"), [(False, "right"), (True, "left")])
def test_sides_come_from_boxes(bot, cups, mirrored, side):
    image = ImageOps.mirror(Image.open(cups)) if mirrored else Image.open(cups)
    for question in (
        "Is the blue cup left or right of the brown cup?",
        "is the blue cup on my left or right?",
    ):
        assert bot.chat(image).say(question).answer == side
    assert bot.chat(image).say("Is the cup on the left or right?").answer == "left and right"


def test_show_me_highlights_the_thing_and_the_chat_goes_on_about_it(bot, people):
    chat = bot.chat(people)
    shown = chat.say("show me the camera")
    assert shown.box[0] > chat.photo.size[0] / 2
    assert chat.say("what color is it").box == shown.box
    assert chat.say("show me the giraffe").reason == "absent"


def test_a_click_takes_the_small_thing_under_it(bot, people):
    chat = bot.chat(people)
    x0, y0, x1, y1 = chat.say("show me the camera").box
    chat = bot.chat(people)
    chat.point((x0 + x1) / 2, (y0 + y1) / 2)
    assert chat.say("What is this?").answer == "camera"
