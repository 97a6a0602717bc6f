"""Flan-T5, frozen but for a low-rank adapter: a short answer to a text."""

from collections.abc import Mapping, Sequence

import numpy as np
from sentencepiece import SentencePieceProcessor
from torch import Tensor

from convqa.answers import Generation
from convqa.models import hub
from convqa.models.transformer import LAYERS, WIDTH
from convqa.runtime.ops import Array, Backend, Ops, Value, Weights, heads, merged, visible

START, END = 0, 1
HEADS, FEED_WIDTH = 12, 2048
BUCKETS, FARTHEST = 32, 128  # of distances between tokens
EPS = 1e-6


def tokenizer() -> SentencePieceProcessor:
    return SentencePieceProcessor(model_file=str(hub.T5.folder() / "spiece.model"), add_eos=True)


def _attended(ops: Ops, name: str, parts: Sequence[Value], bias: Value = None) -> Value:
    q, k, v = (heads(ops, part, WIDTH) for part in parts)
    mixed = ops.attend(q, k, v, bias, scale=1)  # T5 does not scale its scores
    return ops.linear(merged(ops, mixed, WIDTH), f"{name}.o")


def _stack(ops: Ops, model: str, x: Value, bias: Value, memory: Sequence[Value] = ()) -> Value:
    for index in range(LAYERS):
        own, cross, feed = (f"{model}.block.{index}.layer.{n}" for n in (0, 1, 2 if memory else 1))
        normed, name = ops.rms_norm(x, f"{own}.layer_norm", EPS), f"{own}.SelfAttention"
        parts = ops.split(ops.linear(normed, *(f"{name}.{p}" for p in "qkv")), *[WIDTH] * 3)
        x = x + _attended(ops, name, parts, bias)
        if memory:
            normed, name = ops.rms_norm(x, f"{cross}.layer_norm", EPS), f"{cross}.EncDecAttention"
            parts = [ops.linear(normed, f"{name}.q"), *memory[2 * index : 2 * index + 2]]
            x = x + _attended(ops, name, parts)
        normed, name = ops.rms_norm(x, f"{feed}.layer_norm", EPS), f"{feed}.DenseReluDense"
        gate, up = ops.split(ops.linear(normed, f"{name}.wi_0", f"{name}.wi_1"), *[FEED_WIDTH] * 2)
        x = x + ops.linear(ops.activate(gate, "gelu_tanh") * up, f"{name}.wo")
    return ops.rms_norm(x, f"{model}.final_layer_norm", EPS)


def _encode(ops: Ops, x: Value, bias: Value) -> list[Value]:
    """Each decoder layer's keys and values."""
    x = _stack(ops, "encoder", x, bias)
    layers = (f"decoder.block.{index}.layer.1.EncDecAttention" for index in range(LAYERS))
    return [ops.linear(x, f"{layer}.{part}") for layer in layers for part in "kv"]


def _decode(ops: Ops, x: Value, bias: Value, last: Value, *memory: Value) -> list[Value]:
    x = ops.rows(_stack(ops, "decoder", x, bias, memory), last)
    return [ops.softmax(ops.linear(x, "lm_head"))]


def _buckets(distances: Array, count: int) -> Array:
    """The near half of the buckets hold one distance each. The rest widen up to FARTHEST."""
    near = count // 2
    far = near + np.log(np.maximum(distances, 1) / near) / np.log(FARTHEST / near) * near
    return np.where(distances < near, distances, np.minimum(far + 1e-9, count - 1).astype(int))


class T5:
    def __init__(self, backend: Backend, adapter: Mapping[str, Tensor]) -> None:
        """Each pair `NAME.up`, `NAME.down` of `adapter` is added to the layer `NAME`."""
        named = {".weight.".join(name.rsplit(".", 1)): each for name, each in adapter.items()}
        weights, run, bias = Weights(hub.T5.folder(), named), (1, -1, WIDTH), (1, HEADS, -1, -1)
        self._pieces = tokenizer()
        self._encode = backend.compile(_encode, weights, [run, bias])
        self._decode = backend.compile(_decode, weights, [run, bias, (1,), *[run] * 2 * LAYERS])
        self._words = weights.table("shared.weight")
        self._encoder_bias, self._decoder_bias = (
            weights.array(f"{model}.block.0.layer.0.SelfAttention.relative_attention_bias.weight").T
            for model in ("encoder", "decoder")
        )

    def generate(self, prompt: str, limit: int) -> Generation:
        """Greedy, to `limit` tokens."""
        memory, tokens, probability = self._encoded(prompt), [START], 1.0
        while tokens[-1] != END and len(tokens) <= limit:
            probs = self._next(memory, tokens)
            tokens.append(int(probs.argmax()))
            probability *= float(probs.max())
        known = [token for token in tokens if token < self._pieces.vocab_size()]
        return Generation(self._pieces.decode(known), probability)

    def first_probs(self, prompt: str, words: Sequence[str]) -> Array:
        """That the answer starts as each of `words` does."""
        firsts = [tokens[0] for tokens in self._pieces.encode(list(words))]
        return self._next(self._encoded(prompt), [START])[firsts]

    def _encoded(self, prompt: str) -> list[Array]:
        places = np.arange(len(tokens := self._pieces.encode(prompt)))
        ahead, half = places - places[:, None], BUCKETS // 2
        bias = self._encoder_bias[:, half * (ahead > 0) + _buckets(abs(ahead), half)]
        return self._encode(self._embed(tokens), bias[None])

    def _next(self, memory: Sequence[Array], tokens: list[int]) -> Array:
        places = np.arange(len(tokens))
        behind = places[:, None] - places
        bias = self._decoder_bias[:, _buckets(behind.clip(0), BUCKETS)] + visible(behind >= 0)
        return np.asarray(self._decode(self._embed(tokens), bias, places[-1:], *memory)[0][0, 0])

    def _embed(self, tokens: list[int]) -> Array:
        return self._words[tokens][None].astype(np.float32)
