import pytest

from convqa import Explanation, InputError, Reply, chat
from convqa.scripting.script import MAX_TURNS, Turn, read_script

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
        ("kind: answer", "kind: {not: anser}", "anser"),
        ("kind: answer", "kind: {nto: answer}", "conditions are"),
        ("kind: answer", "confidence: {min: 0.1, mx: 1}", "'mx'"),
        ("kind: answer", "kind: {min: 1}", "not a number"),
        ("kind: answer", "confidence: {min: 0.9, max: 0.1}", "min the smaller"),
        ("kind: answer", "confidence: {min: high}", "must be numbers"),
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


@pytest.mark.parametrize(
    ("expect", "passing", "failing"),
    [
        ("answer: {not: dog}", ["cat", None], ["dog", "Dog."]),
        ("answer: {NOT: [dog, no]}", ["cat"], ["dog", "no"]),
        ("answer: {not: null}", ["cat"], [None]),
        ("answer: {min: 2, max: 4}", ["2", "3.5", "4"], ["1", "10", "many", "nan", None]),
        ("confidence: {min: 0.5}", [0.5, 1.0], [0.49, None]),
        ("gamma5: {max: 0.2}", [0.0, 0.2], [0.21]),
        ("text: {is: blue, not: [red, unsure]}", ["Blue."], ["Green.", "Blue and red."]),
        ("boxes: [[0, 0, 100, 100]]", [((2, 0, 99, 100),)], [(), ((60, 0, 99, 100),)]),
        ("box: {not: [0, 0, 100, 100]}", [(90, 0, 200, 100), None], [(1, 1, 100, 100)]),
    ],
)
def test_conditions(expect, passing, failing):
    (turn,) = read_script(f"{SCRIPT.split('{')[0]}{{{expect}}}".encode(), "s").turns
    name = expect.split(":")[0]
    assert [value for value in passing if turn.unmet(reply(**{name: value}))] == []
    assert [value for value in failing if turn.unmet(reply(**{name: value}))] == failing


def test_each_barred_word_is_barred_alone():
    turn = Turn(explain="last", expect={"words": {"not": ["dog", "wolf"]}})
    assert turn.unmet(Explanation.model_construct(words=("cat", "dog"))) == ["words"]
    assert turn.unmet(Explanation.model_construct(words=("cat",))) == []


def test_a_script_longer_than_a_chat_is_refused():
    assert MAX_TURNS == chat.MAX_TURNS
    full = SCRIPT + "  - say: hello\n" * (MAX_TURNS - 1) + "  - explain: last\n"
    assert len(read_script(full.encode(), "s").turns) == MAX_TURNS + 1
    with pytest.raises(InputError, match=f"limit of {MAX_TURNS}"):
        read_script(f"{full}  - say: hello\n".encode(), "s")
