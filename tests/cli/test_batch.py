import csv
import json
import shutil
from pathlib import Path

import pytest

import convqa

COLOUR, ANIMAL = "What color is the cup?", "What animal is this?"


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch, cups, cat):
    monkeypatch.chdir(tmp_path)
    Path("photos/more").mkdir(parents=True)
    shutil.copy(cups, "photos/cups.jpg"), shutil.copy(cat, "photos/more/chât.JPG")
    for name in ("broken.png", "._cups.jpg", "notes.txt"):
        Path("photos", name).write_text("not a photo")


def lines(name="a.jsonl"):
    return [json.loads(line) for line in Path(name).read_text("utf-8").splitlines()]


def test_a_row_for_each_photo_and_question(run, bot, monkeypatch):
    opened, chat = [], bot.chat
    monkeypatch.setattr(bot, "chat", lambda photo, **k: opened.append(photo) or chat(photo, **k))
    Path("q.txt").write_text(f"{ANIMAL}\n{COLOUR}\n")
    arguments = ["photos", "./photos/cups.jpg", "--ask", COLOUR, "2", "--questions", "q.txt"]
    assert run("batch", *arguments, "--out", "a.jsonl").exit_code == 0
    rows = {(row["photo"], row["question"]): row for row in lines()}
    names = ["photos/broken.png", "photos/cups.jpg", "photos/more/chât.JPG"]
    assert list(rows) == [(name, asked) for name in names for asked in (COLOUR, "2", ANIMAL)]
    assert (len(lines()), len(opened), len(set(map(id, opened)))) == (9, 6, 2)
    broken, cups, cat = rows[names[0], COLOUR], rows[names[1], COLOUR], rows[names[2], ANIMAL]
    assert (broken["kind"], broken["reason"], broken["answer"]) == ("error", "unreadable", None)
    assert cups["kind"] == "answer"
    assert sorted("blue" in each["answer"] for each in cups["readings"]) == [False, True]
    assert rows[names[1], "2"]["text"] == chat(names[1], asks=False).say("2").text  # no memory
    assert (cat["answer"], cat["confidence"] > 0.5) == ("cat", True)
    assert (rows[names[2], COLOUR]["kind"], rows[names[2], COLOUR]["reason"]) == (
        "notice",
        "absent",
    )


def test_it_goes_on_after_a_stop_from_any_folder(run, bot, monkeypatch):
    arguments = ["--ask", COLOUR, "--ask", ANIMAL, "--out"]
    run("batch", "photos", *arguments, "whole.csv")
    said, say = [], convqa.Chat.say

    def stopping(chat, message):
        said.append(message)
        if len(said) == 2:
            raise KeyboardInterrupt
        return say(chat, message)

    monkeypatch.setattr(convqa.Chat, "say", stopping)
    assert run("batch", "photos", *arguments, "a.csv").exit_code == 130
    run("batch", "photos", *arguments, "a.csv")
    assert (Path("a.csv").read_bytes(), len(said)) == (Path("whole.csv").read_bytes(), 5)
    with Path("a.csv").open(encoding="utf-8-sig", newline="") as file:
        assert "blue" in list(csv.DictReader(file))[2]["readings"]
    monkeypatch.chdir("photos")
    assert run("batch", ".", *arguments, "../a.csv").exit_code == 0
    assert Path("../a.csv").read_bytes() == Path("../whole.csv").read_bytes()


def test_a_mended_photo_replaces_its_error_row(run, cat):
    arguments = ["batch", "--ask", ANIMAL, "photos/broken.png", cat, "--out", "a.jsonl"]
    run(*arguments)
    assert [row["kind"] for row in lines()] == ["error", "answer"]
    shutil.copy(cat, "photos/broken.png")
    run(*arguments)
    assert [row["answer"] for row in lines()] == ["cat", "cat"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["phtos", "--ask", ANIMAL], "Cannot find phtos"),
        (["photos", "--ask", ANIMAL, "gone.jpg"], "Cannot find gone.jpg"),
        (["empty", "--ask", ANIMAL], "no photos"),
        (["photos"], "--ask"),
        (["photos", "--ask", " "], "not empty"),
        (["photos", "--ask", ANIMAL, "why " * 200], "limit"),
    ],
)
def test_bad_input_is_refused_at_once(refused, arguments, said):
    Path("empty").mkdir()
    assert said in refused("batch", *arguments, "--out", "a.csv")
    assert not Path("a.csv").exists()
