import zipfile

import pytest
from PIL import Image

from convqa import InputError
from convqa.scripting import playback
from convqa.scripting.saved import open_saved, saved
from convqa.scripting.script import Script

QUESTION = "What color is the cup?"


def test_a_saved_chat_is_a_passing_script(bot, cups, tmp_path):
    chat = bot.chat(Image.open(cups).resize((4400, 2000)))
    chat.say(QUESTION), chat.say("no"), chat.point(1000, 750), chat.answer("Is it full?")
    path = tmp_path / "chat.zip"
    path.write_bytes(saved(chat))
    assert len(playback.open_script(path)[0].turns) == 4
    assert not [each for each in playback.play(bot, path) if each.problems]


@pytest.mark.parametrize(
    ("box", "blue"), [([520, 12, 780, 323], True), ([103, 12, 363, 323], False)]
)
def test_a_saved_chat_keeps_its_choice_in_any_order_of_candidates(bot, cups, box, blue):
    turns = [{"say": QUESTION}, {"say": "no", "expect": {"kind": "answer", "box": box}}]
    chat = bot.chat(cups)
    assert len(list(playback.resume(chat, Script(format=1, photo="", turns=turns)))) == 2
    assert ("blue" in chat.history[-1].reply.answer) is blue
    assert [each.action["say"] for each in chat.history[:2]] == [QUESTION, "no"]


@pytest.fixture
def stored(root):
    return root / "tests/stored/chat-0.5.0.zip"


@pytest.fixture
def rezip(stored, tmp_path):
    """From each new name to the stored file that it holds."""

    def rezipped(names, method=zipfile.ZIP_DEFLATED):
        path = tmp_path / "again.zip"
        with zipfile.ZipFile(stored) as old, zipfile.ZipFile(path, "w", method) as new:
            for name, source in names.items():
                new.writestr(name, old.read(source) if source else b"")
        return path

    return rezipped


def test_a_chat_saved_by_release_0_5_0_opens_whole(bot, stored):
    script, photo = open_saved(stored)
    chat = bot.chat(photo)
    # A turn can end with an added click; the exchange that it ends with is its outcome.
    ends = [len(chat.history) for _ in playback.resume(chat, script)]
    actions = [chat.history[start].action for start in [0, *ends[:-1]]]
    first = {"threshold": 0.16, "asks": True}
    assert actions == [
        {"say": QUESTION, **first},
        {"say": "no", **first},
        {"point": (660, 150), **first},
        {"answer": "Is it full?", **first},
        {"say": "How many cups are there?", **first},
        {"say": "actually it's 3", **first},
        {"say": "thanks", "threshold": 0.9, "asks": True},
    ]
    assert (photo.size, chat.threshold, chat.asks) == ((880, 400), 0.9, True)
    asked, left, right, full, counted, corrected, _ = (chat.history[end - 1].reply for end in ends)
    assert asked.kind == "clarify"
    assert left.box[2] < 440 < right.box[0]
    assert "blue" in right.answer
    assert "blue" not in left.answer
    assert full.box == right.box
    assert (counted.answer, corrected.answer) == ("2", "3")
    assert chat.say("How many cups are there?").answer == "3"


@pytest.mark.parametrize(
    "names",
    [
        {
            "__MACOSX/my chat/._chat.yaml": None,
            "my chat/": None,
            "my chat/chat.yaml": "chat.yaml",
            "my chat/photo.png": "photo.png",
        },
        {"a\\b\\chat.yaml": "chat.yaml", "a\\b\\photo.png": "photo.png", "a\\notes.yaml": None},
        {"./Cups.YML": "chat.yaml", "./._Cups.YML": None, "./photo.png": "photo.png"},
    ],
)
def test_a_folder_zipped_again_opens(stored, rezip, names):
    (script, photo), (again, same) = open_saved(stored), open_saved(rezip(names))
    assert (again, same.key) == (script, photo.key)


@pytest.mark.parametrize(
    ("names", "said"),
    [
        ({"photo.png": "photo.png"}, "lacks chat.yaml"),
        ({"a/chat.yaml": "chat.yaml", "photo.png": "photo.png"}, "lacks a/photo.png"),
        ({"a/chat.yaml": "chat.yaml", "b/chat.yaml": "chat.yaml"}, "holds 2 chats"),
    ],
)
def test_a_zip_file_of_something_else_says_what_is_wanted(rezip, names, said):
    with pytest.raises(InputError, match=said):
        open_saved(rezip(names))


def test_a_method_that_unpacks_without_bound_is_refused(rezip):
    with pytest.raises(InputError, match="Deflate"):
        open_saved(rezip({"chat.yaml": "chat.yaml"}, zipfile.ZIP_BZIP2))


@pytest.mark.parametrize("name", ["chat.yaml", "photo.png", "cut.zip"])
def test_another_file_says_what_is_wanted(stored, tmp_path, name):
    with zipfile.ZipFile(stored) as archive:
        archive.extractall(tmp_path)  # a bare script must not reach the photo beside it
    (tmp_path / "cut.zip").write_bytes(stored.read_bytes()[:5000])
    with pytest.raises(InputError, match=r"is a zip file that holds chat\.yaml and its photo"):
        open_saved(tmp_path / name)
