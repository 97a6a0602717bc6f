"""BLIP-VQA, frozen: encode a photo once, encode many questions against it, decode answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image
from tokenizers import Tokenizer

from convqa.answers import Generation
from convqa.models import hub
from convqa.models.transformer import LAYERS, WIDTH, Transformer, patches
from convqa.runtime.cache import once
from convqa.runtime.ops import (
    Array,
    Backend,
    Ops,
    Value,
    Weights,
    heads,
    merged,
    self_attention,
    visible,
)

PATCH = 16
GRID = 24  # patches along each side
START, END = 30522, 102  # the tokens around an answer
MAX_ANSWER = 20  # tokens, as in transformers' `generate`
LENGTH_STEP = 4  # a run of tokens is filled up to a multiple: each new length costs a compilation
EPS = 1e-12
VISION = Transformer("vision_model", "gelu", projections=("qkv",), output="projection")
ENCODER, DECODER = "text_encoder", "text_decoder.bert"

Tokens = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class ImageEncoding:
    """Pictures as BLIP has encoded them."""

    tokens: Array  # (B, 1 + patches, D): the summary token, then the patches row by row
    memory: Sequence[Array]  # each text layer's cross-attention keys and values


def _memory(ops: Ops, x: Value, model: str) -> list[Value]:
    """Each (B, S, D). They are left as the products give them: attention reads them by heads."""
    layers = (f"{model}.encoder.layer.{i}.crossattention.self" for i in range(LAYERS))
    return [ops.linear(x, f"{layer}.{part}") for layer in layers for part in ("key", "value")]


def _encode_image(ops: Ops, cells: Value, summary: Value, positions: Value) -> list[Value]:
    x = ops.join([summary, VISION.embed(ops, cells)], 1) + positions
    x = ops.norm(VISION(ops, x), "vision_model.post_layernorm", VISION.eps)
    return [x, *_memory(ops, x, ENCODER)]


def _bert(
    ops: Ops, model: str, x: Value, own: Value, cross: Value, memory: Sequence[Value]
) -> Value:
    def add(x: Value, update: Value, name: str) -> Value:
        return ops.norm(x + ops.linear(update, f"{name}.dense"), f"{name}.LayerNorm", EPS)

    x = ops.norm(x, f"{model}.embeddings.LayerNorm", EPS)
    for index in range(LAYERS):
        layer = f"{model}.encoder.layer.{index}"
        names = [f"{layer}.attention.self.{name}" for name in ("query", "key", "value")]
        x = add(x, self_attention(ops, x, names, WIDTH, own), f"{layer}.attention.output")
        query = heads(ops, ops.linear(x, f"{layer}.crossattention.self.query"), WIDTH)
        keys, values = (heads(ops, part, WIDTH) for part in memory[2 * index : 2 * index + 2])
        seen = ops.attend(query, keys, values, cross)
        x = add(x, merged(ops, seen, WIDTH), f"{layer}.crossattention.output")
        wide = ops.activate(ops.linear(x, f"{layer}.intermediate.dense"), "gelu")
        x = add(x, wide, f"{layer}.output")
    return x


def _encode_text(ops: Ops, x: Value, own: Value, cross: Value, *memory: Value) -> list[Value]:
    return [_bert(ops, ENCODER, x, own, cross, memory)]


def _decode(
    ops: Ops, x: Value, own: Value, cross: Value, questions: Value, word_bias: Value, wanted: Value
) -> Sequence[Value]:
    """After each token: the likeliest one's probability and number. Then those of the `wanted` ones."""
    x = _bert(ops, DECODER, x, own, cross, _memory(ops, questions, DECODER))
    head = "text_decoder.cls.predictions.transform"
    x = ops.norm(ops.activate(ops.linear(x, f"{head}.dense"), "gelu"), f"{head}.LayerNorm", EPS)
    probs = ops.softmax(ops.linear(x, f"{DECODER}.embeddings.word_embeddings") + word_bias)
    return [*ops.greatest(probs), ops.rows(ops.reshape(probs, 1, -1, 1), wanted)]


def _owners(sequences: Sequence[Sequence[int] | Array]) -> Array:
    return np.repeat(np.arange(len(sequences)), [len(s) for s in sequences])


def _unpacked(rows: Array, sequences: Sequence[Tokens]) -> list[Array]:
    return np.split(rows, np.cumsum([len(s) for s in sequences[:-1]], dtype=int), 1)


class Blip:
    def __init__(self, backend: Backend) -> None:
        weights = Weights(hub.BLIP.folder())
        self.tokenizer = Tokenizer.from_file(str(weights.folder / "tokenizer.json"))
        self.tokenizer.encode_special_tokens = True  # a typed "[SEP]" is only text
        self._word_bias = weights.array("text_decoder.cls.predictions.bias")[None, None]
        run, runs, bias = (1, -1, WIDTH), (-1, -1, WIDTH), (1, 1, -1, -1)
        memory = [runs] * 2 * LAYERS
        image = [(1, GRID**2, WIDTH), (1, 1, WIDTH), (1, 1 + GRID**2, WIDTH)]
        self._encode_image = backend.compile(_encode_image, weights, image)
        # A graph for any size is a sixth slower, so only the smaller grids use one.
        self._encode_any = once(
            lambda: backend.compile(
                _encode_image, Weights(hub.BLIP.folder()), [runs, (-1, 1, WIDTH), run]
            )
        )
        self._encode_text = backend.compile(
            _encode_text, weights, [runs, bias, (-1, 1, -1, -1), *memory]
        )
        self._decode = backend.compile(
            _decode, weights, [run, bias, bias, run, self._word_bias.shape, (-1,)]
        )
        self._summary = weights.array("vision_model.embeddings.class_embedding")
        self._positions = weights.array("vision_model.embeddings.position_embedding")
        self._embeddings = {
            model: (
                weights.table(f"{model}.embeddings.word_embeddings.weight"),
                weights.array(f"{model}.embeddings.position_embeddings.weight"),
            )
            for model in (ENCODER, DECODER)
        }

    def tokenize(self, question: str) -> Tokens:
        return tuple(self.tokenizer.encode(question).ids)

    def encode_images(self, *images: Image.Image, grid: int = GRID) -> ImageEncoding:
        """A smaller `grid` is quicker. It takes the middle of the position embeddings, so that
        neighbours stay neighbours: spreading them out loses about 12 points on `dev` pairs."""
        squares = (each.resize((grid * PATCH,) * 2, Image.Resampling.BICUBIC) for each in images)
        middle = np.arange(grid) + (GRID - grid) // 2
        encode = self._encode_image if (len(images), grid) == (1, GRID) else self._encode_any()
        tokens, *memory = encode(
            np.concatenate([patches(square, PATCH) for square in squares]),
            self._summary.repeat(len(images), 0),
            self._positions[:, np.append(0, 1 + GRID * middle[:, None] + middle)],
        )
        return ImageEncoding(tokens, memory)

    def encode_questions(
        self, encoding: ImageEncoding, questions: Sequence[Tokens], bias: Array | None = None
    ) -> list[Array]:
        """Each question's (B, tokens, D) states. `bias` (B, patches) steers where it looks."""
        sequences = [*questions, (END,) * (-sum(map(len, questions)) % LENGTH_STEP)]
        owner, (pictures, seen, _) = _owners(sequences), encoding.tokens.shape
        cross = np.zeros((pictures, 1, len(owner), seen), np.float32)
        if bias is not None:
            cross[..., 1:] = bias[:, None, None]
        x = self._embed(ENCODER, sequences).repeat(pictures, 0)
        (states,) = self._encode_text(x, visible(owner[:, None] == owner), cross, *encoding.memory)
        return _unpacked(states, sequences)[:-1]

    def generate(
        self, questions: Sequence[Array], drafts: Sequence[Sequence[str]] = ()
    ) -> list[Generation]:
        """Greedy answers to questions that have been encoded, each (tokens, D).

        `drafts` are guesses at each answer. They never change it, but one pass checks all their
        tokens, so a right guess saves a pass for each token.
        """
        following: list[dict[Tokens, tuple[int, float]]] = [{} for _ in questions]
        answers: list[Tokens] = [(START,)] * len(questions)
        probs = [1.0] * len(questions)
        pending = [
            (index, self._started(draft))
            for index, guesses in enumerate(drafts or [[""]] * len(questions))
            for draft in guesses
        ]
        while pending:
            for (index, tokens), rows in zip(pending, self._next(questions, pending), strict=True):
                for length, (token, prob) in enumerate(rows[0, :, :2], 1):
                    following[index].setdefault(tokens[:length], (int(token), float(prob)))
            for index, known in enumerate(following):
                while answers[index] in known:
                    token, prob = known[answers[index]]
                    answers[index] += (token,)
                    probs[index] *= prob
            pending = [
                (i, a) for i, a in enumerate(answers) if a[-1] != END and len(a) <= MAX_ANSWER
            ]
        return [
            Generation(self.tokenizer.decode(list(answer[1:])), prob)
            for answer, prob in zip(answers, probs, strict=True)
        ]

    def probs(self, question: Array, answers: Sequence[str]) -> Array:
        """The probability that the decoder gives each of `answers`, to a question that has been encoded."""
        checked = self._next([question], [(0, self._started(answer)) for answer in answers])
        return np.array([rows[0, :, 2].prod() for rows in checked])

    def _started(self, answer: str) -> Tokens:
        return (START, *self.tokenize(answer)[1:-1])

    def _next(self, questions: Sequence[Array], pending: list[tuple[int, Tokens]]) -> list[Array]:
        """For each token of each pending answer: the likeliest to follow it, that one's probability, and
        the probability of the one that does follow."""
        asked, sequences = zip(*pending, strict=True)
        needed, question_of = np.unique(asked, return_inverse=True)
        states = [questions[index] for index in needed]
        owner = _owners(sequences)
        follows = np.concatenate([(*tokens[1:], END) for tokens in sequences])
        prob, token, prob_of_follower = self._decode(
            self._embed(DECODER, sequences),
            visible(np.tril(owner[:, None] == owner)),
            visible(question_of[owner][:, None] == _owners(states)),
            np.concatenate(states)[None],
            self._word_bias,
            np.arange(len(owner)) * self._word_bias.size + follows,
        )
        return _unpacked(np.concatenate([token, prob, prob_of_follower], -1), sequences)

    def _embed(self, model: str, sequences: Sequence[Tokens]) -> Array:
        words, positions = self._embeddings[model]
        return np.concatenate([words[list(s)] + positions[: len(s)] for s in sequences])[None]
