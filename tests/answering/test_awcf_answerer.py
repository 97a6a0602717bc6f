from dataclasses import replace

import pytest
import torch
from torch.overrides import TorchFunctionMode

from convqa.answering.protocol import View
from convqa.answers import Generation
from convqa.geometry import Box
from convqa.photo import open_photo

LEFT, RIGHT = Box(0, 0, 0.5, 1), Box(0.5, 0, 1, 1)


@pytest.fixture(scope="module")
def look(bot, cups):
    photo = open_photo(cups)
    return lambda frame: bot.answerer.predict(photo, ["What color is the cup?"], [View(frame)])[0][
        0
    ]


def test_looks_that_agree_outvote_one_that_does_not(bot, look):
    blue, closer, other = look(RIGHT), look(Box(0.55, 0, 1, 0.9)), look(LEFT)
    assert other.jointly()[1].text != "blue"
    best, answer, _ = other.jointly([blue, closer])
    assert answer.text == "blue"
    assert best in (blue, closer)


def test_an_answer_is_one_of_the_choices_given(bot, cat):
    reply = bot.chat(cat).answer("What animal is this?", ["A horse", "Kitten", "a fish"])
    assert reply.answer == "Kitten"


def test_awcf_settles_a_joint_answer_where_the_decoder_is_torn(bot, look):
    for frame in (LEFT, RIGHT):
        torn = replace(look(RIGHT), probs=look(frame).probs, checked=lambda t: [0.2] * len(t))
        best = bot.answerer.answers[int(look(frame).probs[1:].argmax()) + 1]
        assert torn.jointly()[1].text == best


@pytest.mark.parametrize(
    ("best", "prob", "given"),
    [("no", 0.75, "no"), ("no", 0.6, "maybe"), ("red", 0.75, "maybe"), ("red", 0.9, "red")],
)
def test_a_yes_or_no_needs_less_certainty_to_spare_the_decoder(bot, best, prob, given):
    probs = torch.zeros(len(bot.answerer.answers))
    probs[0], probs[bot.answerer.answers.index(best)] = 1 - prob, prob
    assert bot.answerer.decide(probs, lambda: Generation("maybe", 0.5))[0] == given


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
