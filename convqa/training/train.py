"""`convqa train`: every trained part, in order. Each long step resumes from the cache."""

import hashlib
import random
import shutil
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

from convqa.answering.calibration import Calibration, PremiseEvidence, RegionEvidence
from convqa.awcf.model import AWCF, Config
from convqa.bot import Bot
from convqa.explain.lexicon import is_usual_noun
from convqa.language.words import split
from convqa.models.blip import Blip
from convqa.models.checkpoint import SHIPPED, Checkpoint, Settings
from convqa.runtime.device import backend_for
from convqa.training import fit_awcf, fit_calibration, fit_nms, fit_telling, messages
from convqa.training.cache import Record, fingerprint
from convqa.training.cases import scenes
from convqa.training.corpus import Corpus
from convqa.training.data import Data, Split
from convqa.training.features import extract, features
from convqa.training.fit_language import fit_language
from convqa.training.fit_router import fit_router
from convqa.training.fit_verifier import fit_verifier
from convqa.training.ranges import measure_ranges

ABLATIONS = {
    "no-question-context": {"question_context": False},
    "no-image-context": {"image_context": False},
}
RANGE_PHOTOS = 24
GATE_PAIRS: dict[Split, int] = {"train": 330, "dev": 0}
CAPTIONED_PHOTOS = 700
LANGUAGE_STEPS, FURTHER_STEPS = 5500, 1500


@dataclass(frozen=True)
class Training:
    data: Data
    out: Checkpoint
    cache: Path
    epochs: int = 6
    seed: int = 0

    def run(self) -> None:
        self.ranges()
        self.language(LANGUAGE_STEPS, {})
        self.awcf()
        self.calibration()
        self.router()
        self.words()
        self.reasoner()

    def ranges(self) -> None:
        """They depend on the frozen models alone, so the shipped ones serve any data."""
        shipped = Checkpoint(SHIPPED)
        if shipped.has("ranges"):
            self.out.save("ranges", shipped.tensors("ranges"))
        else:
            photos = random.Random(self.seed).sample(sorted(self.data.asked("train")), RANGE_PHOTOS)
            self.out.save("ranges", measure_ranges([self.data.image(photo) for photo in photos]))

    def only_language(self) -> None:
        """It goes on from the shipped weights. Every other part stays as it is in `out`, or else
        as shipped."""
        if not self.out.has("awcf"):
            shutil.copytree(SHIPPED, self.out.folder, dirs_exist_ok=True)
        self.language(FURTHER_STEPS, Checkpoint(SHIPPED).tensors("language"))

    def language(self, steps: int, start: dict[str, torch.Tensor]) -> None:
        """Without people's messages to learn from beside the written ones, it stays as shipped."""
        if self.data.rows("messages"):
            written = messages.messages("train"), messages.mentions("train")
            state = self._state("language", fit_language, steps, start, *written)
            tensors = fit_language(Corpus(self.data, self.seed), steps, state, self.seed, start)
        else:
            tensors = Checkpoint(SHIPPED).tensors("language")
        self.out.save("language", tensors)

    def awcf(self) -> None:
        model = self.variant("awcf")
        self.out.save("awcf", model.state_dict())
        words = Counter(
            w
            for q in self.data.questions
            if q.split == "train"
            for w in split(q.question.lower())
            if w.isalpha()
        )
        usual = tuple(word for word, count in words.most_common() if count >= 3)
        self.out.save_settings(
            Settings(awcf=model.config, answers=self._answers, usual_words=usual)
        )
        self._choose(sure=fit_calibration.sure_threshold(model, self._groups("dev")))

    def variant(self, name: str) -> AWCF:
        """A-WCF, or one of the paper's `ABLATIONS`, trained the same way."""
        config = Config.model_validate({"answers": len(self._answers), **ABLATIONS.get(name, {})})
        state = self._state(
            name, fit_awcf.fit, config, self._answers, len(self._records["train"]), self.epochs
        )
        train, dev = self._groups("train"), self._groups("dev")
        return fit_awcf.fit(
            config, train, dev, self._answers, state, epochs=self.epochs, seed=self.seed
        )

    def calibration(self) -> None:
        """A calibrator that this data cannot teach, for want of boxes or cases, stays as shipped."""
        torch.manual_seed(self.seed)
        shipped = Checkpoint(SHIPPED)
        known = shipped.has("calibration")
        self.out.save(
            "calibration", shipped.tensors("calibration") if known else Calibration().state_dict()
        )
        for part in ("router", "verifier"):  # until each is trained in its turn
            self.out.save(part, shipped.tensors(part))
        bot = Bot.load(checkpoint=self.out.folder)
        if rows := fit_nms.examples(bot.detector, self.data, self.cache, self.seed):
            bot.calibration.nms.load_state_dict(fit_nms.fit_nms(rows).state_dict())
            folder = self._state("things", fit_verifier, len(rows)).with_suffix("")
            fit_verifier(bot.verifier, bot.detector, self.data, folder, self.seed)
            self.out.save("verifier", bot.verifier.state_dict())
        unfamiliar = self._groups("train", vqa=False) + self._groups("dev", vqa=False)
        fit_calibration.fit_confidence(bot, self._groups("dev"), unfamiliar)
        made_with = bot.answerer.awcf.gamma_logits.tolist(), len(rows)
        fields = RegionEvidence._fields, PremiseEvidence._fields
        folder = self._state("evidence", fit_calibration.gather, *made_with, *fields).with_suffix(
            ""
        )
        train, dev = (
            fit_calibration.gather(
                bot, self.data, scenes(bot.language, self.data, part, pairs), folder
            )
            for part, pairs in GATE_PAIRS.items()
        )
        ask = fit_calibration.fit_gate(bot, train, dev)
        self._choose(ask=ask, absent=fit_calibration.fit_premise(bot, train, dev))
        self.out.save("calibration", bot.calibration.state_dict())

    def router(self) -> None:
        """What this data cannot teach, for want of pictures with text, stays as shipped."""
        torch.manual_seed(self.seed)
        bot = Bot.load(checkpoint=self.out.folder)
        fit_router(bot, self.data, self.cache, self.seed)
        self.out.save("router", bot.router.state_dict())

    def words(self) -> None:
        torch.manual_seed(self.seed)
        records = self._records["train"]
        words, model = fit_telling.fit_words(records, fit_telling.word_labels(self.data, records))
        self.out.save("words", model.state_dict())
        self.out.save_settings(
            self.out.settings().model_copy(update={"attribute_words": tuple(words)})
        )

    def reasoner(self) -> None:
        bot, records = Bot.load(checkpoint=self.out.folder), self._records["train"]
        human = self.data.labels("captions")
        openings = {
            r["photo"]: human[r["photo"]][0].caption for r in records if r["photo"] in human
        }
        bare = [r["photo"] for r in records if r["photo"] not in human and len(r["questions"]) > 12]
        openings |= fit_telling.written_captions(
            bot, self.data, bare[:CAPTIONED_PHOTOS], self.cache
        )
        folder = self._state(
            "tellings", fit_telling.tellings, bot.settings.attribute_words
        ).with_suffix("")
        told = fit_telling.tellings(bot, self.data, openings, folder)
        usual = bot.settings.usual_words
        rare = [word for word in usual[len(usual) // 3 :] if word.isalpha() and is_usual_noun(word)]
        rows = fit_telling.lessons(self.data, told, rare or ["thing"], self.seed)
        self.out.save(
            "reasoner",
            fit_telling.fit_reasoner(
                rows, self._state("reasoner", fit_telling.fit_reasoner, rows), self.seed
            ),
        )

    @cached_property
    def _records(self) -> dict[Split, list[Record]]:
        blip = Blip(backend_for(self.out))
        splits: tuple[Split, ...] = ("train", "dev")
        return {part: features(self.data, part, blip, self.cache) for part in splits}

    @cached_property
    def _answers(self) -> tuple[str, ...]:
        return tuple(fit_awcf.vocabulary(self._records["train"]))

    def _groups(self, split: Split, vqa: bool = True) -> list[fit_awcf.Group]:
        return fit_awcf.groups(self.data, self._records[split], self._answers, vqa=vqa)

    def _state(self, name: str, work: Callable[..., object], *settings: Any) -> Path:
        """Named for what it was made with, so that a run never resumes from another's state."""
        made_with = fingerprint(extract), fingerprint(work), self.seed, settings
        digest = hashlib.sha256(repr(made_with).encode()).hexdigest()[:8]
        return self.cache / f"{name}-{digest}.pt"

    def _choose(self, **values: float) -> None:
        settings = self.out.settings()
        thresholds = settings.thresholds.model_copy(update=values)
        self.out.save_settings(settings.model_copy(update={"thresholds": thresholds}))
