import json
from itertools import repeat

import numpy as np
import pytest
import torch
from PIL import Image

from convqa import Bot, InputError
from convqa.evaluation import evaluate
from convqa.evaluation.trial import percent
from convqa.evaluation.trust import calibration_error
from convqa.language.model import LanguageModel
from convqa.language.request import Act, Context, Request
from convqa.models.checkpoint import SHIPPED, Checkpoint
from convqa.runtime.torch_backend import TorchBackend
from convqa.training import fit_awcf, fit_language, messages
from convqa.training.cache import cached
from convqa.training.corpus import Corpus
from convqa.training.data import Data, score
from convqa.training.fit_language import lesson
from convqa.training.train import Training

COLOURS = ["red", "green", "blue", "yellow"]


@pytest.fixture(scope="module")
def official(tmp_path_factory):
    """The layout of the VQA v2 downloads, with plain colours for photos."""
    folder = tmp_path_factory.mktemp("vqa")
    for part, photos in (("train2014", range(8)), ("val2014", [10, 11, 12, 20])):
        (folder / part).mkdir()
        questions, annotations = [], []
        for photo in photos:
            colour = COLOURS[photo % 4]
            Image.new("RGB", (64, 64), colour).save(folder / part / f"COCO_{part}_{photo:012}.jpg")
            for text, answer in (
                ("What color is this?", colour),
                ("Is this red?", "yes" if colour == "red" else "no"),
            ):
                ids = {"image_id": photo, "question_id": len(questions)}
                questions.append(ids | {"question": text})
                annotations.append(ids | {"answers": [{"answer": answer}] * 10})
        (folder / f"v2_OpenEnded_mscoco_{part}_questions.json").write_text(
            json.dumps({"questions": questions})
        )
        (folder / f"v2_mscoco_{part}_annotations.json").write_text(
            json.dumps({"annotations": annotations})
        )
    return folder


def test_training_on_the_official_files_gives_a_working_checkpoint(official, tmp_path, cat):
    out, cache = Checkpoint(tmp_path / "out"), tmp_path / "cache"
    Training(Data(official), out, cache, epochs=2).run()
    bot = Bot.load(checkpoint=out.folder)
    assert bot.chat(Image.new("RGB", (64, 64), "blue")).say("What color is this?").answer in COLOURS
    (chat := bot.chat(cat)).answer("What color is this?")
    assert "cat" in chat.explain().words
    figures = dict(evaluate(official, ["vqa"], "test", cache, out.folder, None))
    assert figures["vqa"]["convqa"]["all"].endswith("n=4)")


def test_a_stopped_training_ends_as_an_unstopped_one(official, tmp_path, monkeypatch):
    def trained(name):
        return Training(Data(official), Checkpoint(), tmp_path / name, epochs=2).variant("awcf")

    whole, save = trained("whole"), fit_awcf.save

    def stop(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(fit_awcf, "save", stop)
        trained("stopped")
    torch.testing.assert_close(trained("stopped").state_dict(), whole.state_dict())


def test_cached_work_is_done_once(tmp_path):
    assert cached(tmp_path, [1, 2], lambda n: {"n": n}) == cached(tmp_path, [1, 2], None)


def test_a_folder_without_data_says_what_is_missing(tmp_path):
    with pytest.raises(InputError, match=r"questions\.jsonl"):
        Data(tmp_path)


def test_scores():
    assert score("Two", ["2"] * 2 + ["3"] * 8) == pytest.approx(2 / 3)
    assert (score("a cat", ["cat"]), score(None, ["cat"])) == (1, 0)
    assert calibration_error(np.array([0.95, 0.95, 0.1]), np.array([1, 0, 0])) == 0.333


def test_each_shipped_file_fits_a_space():
    assert max(path.stat().st_size for path in SHIPPED.iterdir()) < 10**7


def test_cases_from_one_scene_do_not_narrow_an_interval():
    once = percent([0, 1] * 10).split(", n=")[0]
    assert percent([0, 0, 1, 1] * 10, [n // 2 for n in range(40)]).startswith(once)
    assert not percent([0, 0, 1, 1] * 10).startswith(once)


@pytest.mark.parametrize("folder", ["train", "dev", "test"])
def test_every_written_meaning_can_be_decoded(folder):
    assert all(lesson(each) for each in messages.messages(folder))


def test_the_language_model_learns_and_loads(official, tmp_path, monkeypatch):
    monkeypatch.setattr(fit_language, "BATCH", 8)
    corpus = Corpus(Data(official), 0)
    example = messages.Message(Context(), "hello", (Request(Act.THANKS),))
    monkeypatch.setattr(corpus, "messages", lambda: repeat((example, "")))
    tensors = fit_language.fit_language(corpus, 12, tmp_path / "state.pt", 0, {})
    model = LanguageModel(TorchBackend(), {k: v.detach() for k, v in tensors.items()}, ())
    assert model.understand("hello", Context()) == [Request(Act.THANKS)]
