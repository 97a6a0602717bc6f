import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from convqa import InputError, Reply
from convqa.scripting.recording import record
from convqa.scripting.script import read_script

BLUE = Reply(kind="answer", text="Blue.", answer="blue", box=(1, 2, 30, 40), confidence=0.8765)
HEAD = "format: 1\nphoto: a.jpg\nturns:\n"
BEFORE = """\
# one
format: 1   # two
photo: 'a.jpg'
turns:
# three
- say: no   # four
  expect:   # five
    # six
    Answer:   # seven
      - "red # not a comment"   # eight
      - pink   # nine
    confidence: {min: 0.5}   # ten

# eleven
- say: 010
  expect: {answer: [blue, teal]}   # twelve
- say: |
    and this?

  # thirteen
- point: [1, 2]   # fourteen
"""
AFTER = """\
# one
format: 1   # two
photo: 'a.jpg'
turns:
# three
- say: no   # four
  expect:   # five
    # six
    # seven
    # eight
    Answer: blue   # nine
    confidence: {min: 0.5}   # ten
    kind: answer
    box: [1, 2, 30, 40]

# eleven
- say: 010
  expect: {answer: [blue, teal]}   # twelve
- say: |
    and this?
  expect: {kind: answer, answer: blue, box: [1, 2, 30, 40]}

  # thirteen
- point: [1, 2]   # fourteen
  expect: {kind: answer, answer: blue, box: [1, 2, 30, 40]}
"""


def turns(path):
    return read_script(path.read_bytes(), "s").turns


def recorded(path, reply=BLUE):
    return record(path, [(turn, reply) for turn in turns(path)])


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "a.yaml"
    path.write_text(BEFORE)
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_only_what_fails_changes_and_every_comment_stays(path, encoding, newline):
    path.write_text(BEFORE, encoding, newline=newline)
    assert {"-      - pink   # nine", "+    Answer: blue   # nine"} < set(
        recorded(path).split("\n")
    )
    assert path.read_bytes() == AFTER.replace("\n", newline).encode(encoding)
    assert recorded(path) == ""


@pytest.mark.parametrize(
    "written",
    [
        "  - say: a\n    expect:  # c1\n  - say: b\n    expect: {}  # c2",
        "  - expect:  # c1\n    say: a  # c2\n",
        "  - say: a\n    expect:\n      answer:  # c1\n      phrase:  # c2\n",
        "  - {say: a, expect: {answer: [red,  # c1\n      pink],}}  # c2\n",
        "  - say: a\n    expect:\n      text: |  # c1\n        red\n\n# c2\n",
        "  - correct:\n      words:\n        - a  # c1\n# c2\n",
        "  - say: a\n    expect: {asks: region, confidence: 0.1, answer: {not: blue}}  # c1 # c2\n",
        "  - say: a  # c1\n    expect: &red {answer: red}\n  - say: b\n    expect: *red  # c2\n",
        "  - say: &q a  # c1\n  - say: *q  # c2\n",
        "  [say: a,  # c1\n   say: b]  # c2\n",
        "\t- say: a  # c1\n\t\texpect:\xa0{answer: red}  # c2\n```",
    ],
)
def test_any_layout_is_recorded(path, written):
    path.write_text(HEAD + written, "utf-8")
    assert recorded(path)
    assert all(turn.expect["answer"] == "blue" and not turn.unmet(BLUE) for turn in turns(path))
    assert re.findall(r"# c\d", path.read_text("utf-8")) == ["# c1", "# c2"]


@settings(max_examples=40)
@given(st.text("a0 :#-,'\"\\{[é😀\n\x85\xa0*&?", min_size=1).map("x{}".format))
def test_any_answer_is_recorded(tmp_path_factory, answer):
    path = tmp_path_factory.mktemp("recorded") / "a.yaml"
    path.write_text(f"{HEAD}  - say: a\n")
    recorded(path, Reply(kind="answer", text="", answer=answer))
    assert turns(path)[0].expect["answer"] == answer


def test_a_shared_expectation_that_holds_for_one_turn_is_left(path):
    text = f"{HEAD}- {{say: a, expect: &red {{answer: red}}}}\n- {{say: b, expect: *red}}\n"
    path.write_text(text)
    replies = BLUE, Reply(kind="answer", text="", answer="red")
    with pytest.raises(InputError, match="anchor"):
        record(path, list(zip(turns(path), replies, strict=True)))
    assert path.read_text() == text


def test_an_edit_made_while_it_played_is_kept(path):
    replied = [(turn, BLUE) for turn in turns(path)]
    path.write_text(f"{BEFORE}- say: more\n")
    with pytest.raises(InputError, match="edited"):
        record(path, replied)
    assert path.read_text().endswith("more\n")


def test_a_full_disk_leaves_the_script_as_it_was(path):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(InputError, match=r"Cannot write .*a\.yaml"):
            recorded(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (path.read_text(), list(path.parent.iterdir())) == (BEFORE, [path])


def test_a_link_and_the_mode_stay(path):
    path.chmod(0o640)
    mode, link = path.stat().st_mode, path.with_name("link.yaml")
    link.symlink_to(path)
    recorded(link)
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode) == (True, AFTER, mode)
