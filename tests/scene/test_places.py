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


def test_like_things_can_be_on_both_sides(bot, people):
    assert bot.chat(people).say("Is the person on the left or right?").answer == "left and right"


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
    chat.point((x0 + x1) / 2, (3 * y0 + y1) / 4)  # his glove is in the lower half
    assert chat.say("What is this?").answer == "camera"


def test_a_thing_has_one_box_whatever_it_is_called(bot, people):
    boxes = {
        bot.chat(people).say(f"show me the {noun} on the right").box for noun in ("person", "man")
    }
    assert len(boxes) == 1 and None not in boxes


def test_a_count_agrees_with_what_is_highlighted(bot, people, cups):
    for photo, things in ((people, "people"), (cups, "cups")):
        reply = bot.chat(photo).say(f"How many {things} are there?")
        assert (reply.answer, len(set(reply.boxes))) == ("2", 2)
    assert bot.chat(cups).say("How many zebras are there?").answer == "0"


def test_places_pick_among_more_than_four(bot, root):
    one, row = (
        Image.open(root / "ui/examples/astronaut.jpg").resize((200, 200)),
        Image.new("RGB", (600, 400)),
    )
    for index in range(6):
        row.paste(one, (index % 3 * 200, index // 3 * 200))
    for place, corner in (("bottom left", (0, 1)), ("top right", (2, 0))):
        x0, y0, x1, y1 = bot.chat(row).say(f"show me the person at the {place}").box
        assert ((x0 + x1) // 400, (y0 + y1) // 400) == corner


def test_sizes_are_compared_by_boxes(bot, people):
    reply = bot.chat(people).say("Which is bigger, the camera or the man?")
    assert (reply.answer, len(reply.boxes)) == ("the man", 2)
    assert bot.chat(people).say("Is the camera bigger than the man?").answer == "no"


def test_a_list_names_and_highlights_the_scene(bot, people):
    reply = bot.chat(people).say("List all the things in the photo")
    assert "people" in reply.answer and len(reply.boxes) > 2


def test_a_colour_that_fits_nothing_is_asked_about(bot, cups):
    chat = bot.chat(cups)
    asked = chat.say("Is the green cup full?")
    assert (asked.asks, "no green cup" in asked.text) == ("region", True)
    answered = chat.say("yes")
    assert (answered.kind, answered.box) == ("answer", asked.box)
    assert bot.chat(cups).say("Is the blue cup full?").kind == "answer"


@pytest.mark.parametrize("message", ["who's driving the tractor", "describe the giraffe"])
def test_an_absent_thing_is_caught_wherever_it_stands(bot, cups, message):
    assert bot.chat(cups).say(message).reason == "absent"


def test_the_woman_is_not_offered_as_a_man(bot, people):
    assert bot.chat(people).say("What color is the woman's hair?").kind == "answer"
