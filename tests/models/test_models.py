"""convqa's own networks against transformers', and the int8 path against the plain one."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from transformers import AutoProcessor, OwlViTForObjectDetection, T5ForConditionalGeneration

from convqa.evaluation import peers
from convqa.models import hub
from convqa.models.blip import Blip
from convqa.models.checkpoint import Checkpoint
from convqa.models.owl import Owl
from convqa.models.smolvlm import SmolVlm
from convqa.models.t5 import T5, tokenizer
from convqa.photo import open_photo
from convqa.runtime.torch_backend import TorchBackend

QUESTIONS = [
    "What animal is this?",
    "Is it asleep?",
    "What color are the cat's eyes?",
    "Where is it looking?",
]


@pytest.fixture(scope="module")
def image(cat):
    return open_photo(cat).image


@pytest.fixture(scope="module")
def plain():
    return Blip(TorchBackend())


def read(blip, image):
    return [
        each[0]
        for each in blip.encode_questions(
            blip.encode_images(image), list(map(blip.tokenize, QUESTIONS))
        )
    ]


def test_plain_blip_in_one_batch_equals_stock_one_by_one(plain, image):
    stock = peers.stock_blip()
    assert [each.text for each in plain.generate(read(plain, image))] == [
        stock(image, q) for q in QUESTIONS
    ]


def test_drafts_never_change_an_answer(plain, image):
    states = read(plain, image)
    drafted = plain.generate(states, [["cat", "a big dog", ""]] * len(states))
    for with_draft, without in zip(drafted, plain.generate(states), strict=True):
        assert with_draft.text == without.text
        assert with_draft.probability == pytest.approx(without.probability, abs=1e-3)


def test_an_answer_checked_has_the_chance_that_it_is_written_with(plain, image):
    states = read(plain, image)
    for question, written in zip(states, plain.generate(states), strict=True):
        absurd, same = plain.probs(question, ["seven purple trombones", written.text])
        assert same == pytest.approx(written.probability, abs=1e-3)
        assert absurd < 1e-6


def test_pictures_seen_together_read_as_each_alone(plain, image):
    pictures, question = [image, image.rotate(90)], [plain.tokenize(QUESTIONS[0])]
    (together,) = plain.encode_questions(plain.encode_images(*pictures, grid=12), question)
    for picture, states in zip(pictures, together, strict=True):
        (alone,) = plain.encode_questions(plain.encode_images(picture, grid=12), question)
        np.testing.assert_allclose(states, alone[0], atol=1e-3)


def test_filling_up_what_is_read_changes_nothing(plain, image, monkeypatch):
    encoding = plain.encode_images(image, grid=12)
    questions = [plain.tokenize("Is it " + "very " * count + "soft?") for count in range(4)]
    filled = [plain.encode_questions(encoding, [question]) for question in questions]
    monkeypatch.setattr("convqa.models.blip.LENGTH_STEP", 1)
    for question, states in zip(questions, filled, strict=True):
        np.testing.assert_allclose(states, plain.encode_questions(encoding, [question]), atol=1e-3)


def test_a_kept_result_is_never_written_over(bot, image):
    blip = bot.answerer.blip
    kept = blip.encode_images(image).memory[-1][0, 0]
    before = kept.copy()
    for angle in (30, 60, 90, 120):
        blip.encode_images(image.rotate(angle))
    np.testing.assert_array_equal(kept, before)


def test_int8_stays_near_fp32(bot, plain, image):
    for int8, exact in zip(read(bot.answerer.blip, image), read(plain, image), strict=True):
        assert np.linalg.norm(int8 - exact) < 0.04 * np.linalg.norm(exact)


def test_owl_equals_stock(image):
    where = {"pretrained_model_name_or_path": hub.OWL.repo, "revision": hub.OWL.revision}
    inputs = AutoProcessor.from_pretrained(**where, backend="pil")(
        text=[["a tabby cat"]], images=image, return_tensors="pt"
    )
    with torch.no_grad():
        stock = OwlViTForObjectDetection.from_pretrained(**where)(**inputs)
    owl = Owl(TorchBackend())
    proposals = owl.encode_image(image)
    np.testing.assert_allclose(
        proposals.scores(owl.embed(("a tabby cat",)))[:, 0],
        stock.logits[0, :, 0].sigmoid(),
        atol=2e-3,
    )
    centre, size = stock.pred_boxes[0].split(2, 1)
    np.testing.assert_allclose(proposals.boxes[:, :2], (centre - size / 2).clamp(0, 1), atol=2e-3)


def test_smolvlm_equals_stock(image):
    image, writer = image.resize((512, 512)), SmolVlm(TorchBackend())
    *_, ours = writer.generate(writer.attend(writer.encode_image(image)), "Describe this image.", 5)
    assert ours.text == peers.stock_smolvlm("", 5)(image, "Describe this image.")


def test_t5_equals_stock_with_the_adapter_added():
    """The text is long enough to reach the farthest bucket of distances."""
    text = "Caption: " + "a wall is white. " * 30 + "a ferret sleeps on a red sofa. Question: what"
    text += " is the ferret doing, and where? Answer:"
    adapter, stock = (
        Checkpoint().tensors("reasoner"),
        T5ForConditionalGeneration.from_pretrained(hub.T5.folder()),
    )
    with torch.no_grad():
        for name in {key.rpartition(".")[0] for key in adapter}:
            stock.get_submodule(name).weight += adapter[f"{name}.up"] @ adapter[f"{name}.down"]
        ids = torch.tensor([tokenizer().encode(text)])
        written = stock.generate(ids, max_new_tokens=10)[:, 1:]
        probability = (-stock(ids, labels=written).loss * written.numel()).exp()
    ours = T5(TorchBackend(), adapter).generate(text, 10)
    assert ours.text == tokenizer().decode(written[0].tolist())
    assert ours.probability == pytest.approx(float(probability), rel=0.02)


def test_an_avx2_cpu_answers_right_offline_and_reports_nothing(bot, cups):
    code = f"""
import sys
from convqa import Bot
chat = Bot.load().chat({str(cups)!r})
print(chat.say("What color is the cup on the right?").answer, sys.modules["openvino_telemetry"])
"""
    bot.chat(cups).prepare()
    limits = {
        "ONEDNN_MAX_CPU_ISA": "AVX2",
        "OV_CPU_MAX_ISA": "AVX2",
        "ATEN_CPU_CAPABILITY": "avx2",
        "HF_HUB_OFFLINE": "1",
    }
    result = subprocess.run(
        [sys.executable, "-c", code],
        env=os.environ | limits,
        capture_output=True,
        text=True,
        check=True,
    )
    assert result.stdout.split() == ["blue", "None"]
