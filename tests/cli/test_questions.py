import pytest

from convqa import InputError
from convqa.cli.questions import read_questions

A, B = "Is it red, or blue?", "What’s on the café’s sign?"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("q.txt", f"{A}\n{B}"),
        ("q", f"\r\n  {A} \r\n\r\n{B}\t\r\n"),
        ("q.txt", f"Questions:\r1. {A}\r2)\xa0{B}\r"),
        ("q.md", f"# Mine\n```\n- {A}\n• {B}\n```\n---\n"),
        ("q.txt", f"id\tQuestion\n1\t{A}\n2\t{B}\n"),
        ("q.csv", f'"{A}"\n{B}\n'),
        ("q.csv", f"My list\nquestion\n{A}\n{B}\n"),
        ("q.csv", f'id, Question ,note\r\n1, "{A}",\r\n,,\r\n2,{B},x\r\n'),
        ("q.CSV", f"sep=;\nMy list;\nid;QUESTION\n1;{A}\n2;{B}\n"),
    ],
)
def test_questions_as_people_save_them(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert read_questions(tmp_path / name) == [A, B]


def test_a_question_can_start_like_a_mark(tmp_path):
    questions = ["# of cups?", "3.5 or 4?", '"Stop" or "Go"?']
    (tmp_path / "q.txt").write_text("\n".join(questions))
    assert read_questions(tmp_path / "q.txt") == questions


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("q.txt", b"\n \n", "no questions"),
        ("q.txt", B.encode("cp1252"), "UTF-8"),
        ("q.txt", rb"{\rtf1 Is it red?}", "not plain text"),
        ("q.xlsx", b"PK\3\4\x14\0\6\0", "not plain text"),
        ("q.txt", b"Why?\n" * 30_000, "limit"),
        ("q.csv", b"id\n1\n2\n", '"1" in .* is not a question'),
        ("q.csv", b"1,Is it red?\n", "none is named question"),
        ("q.csv", f"id,question\n1,{A}\n".encode(), "double quotes"),
        ("q.csv", b'id,question\n1,"Is it red?\n2,Why?\n', "not closed"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unclear_file_is_refused(tmp_path, name, content, said):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=said):
        read_questions(tmp_path / name)
