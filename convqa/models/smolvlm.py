"""SmolVLM, frozen: captions, descriptions, and answers that need text or a second opinion."""

from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image
from tokenizers import Tokenizer

from convqa.answers import Generation
from convqa.models import hub
from convqa.models.transformer import WIDTH, Transformer, patches
from convqa.runtime.ops import HEAD, Array, Backend, Ops, Value, Weights, heads, merged, visible

PATCH = 16
GRID = 32
TILE = GRID * PATCH
FOLD = 4  # each 4 x 4 block of patches becomes one token of the language model
TEXT_WIDTH, TEXT_LAYERS, FEED_WIDTH = 960, 32, 2560
SHARED_HEADS, GROUP = 5, 3  # three query heads share each head of keys and values
AROUND = "<fake_token_around_image>"
ROPE_BASE = 100_000
EPS = 1e-5
COLOURS = ((0.5,) * 3, (0.5,) * 3)
VISION = Transformer("model.vision_model", "gelu_tanh", eps=1e-6)

Past = Sequence[Array]  # every layer's keys and values: 80 kB for each token


def _encode_image(ops: Ops, cells: Value, positions: Value) -> list[Value]:
    x = VISION(ops, VISION.embed(ops, cells) + positions)
    x = ops.norm(x, f"{VISION.prefix}.post_layernorm", VISION.eps)
    blocks = ops.swap(ops.reshape(x, GRID // FOLD, FOLD, GRID // FOLD, FOLD * WIDTH))
    folded = ops.reshape(blocks, 1, -1, FOLD * FOLD * WIDTH)
    return [ops.linear(folded, "model.connector.modality_projection.proj")]


def _continue(
    ops: Ops, x: Value, cos: Value, sin: Value, bias: Value, last: Value, *past: Value
) -> list[Value]:
    """The likeliest next token's chance and number, then every layer's keys and values so far."""

    def rotated(part: Value) -> Value:
        return part * cos + ops.join(ops.split(part, HEAD // 2, HEAD // 2)[::-1], 3) * sin

    widths = (TEXT_WIDTH, SHARED_HEADS * HEAD, SHARED_HEADS * HEAD)
    present = []
    for index in range(TEXT_LAYERS):
        layer = f"model.text_model.layers.{index}"
        normed = ops.rms_norm(x, f"{layer}.input_layernorm", EPS)
        parts = ops.split(
            ops.linear(normed, *(f"{layer}.self_attn.{p}_proj" for p in "qkv")), *widths
        )
        q, k, v = (heads(ops, part, width) for part, width in zip(parts, widths, strict=True))
        k = ops.join([past[2 * index], rotated(k)], 2)
        v = ops.join([past[2 * index + 1], v], 2)
        present += [k, v]
        mixed = ops.attend(ops.reshape(rotated(q), 1, SHARED_HEADS, -1, HEAD), k, v, bias)
        mixed = merged(ops, ops.reshape(mixed, 1, SHARED_HEADS * GROUP, -1, HEAD), TEXT_WIDTH)
        x = x + ops.linear(mixed, f"{layer}.self_attn.o_proj")
        normed = ops.rms_norm(x, f"{layer}.post_attention_layernorm", EPS)
        both = ops.linear(normed, f"{layer}.mlp.gate_proj", f"{layer}.mlp.up_proj")
        gate, up = ops.split(both, FEED_WIDTH, FEED_WIDTH)
        x = x + ops.linear(ops.activate(gate, "silu") * up, f"{layer}.mlp.down_proj")
    x = ops.rms_norm(ops.rows(x, last), "model.text_model.norm", EPS)
    return [*ops.greatest(ops.softmax(ops.linear(x, "lm_head"))), *present]


class SmolVlm:
    def __init__(self, backend: Backend) -> None:
        weights = Weights(hub.SMOLVLM.folder())
        self._tokenizer = Tokenizer.from_file(str(weights.folder / "tokenizer.json"))
        self._tokenizer.encode_special_tokens = True  # a typed "<image>" is only text
        self._encode_image = backend.compile(_encode_image, weights, [(1, GRID * GRID, WIDTH)] * 2)
        angles, past = (1, 1, -1, HEAD), [(1, SHARED_HEADS, -1, HEAD)] * 2 * TEXT_LAYERS
        inputs = [(1, -1, TEXT_WIDTH), angles, angles, (1, 1, -1, -1), (1,), *past]
        self._continue = backend.compile(_continue, weights, inputs)
        self._positions = weights.array(f"{VISION.prefix}.embeddings.position_embedding.weight")
        self._words = weights.table("model.text_model.embed_tokens.weight")

    def encode_image(self, image: Image.Image) -> Array:
        """(64, D): one tile as tokens of the language model."""
        square = image.resize((TILE, TILE), Image.Resampling.LANCZOS)
        return np.asarray(
            self._encode_image(patches(square, PATCH, COLOURS), self._positions[None])[0][0]
        )

    def attend(self, whole: Array, tiles: Sequence[Sequence[Array]] = (), notes: str = "") -> Past:
        """All that comes before a request, so that many can share it. `tiles` are by rows."""
        parts = [self._marks("<|im_start|>"), self._text("User:")]
        for row, each in enumerate(tiles, 1):
            for column, tile in enumerate(each, 1):
                parts += [self._marks(AROUND, f"<row_{row}_col_{column}>"), tile]
            parts.append(self._text("\n" if row < len(tiles) else "\n\n"))
        parts += [self._marks(AROUND, "<global-img>"), whole, self._marks(AROUND)]
        parts += [self._text(notes)] if notes else []
        nothing = [np.zeros((1, SHARED_HEADS, 0, HEAD), np.float32)] * 2 * TEXT_LAYERS
        return self._step(np.concatenate(parts), nothing)[2:]

    def generate(
        self, past: Past, request: str, limit: int, opening: str = ""
    ) -> Iterator[Generation]:
        """The greedy reply as it grows, to `limit` tokens. It goes on from `opening`."""
        x = np.concatenate([
            self._text(request),
            self._marks("<end_of_utterance>"),
            self._text(f"\nAssistant: {opening}".rstrip()),
        ])  # fmt: skip
        written: list[int] = []
        probability = 1.0
        for _ in range(limit):
            prob, likeliest, *past = self._step(x, past)
            token, probability = likeliest.item(), probability * prob.item()
            if token == self._tokenizer.token_to_id("<end_of_utterance>"):
                return
            written.append(token)
            text = (opening + self._tokenizer.decode(written)).rstrip("\ufffd").strip()
            yield Generation(text, probability)
            x = self._words[[token]]

    def _step(self, x: Array, past: Past) -> list[Array]:
        start, count = past[0].shape[2], len(x)
        rates = float(ROPE_BASE) ** (-np.arange(0, HEAD, 2) / HEAD)
        angles = (np.arange(start, start + count)[:, None] * rates).astype(np.float32)[None, None]
        cos = np.concatenate([np.cos(angles)] * 2, -1)
        sin = np.concatenate([-np.sin(angles), np.sin(angles)], -1)
        bias = visible(np.tile(np.tri(count, start + count, start, dtype=bool), (GROUP, 1)))
        return self._continue(
            x[None].astype(np.float32), cos, sin, bias, np.array([count - 1]), *past
        )

    def _text(self, text: str) -> Array:
        return self._words[self._tokenizer.encode(text, add_special_tokens=False).ids]

    def _marks(self, *names: str) -> Array:
        return self._words[[self._tokenizer.token_to_id(name) for name in names]]  # type: ignore[misc]
