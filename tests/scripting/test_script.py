import pytest

from convqa import InputError, Reply
from convqa.scripting.script import read_script

SCRIPT = (
    "format: 1\nphoto: a.jpg\nturns:\n  - say: no\n    expect: {kind: answer, answer: [yes, 2]}\n"
)


def reply(**fields):
    return Reply(**{"kind": "answer", "text": "", **fields})


def test_unquoted_words_stay_words():
    (turn,) = read_script(SCRIPT.encode(), "s").turns
    assert turn.say == "no"
    assert turn.mismatches(reply(answer="2")) == turn.mismatches(reply(answer="yes")) == []
    assert turn.mismatches(reply(answer="no")) == ["answer: expected ['yes', '2'], got 'no'"]


@pytest.mark.parametrize(
    "content",
    [
        SCRIPT.encode("utf-8-sig"),
        SCRIPT.encode("utf-16"),
        f"```yaml\n{SCRIPT}```\n".encode(),
        SCRIPT.replace("  ", "\t").replace(": ", ":\xa0").encode(),
        SCRIPT.replace("\n", "\r\n").encode(),
        SCRIPT.replace("say", "Say").replace("kind", "KIND").encode(),
    ],
)
def test_scripts_as_people_save_them(content):
    assert read_script(content, "s") == read_script(SCRIPT.encode(), "s")


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("expect", "expcet", "expcet"),
        ("kind", "knd", "knd"),
        ("kind: answer", "kind: anser", "anser"),
        ("format: 1", "format: 2", "format 1"),
        ("say: no", "say: no\n    say: yes", "duplicate key"),
        ("say: no", "say: no\n    point: [1, 2]", "exactly one"),
    ],
)
def test_a_mistake_is_named(old, new, named):
    with pytest.raises(InputError, match=named):
        read_script(SCRIPT.replace(old, new).encode(), "s")


def test_boxes_numbers_and_null():
    expect = "{box: [0, 0, 100, 100], gamma5: 0.52, phrase: null}"
    (turn,) = read_script(f"{SCRIPT.split('{')[0]}{expect}".encode(), "s").turns
    assert turn.mismatches(reply(box=(2, 0, 99, 100))) == []
    assert len(turn.mismatches(reply(box=(60, 0, 99, 100), gamma5=0.1, phrase="x"))) == 3
