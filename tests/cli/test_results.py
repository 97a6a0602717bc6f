import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from convqa import InputError
from convqa.cli.results import open_results
from convqa.cli.rows import Row
from convqa.cli.spreadsheet import guarded, unguarded

ROWS = [
    Row(photo="=é.jpg", question='Is, "2"?', kind="answer", answer="10:30", text='a\r\n"b"\n😀'),
    Row(photo="007", question="-1?", kind="error", confidence=0.5, text=""),
]


def write(path):
    with open_results(path) as results:
        done = results.kinds()
        for row in ROWS:
            if results.key(row.photo, row.question) not in done:
                results.add(row)
    return path.read_bytes()


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_a_stop_at_any_byte_neither_doubles_nor_loses_a_row(tmp_path, name):
    path = tmp_path / name
    whole = write(path)
    for end in range(len(whole) + 1):
        path.write_bytes(whole[:end])
        assert write(path) == whole
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", b"name,price\n"),
        ("a.csv", b"photo,question,kind,answer,confidence,reason,readings,text\r\n"),
        ("a.csv", b"\xff\xd8\xff"),
        ("a.jsonl", b"notes"),
        ("a.jsonl", b"[1]\n"),
        ("a.jsonl", b'{"photo":"a.jpg","question":"Why?","kind":"answer"}'),
        ("a.jsonl", b'{"photo":"a.jpg"}\n{"photo":"b'),
        ("a.txt", b""),
    ],
)
def test_another_file_is_left_alone(tmp_path, name, content):
    path = tmp_path / name
    path.write_bytes(content)
    with pytest.raises(InputError, match="--out"):
        write(path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (content, [path])


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
@pytest.mark.parametrize("note", [b"my note", b"my note\r\n"])
def test_a_note_added_to_the_rows_is_not_cut_away(tmp_path, name, note):
    path = tmp_path / name
    path.write_bytes(content := write(path) + note)
    with pytest.raises(InputError, match="left alone"):
        write(path)
    assert path.read_bytes() == content


def test_two_batches_cannot_share_a_file(tmp_path):
    with open_results(tmp_path / "a.csv"):
        for _ in range(2):  # a refusal must not free the lock
            with pytest.raises(InputError, match="Another batch"):
                write(tmp_path / "a.csv")


def test_csv_is_marked_as_utf_8_and_keeps_text(tmp_path):
    assert write(tmp_path / "a.csv").startswith(b"\xef\xbb\xbf")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        first, second = csv.DictReader(file)
    assert (first["photo"], first["question"], first["answer"]) == (
        "'=é.jpg",
        'Is, "2"?',
        "\t10:30",
    )
    assert (second["photo"], second["confidence"]) == ("\t007", "0.500")


def test_what_a_spreadsheet_would_change_is_guarded():
    for text in ["=1+1", "+1", "-A1", "@SUM(A1)", " =1", "\tx", "\n=1"]:
        assert guarded(text) == f"'{text}"
    values = "10:30|1/2|007|3.50|1e5|1,000|$5|5%|(5)|May 5|sept2|10 pm|true|#N/A|123456789012"
    for text in values.split("|"):
        assert guarded(text) == f"\t{text}"
    for text in ["", "0", "12", "red", "2 cups", "photos/IMG_0001.jpg", "Q4", "'tis", "may"]:
        assert guarded(text) == text


@given(st.text("'\t =-01:a\n"))
def test_a_guard_comes_off_exactly(text):
    assert unguarded(guarded(text)) == text
