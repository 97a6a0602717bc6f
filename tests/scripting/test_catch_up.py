import pytest

from convqa.scripting.catch_up import catch_up
from convqa.scripting.commands import typed

THINGS = "dog car tree boat horse clock phone spoon book lamp chair".split()
FILLER = [f"Is there a {colour} {thing}?" for colour in ("red", "green") for thing in THINGS]
CHOICE = ["What color is the cup?", "the right one"]


@pytest.mark.parametrize(
    ("earlier", "line"),
    [
        (FILLER, "How many cups are there?"),
        ([*CHOICE, *FILLER], "Is the cup blue?"),
        ([*CHOICE, *FILLER], "What color is the other cup?"),
        ([*FILLER, "What color is the cup?", "thanks"], "2"),
        ([*FILLER, *CHOICE, "/undo"], "1"),
        ([*FILLER, "How many cups are there?"], "what about spoons?"),
        (["How many cups are there?", "actually it's 3", *FILLER], "How many cups are there?"),
    ],
)
def test_a_few_lines_give_the_reply_that_all_of_them_would(bot, cups, earlier, line):
    whole, short = bot.chat(cups), bot.chat(cups)
    for each in earlier:
        list(typed(whole, each))
    assert len(list(catch_up(short, earlier, line))) <= 5
    assert list(typed(short, line))[-1] == list(typed(whole, line))[-1]
