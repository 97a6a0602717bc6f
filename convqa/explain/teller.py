"""Telling a photo: words and a caption, of which only what the photo bears out is kept."""

import re
from collections.abc import Iterable

import torch

from convqa.answering.awcf_answerer import AwcfAnswerer
from convqa.answering.describer import CLAIMS
from convqa.answering.looks import presence
from convqa.answering.protocol import View
from convqa.answering.text_answerer import find
from convqa.answering.writer import Writer
from convqa.answers import Generation
from convqa.awcf.grid import pooled
from convqa.explain.lexicon import content_words, is_usual_noun
from convqa.explain.meaning import noun_phrases, same_noun, terms
from convqa.explain.reasoner import Reasoner, prompt
from convqa.explain.telling import ASKING, SHOWN, Telling
from convqa.explain.words import photo_features, word_predictor
from convqa.geometry import WHOLE, Box
from convqa.language.nouns import PEOPLE, head
from convqa.language.question import how_many
from convqa.language.words import plural, singular, with_article
from convqa.models.checkpoint import Checkpoint, Settings
from convqa.models.t5 import T5
from convqa.photo import Photo
from convqa.runtime.cache import Cache, once
from convqa.runtime.ops import Backend
from convqa.scene.detector import Detector
from convqa.scene.ocr import Ocr
from convqa.scene.text import Line, Text
from convqa.scene.things import Thing, labelled_names

# Chosen on `dev`.
FOUND = 0.75  # a thing's probability of being real, for it to be named
COUNTED = 0.5  # and for it to be counted beside one that is named
SAME_COUNT = 0.4  # the answerer's probability of that number
SEEN = 0.4  # the share of "yes" to "is there a …?" that a thing needs
LIKELY, PLAINLY_SEEN = 0.4, 0.8  # a predicted noun's probability, and the share that it needs
WELL_READ = 0.95  # the OCR's score for a line
IS_KIND = -1.1  # the mean log odds of `KIND_PROMPTS`
MOST_THINGS, MOST_READ = 4, 10  # names; words
FEWEST_WORDS = 4  # of a sentence that was cut short
LEAST_SIDE = 80  # pixels
IN_FRAME = 0.5  # the share of a thing's box that a frame must hold
KEPT = 256  # results of each kind

# Where a sentence can end early and still be one.
CLAUSE = re.compile(r",| (?:with|while|next to|near|in front of|behind|that|on|in|at|by|under) ")
UNFINISHED = re.compile(r"\b(is|are|an?|the|and|of|to|has|looks|looking|mounted|placed)$")
AT_US = re.compile(r"\b(at|into|for|towards?|facing) the camera\b")  # it is not in the photo
LABEL = re.compile(r"(?<= of )[A-Z][a-z]+")  # "a bottle of Uni" can only have been read
KIND_PROMPTS = (
    "Is {name} a kind of {noun}?",
    "Caption: this is {name}. Question: is this {other}? Answer:",
    "Premise: This is {name}. Hypothesis: This is {other}. Does the premise entail the hypothesis?",
)


def read_out(lines: Iterable[Line]) -> str:
    return f'The text reads "{" ".join(line.text for line in lines)}".'


class Teller:
    """Each model loads on first need."""

    def __init__(
        self,
        answerer: AwcfAnswerer,
        writer: Writer,
        detector: Detector,
        ocr: Ocr,
        backend: Backend,
        checkpoint: Checkpoint,
        settings: Settings,
    ) -> None:
        self._answerer, self._writer, self._detector, self.ocr = answerer, writer, detector, ocr
        self._words = settings.attribute_words
        self._predictor = once(lambda: checkpoint.load("words", word_predictor(len(self._words))))
        self.reasoner = once(lambda: Reasoner(T5(backend, checkpoint.tensors("reasoner"))))
        self._tellings = Cache[Telling](KEPT)
        self._reasoned = Cache[Generation](KEPT)

    def forget(self) -> None:
        self._tellings.clear()
        self._reasoned.clear()

    def tell(self, photo: Photo, frame: Box) -> Telling:
        """The models find things in a blank frame, and invent a page's caption, so those get none.
        They invent things in a tiny part too, so for that the whole photo is told."""
        part = frame.scaled(*photo.size)
        frame = frame if min(part.x1 - part.x0, part.y1 - part.y0) >= LEAST_SIDE else WHOLE

        def telling() -> Telling:
            text = self.ocr.text(photo).inside(frame)
            if photo.flaw or (text.fills(frame) and len(str(text).split()) > MOST_READ):
                return _with_text(Telling(), text)
            return self.told(photo, frame, self._writer.caption(photo, frame))

        return self._tellings.get((photo.key, frame), telling)

    def told(self, photo: Photo, frame: Box, sentence: str) -> Telling:
        """What is borne out of `sentence`, then the other things found, then the text read."""
        text, predicted = self.ocr.text(photo).inside(frame), self.predicted(photo, frame)
        found, named = self.found(photo, frame), _named(sentence)
        likely = [
            word
            for word, prob in list(predicted.items())[:SHOWN]
            if prob > LIKELY and is_usual_noun(word) and word not in ASKING
            # The scene decides on the names that it has.
            if not any(same_noun(word, name) for name in labelled_names())
        ]
        seen = presence(
            self._answerer, photo, frame, list(dict.fromkeys([*named, *likely, *found]))
        )
        found = {name: probs for name, probs in found.items() if seen[name] > SEEN}
        seen |= {name: 1.0 for name in named if any(same_noun(name, each) for each in found)}
        sentence = borne_out(sentence, {name: seen[name] for name in named}, text)
        probs = {word: predicted[word] for word in likely if seen[word] > PLAINLY_SEEN}
        heads = {head(name) for name in _named(sentence)}
        for word in content_words(CLAIMS.sub("", sentence)):
            if word in heads or (word in predicted and not is_usual_noun(word)):
                probs[word] = max(predicted.get(word, 0), SEEN)
        probs |= {name: max(each) for name, each in found.items()}
        ranked = dict(sorted(probs.items(), key=lambda item: -item[1]))
        caption = f"{sentence} {_listed(self._counts(photo, frame, found), sentence)}".strip()
        return _with_text(Telling(ranked, caption), text)

    def things(self, photo: Photo) -> list[Thing]:
        """Under the names that people's boxes have taught. By the others, a room can be a house."""
        scene = () if photo.flaw else self._detector.scene(photo)
        return [thing for thing in scene if thing.prob > COUNTED and thing.name in labelled_names()]

    def found(self, photo: Photo, frame: Box) -> dict[str, list[float]]:
        """The names of things surely there, the most prominent first, with each one's probability."""
        found: dict[str, list[float]] = {}
        for thing in self.things(photo):
            if thing.box.share_inside(frame) > IN_FRAME:
                found.setdefault(thing.name, []).append(thing.prob)
        return {name: probs for name, probs in found.items() if max(probs) > FOUND}

    @torch.inference_mode()
    def predicted(self, photo: Photo, frame: Box) -> dict[str, float]:
        """Eq 1's probability of each attribute word, the likeliest first."""
        encoding, _ = self._answerer.encode(photo, (frame,))
        summary, cells = encoding.tokens[0, 0], pooled(encoding.tokens[:, 1:])[0]
        features = photo_features(torch.tensor(summary), torch.tensor(cells))
        probs, order = self._predictor()(features[None])[0].sigmoid().sort(descending=True)
        return {self._words[i]: p for i, p in zip(order.tolist(), probs.tolist(), strict=True)}

    def reason(self, question: str, telling: Telling) -> Generation:
        text = prompt(question, telling)
        return self._reasoned.get(text, lambda: self.reasoner().answer(text))

    def likeness(self, name: str, other: str) -> float:
        """The cosine by the detector's text encoder, for which things that look alike are near."""
        own, others = (self._detector.owl().embed((with_article(n),))[0] for n in (name, other))
        return float(own @ others)

    def is_kind(self, name: str, noun: str) -> bool:
        words = {"name": with_article(name.lower()), "noun": noun, "other": with_article(noun)}
        logits = [self.reasoner().yes_logit(each.format(**words)) for each in KIND_PROMPTS]
        return sum(logits) / len(logits) > IS_KIND

    def _counts(
        self, photo: Photo, frame: Box, found: dict[str, list[float]]
    ) -> dict[str, int | None]:
        """A number is told only where the answerer counts as many as there are boxes."""
        questions = list(map(how_many, found))
        looks = self._answerer.predict(photo, questions, [View(frame)]) if found else ()
        return {
            name: len(probs) if look.prob(str(len(probs))) > SAME_COUNT else None
            for (name, probs), (look,) in zip(found.items(), looks, strict=True)
            if len(probs) > 1 or look.prob("1") > SAME_COUNT  # "a banana" would deny the bunch
        }


def borne_out(sentence: str, seen: dict[str, float], text: Text) -> str:
    """The sentence as far as its first clause with a thing that is not seen, or words not read."""
    doubts = [
        m.start() for m in CLAIMS.finditer(sentence) if not find("".join(m.groups("")), text)[0]
    ]
    doubts += [m.start() for m in LABEL.finditer(sentence) if not find(m[0], text)[0]]
    for each in noun_phrases(sentence.lower()):
        if seen.get(singular(each[0]), 1) < SEEN:
            doubts.append(each.start())
    if not doubts and sentence.endswith("."):
        return sentence
    starts = (
        sentence[: m.start()].rstrip(",")
        for m in CLAUSE.finditer(sentence[: min(doubts, default=None)])
    )
    whole = [s for s in starts if len(s.split()) >= FEWEST_WORDS and not UNFINISHED.search(s)]
    return f"{whole[-1]}." if whole else ""


def _named(sentence: str) -> list[str]:
    """The things that a sentence takes to be in the photo."""
    text = AT_US.sub("", CLAIMS.sub("", sentence)).lower()
    named = (singular(each[0]) for each in noun_phrases(text))
    return [name for name in named if head(name) not in ASKING]


def _listed(counts: dict[str, int | None], sentence: str) -> str:
    """The things that the sentence leaves out, or does not count."""
    named = [*_named(sentence), *["person"] * bool(terms(sentence) & PEOPLE)]
    has_number = any(map(str.isdecimal, terms(sentence)))
    listed = []
    for name, count in counts.items():
        is_new = not any(same_noun(name, each) for each in named)
        if count and count > 1 and (is_new or not has_number):
            listed.append(f"{count} {plural(name)}")
        elif is_new:
            listed.append(
                with_article(name) if count and name != plural(name) else f"some {plural(name)}"
            )
    listed = listed[:MOST_THINGS]
    if not listed:
        return ""
    be = "is" if listed[0].startswith(("a ", "an ")) else "are"
    return f"There {be} {' and '.join(filter(None, [', '.join(listed[:-1]), listed[-1]]))}."


def _with_text(told: Telling, text: Text) -> Telling:
    """With the largest lines that were well read."""
    clear = [
        line
        for line in text.lines
        if line.score > WELL_READ and re.search(r"[^\W\d]{4}|\d{3}", line.text)
    ]
    kept: list[Line] = []
    for line in sorted(clear, key=lambda line: -line.height):
        if sum(len(each.text.split()) for each in (*kept, line)) <= MOST_READ:
            kept.append(line)
    if not kept:
        return told
    words = {word: line.score for line in kept for word in re.findall(r"\w{3,}", line.text.lower())}
    caption = f"{told.caption} {read_out(text.only(kept).lines)}".strip()
    return Telling({**told.probs, **words}, caption)
