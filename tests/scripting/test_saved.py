import pytest
from PIL import Image

from convqa.scripting import playback
from convqa.scripting.saved import saved
from convqa.scripting.script import Script

QUESTION = "What color is the cup?"


def test_a_saved_chat_is_a_passing_script(bot, cups, tmp_path):
    chat = bot.chat(Image.open(cups).resize((4400, 2000)))
    chat.say(QUESTION), chat.say("no"), chat.point(1000, 750), chat.answer("Is it full?")
    path = tmp_path / "chat.zip"
    path.write_bytes(saved(chat))
    assert len(playback.open_script(path)[0].turns) == 4
    assert not playback.check(bot, path)


@pytest.mark.parametrize(
    ("box", "blue"), [([520, 12, 780, 323], True), ([103, 12, 363, 323], False)]
)
def test_a_saved_chat_keeps_its_choice_in_any_order_of_candidates(bot, cups, box, blue):
    turns = [{"say": QUESTION}, {"say": "no", "expect": {"kind": "answer", "box": box}}]
    chat = bot.chat(cups)
    assert len(list(playback.resume(chat, Script(format=1, photo="", turns=turns)))) == 2
    assert ("blue" in chat.history[-1].reply.answer) is blue
    assert [each.action["say"] for each in chat.history[:2]] == [QUESTION, "no"]
