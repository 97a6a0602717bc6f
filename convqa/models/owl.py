"""OWL-ViT, frozen: where in a photo the things that a noun phrase names are."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from PIL import Image
from scipy.special import expit
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from convqa.models import hub
from convqa.models.transformer import WIDTH, Transformer, patches
from convqa.runtime.cache import once
from convqa.runtime.ops import Array, Backend, Ops, Value, Weights, visible
from convqa.runtime.threads import single_threaded

PATCH = 32
GRID = 24
TEXT_WIDTH = 512
MAX_TOKENS = 16
START, END = 49406, 49407
VISION = Transformer("owlvit.vision_model", "quick_gelu")
TEXT = Transformer("owlvit.text_model", "quick_gelu", width=TEXT_WIDTH)


@dataclass(frozen=True, eq=False)
class Proposals:
    """One box for each patch, and what it takes to score them against any phrase."""

    boxes: Array  # (N, 4): x0, y0, x1, y1 as fractions of the photo
    directions: Array  # (N, 512), of length one
    shift: Array  # (N,)
    scale: Array  # (N,)

    @single_threaded()
    def scores(self, phrases: Array) -> Array:
        """(N, P): each box's probability of being what each of the (P, 512) `phrases` names."""
        match = (torch.from_numpy(self.directions) @ torch.from_numpy(phrases).T).numpy()
        return np.asarray(expit((match + self.shift[:, None]) * self.scale[:, None]))


def _encode_image(
    ops: Ops, cells: Value, summary: Value, positions: Value, first: Value, rest: Value
) -> list[Value]:
    x = ops.join([summary, VISION.embed(ops, cells)], 1) + positions
    x = VISION(ops, ops.norm(x, f"{VISION.prefix}.pre_layernorm", VISION.eps))
    x = ops.norm(x, f"{VISION.prefix}.post_layernorm", VISION.eps)
    x = ops.norm(ops.rows(x, rest) * ops.rows(x, first), "layer_norm", VISION.eps)
    box = ops.activate(ops.linear(x, "box_head.dense0"), "gelu")
    box = ops.linear(ops.activate(ops.linear(box, "box_head.dense1"), "gelu"), "box_head.dense2")
    names = ("dense0", "logit_shift", "logit_scale")
    return [box, ops.linear(x, *(f"class_head.{name}" for name in names))]


def _encode_text(ops: Ops, x: Value, bias: Value) -> list[Value]:
    x = ops.norm(TEXT(ops, x, bias), f"{TEXT.prefix}.final_layer_norm", TEXT.eps)
    return [ops.linear(x, "owlvit.text_projection")]


def _box_prior() -> Array:
    """The logits of a box the size of each patch, at that patch."""
    x, y = np.meshgrid(*[np.arange(1, GRID + 1) / GRID] * 2)
    prior = np.stack([x, y, np.full_like(x, 1 / GRID), np.full_like(x, 1 / GRID)], -1)
    return np.asarray(np.log(prior + 1e-4) - np.log1p(1e-4 - prior)).reshape(-1, 4)


class Owl:
    def __init__(self, backend: Backend) -> None:
        weights = Weights(hub.OWL.folder())
        vocabulary, merges = (str(weights.folder / f) for f in ("vocab.json", "merges.txt"))
        self._tokenizer = Tokenizer(
            models.BPE.from_file(vocabulary, merges, end_of_word_suffix="</w>")
        )
        self._tokenizer.normalizer = normalizers.Lowercase()
        self._tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
        count = GRID * GRID
        inputs = [(1, count, 3 * PATCH**2), (1, 1, WIDTH), (1, count + 1, WIDTH), (1,), (count,)]
        self._encode_image = backend.compile(_encode_image, weights, inputs)
        text = [(1, -1, TEXT_WIDTH), (1, 1, -1, -1)]
        self._encode_text = once(
            lambda: backend.compile(_encode_text, Weights(hub.OWL.folder()), text)
        )
        self._constants = (
            weights.array(f"{VISION.prefix}.embeddings.class_embedding")[None, None],
            weights.array(f"{VISION.prefix}.embeddings.position_embedding.weight")[None],
            np.arange(1),
            np.arange(1, count + 1),
        )
        self._words = weights.table(f"{TEXT.prefix}.embeddings.token_embedding.weight")
        self._positions = weights.array(f"{TEXT.prefix}.embeddings.position_embedding.weight")
        self.embed = lru_cache(maxsize=4096)(self._embed)

    def encode_image(self, image: Image.Image) -> Proposals:
        square = image.resize((GRID * PATCH, GRID * PATCH), Image.Resampling.BICUBIC)
        raw_boxes, classes = self._encode_image(patches(square, PATCH), *self._constants)
        centre, size = np.split(expit(raw_boxes[0] + _box_prior()), 2, axis=1)
        directions, shift, scale = classes[0, :, :-2], classes[0, :, -2], classes[0, :, -1]
        return Proposals(
            np.concatenate([centre - size / 2, centre + size / 2], 1).clip(0, 1).astype(np.float32),
            directions / (np.linalg.norm(directions, axis=1, keepdims=True) + 1e-6),
            shift.copy(),
            np.where(scale > 0, scale + 1, np.exp(np.minimum(scale, 0))),  # ELU + 1
        )

    def _embed(self, phrases: tuple[str, ...]) -> Array:
        """(P, 512), of length one. All go in one run of tokens."""
        ids = [[START, *self._tokenizer.encode(p).ids[: MAX_TOKENS - 2], END] for p in phrases]
        x = np.concatenate([self._words[each] + self._positions[: len(each)] for each in ids])
        owner = np.repeat(np.arange(len(ids)), [len(each) for each in ids])
        (states,) = self._encode_text()(x[None], visible(np.tril(owner[:, None] == owner)))
        ends = states[0, np.cumsum([len(each) for each in ids]) - 1]
        return np.asarray(ends / np.linalg.norm(ends, axis=1, keepdims=True))
