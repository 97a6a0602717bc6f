"""What convqa is timed against. Each peer answers one question about one image from scratch."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor, BlipForQuestionAnswering

from convqa.models import hub
from convqa.models.blip import END, MAX_ANSWER, START

Peer = Callable[[Image.Image, str], str]


def from_file(peer: Peer, path: Path, question: str) -> str:
    return peer(Image.open(path).convert("RGB"), question)


def _pretrained(kind: Any, model: hub.Pretrained, **settings: Any) -> Any:
    return kind.from_pretrained(model.repo, revision=model.revision, **settings)


def stock_blip(dtype: torch.dtype = torch.float32) -> Peer:
    model = _pretrained(BlipForQuestionAnswering, hub.BLIP, dtype=dtype)
    processor = _pretrained(AutoProcessor, hub.BLIP, backend="pil")

    def answer(image: Image.Image, question: str) -> str:
        inputs = processor(image, question, return_tensors="pt").to(dtype)
        return str(
            processor.decode(
                model.generate(**inputs, max_new_tokens=MAX_ANSWER)[0], skip_special_tokens=True
            )
        )

    return answer


def stock_smolvlm(
    suffix: str = " Answer in one word or a short phrase.",
    limit: int = MAX_ANSWER,
    opening: str = "",
    tiled: bool = False,
) -> Peer:
    """Untiled is its fastest setting, and `tiled` its default."""
    model = _pretrained(AutoModelForImageTextToText, hub.SMOLVLM, dtype=torch.float32)
    processor = _pretrained(AutoProcessor, hub.SMOLVLM, backend="pil", do_image_splitting=tiled)

    def answer(image: Image.Image, question: str) -> str:
        text = f"<|im_start|>User:<image>{question}{suffix}<end_of_utterance>\nAssistant: {opening}".rstrip()
        inputs = processor(text=text, images=[image], return_tensors="pt")
        stops = [
            processor.tokenizer.convert_tokens_to_ids(token)
            for token in (
                ["."] * (not tiled) + ["<end_of_utterance>"]
            )  # a price has a full stop too
        ]
        tokens = model.generate(**inputs, max_new_tokens=limit, eos_token_id=stops)[
            0, inputs["input_ids"].shape[1] :
        ]
        return (opening + str(processor.decode(tokens, skip_special_tokens=True))).strip()

    return answer


def stock_smolvlm_chat() -> Callable[[Image.Image], Callable[[str], str]]:
    """A chat about one untiled image, which keeps its history in transformers' cache."""
    model = _pretrained(AutoModelForImageTextToText, hub.SMOLVLM, dtype=torch.float32)
    processor = _pretrained(AutoProcessor, hub.SMOLVLM, backend="pil", do_image_splitting=False)
    end = "<end_of_utterance>"

    def start(image: Image.Image) -> Callable[[str], str]:
        opening = processor(text="<|im_start|>User:<image>", images=[image], return_tensors="pt")
        with torch.no_grad():
            ids, past = opening["input_ids"], model(**opening, use_cache=True).past_key_values

        def say(message: str) -> str:
            nonlocal ids
            is_first, is_ended = ids is opening["input_ids"], processor.decode(ids[0, -1]) == end
            before = "" if is_first else f"{'' if is_ended else end}\nUser: "
            asked = processor.tokenizer(f"{before}{message}{end}\nAssistant:", return_tensors="pt")
            prompt = torch.cat([ids, asked["input_ids"]], 1)
            ids = model.generate(
                input_ids=prompt,
                attention_mask=torch.ones_like(prompt),
                past_key_values=past,
                max_new_tokens=MAX_ANSWER,
                eos_token_id=processor.tokenizer.convert_tokens_to_ids(end),
            )
            return str(
                processor.decode(ids[0, prompt.shape[1] :], skip_special_tokens=True)
            ).strip()

        return say

    return start


class _Text(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: torch.Tensor, seen: torch.Tensor) -> Any:
        return self.model(input_ids=ids, encoder_hidden_states=seen, use_cache=False)[0]


def onnx_session(model: Path | bytes) -> Any:
    """On as many threads as torch has, which stop spinning after each run."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(model, options)


def exported_blip(folder: Path) -> Peer:
    """BLIP exported to ONNX Runtime, with its dynamic int8 quantisation."""
    from onnxruntime.quantization import quantize_dynamic

    model = _pretrained(BlipForQuestionAnswering, hub.BLIP)
    processor = _pretrained(AutoProcessor, hub.BLIP, backend="pil")
    text = (torch.ones(1, 5, dtype=torch.long), torch.zeros(1, 7, 768))
    parts = {
        "vision": (model.vision_model, (torch.zeros(1, 3, 384, 384),)),
        "encoder": (_Text(model.text_encoder), text),
        "decoder": (_Text(model.text_decoder), text),
    }
    folder.mkdir(parents=True, exist_ok=True)
    sessions = {}
    for name, (module, example) in parts.items():
        whole, small = folder / f"{name}.onnx", folder / f"{name}-int8.onnx"
        if not small.exists():
            names = ["ids", "seen"][-len(example) :]
            axes = {each: {1: each} for each in names} if example is text else None
            torch.onnx.export(
                module.eval(), example, whole, input_names=names, dynamic_axes=axes, dynamo=False
            )
            quantize_dynamic(whole, small, op_types_to_quantize=["MatMul"], per_channel=True)
            whole.unlink()
        sessions[name] = onnx_session(small)

    def answer(image: Image.Image, question: str) -> str:
        inputs = processor(image, question, return_tensors="np")
        seen = sessions["vision"].run(None, {"seen": inputs["pixel_values"]})[0]
        read = sessions["encoder"].run(None, {"ids": inputs["input_ids"], "seen": seen})[0]
        tokens = [START]
        while tokens[-1] != END and len(tokens) <= MAX_ANSWER:
            logits = sessions["decoder"].run(None, {"ids": np.array([tokens]), "seen": read})[0]
            tokens.append(int(logits[0, -1].argmax()))
        return str(processor.decode(tokens[1:], skip_special_tokens=True))

    return answer


def stock_explanation() -> Peer:
    """The captioner and the reasoner as stock transformers runs them."""
    from transformers import AutoTokenizer, T5ForConditionalGeneration

    from convqa.answering.writer import CAPTION

    request, limit, opening = CAPTION
    caption, tokenizer = stock_smolvlm("", limit, opening), _pretrained(AutoTokenizer, hub.T5)
    reasoner = _pretrained(T5ForConditionalGeneration, hub.T5)

    def answer(image: Image.Image, question: str) -> str:
        inputs = tokenizer(
            f"Caption: {caption(image, request)} Question: {question} Answer:", return_tensors="pt"
        )
        return str(
            tokenizer.decode(
                reasoner.generate(**inputs, max_new_tokens=10)[0], skip_special_tokens=True
            )
        )

    return answer
