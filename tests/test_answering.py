from dataclasses import replace

import pytest
import torch
from torch.overrides import TorchFunctionMode

from convqa.answering import View
from convqa.answers import Written
from convqa.geometry import Box
from convqa.perception.photo import open_photo

LEFT, RIGHT = Box(0, 0, 0.5, 1), Box(0.5, 0, 1, 1)


@pytest.fixture(scope="module")
def look(bot, cups):
    photo = open_photo(cups)
    return lambda frame: bot.answerer.look(photo, "What color is the cup?", View(frame))


def test_looks_that_agree_outvote_one_that_does_not(bot, look):
    blue, closer, other = look(RIGHT), look(Box(0.55, 0, 1, 0.9)), look(LEFT)
    assert bot.answerer.jointly([other]).answer.text != "blue"
    verdict = bot.answerer.jointly([other, blue, closer])
    assert verdict.answer.text == "blue"
    assert verdict.look in (blue, closer)


def test_awcf_settles_a_joint_answer_where_the_decoder_is_torn(bot, look):
    for frame in (LEFT, RIGHT):
        torn = replace(look(RIGHT), chances=look(frame).chances, checked=lambda t: [0.2] * len(t))
        best = bot.answerer.answers[int(look(frame).chances[1:].argmax()) + 1]
        assert bot.answerer.jointly([torn]).answer.text == best


@pytest.mark.parametrize(
    ("best", "chance", "given"),
    [("no", 0.75, "no"), ("no", 0.6, "maybe"), ("red", 0.75, "maybe"), ("red", 0.9, "red")],
)
def test_a_yes_or_no_needs_less_certainty_to_spare_the_decoder(bot, best, chance, given):
    chances = torch.zeros(len(bot.answerer.answers))
    chances[0], chances[bot.answerer.answers.index(best)] = 1 - chance, chance
    assert bot.answerer.decide(chances, lambda: Written("maybe", 0.5))[0] == given


def test_a_follow_up_wakes_none_of_the_threads_of_torch(bot, cups):
    threads = []

    class Watch(TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            result = function(*args, **(kwargs or {}))
            if isinstance(result, torch.Tensor) and result.numel() > 3000:  # torch may share it out
                threads.append(torch.get_num_threads())
            return result

    chat = bot.chat(cups)
    chat.prepare()
    with Watch():
        chat.answer("Which room of a house could this be?")
    assert set(threads) == {1}
