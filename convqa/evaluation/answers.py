"""Accuracy beside fp32 BLIP, and what A-WCF itself adds."""

from collections import defaultdict
from collections.abc import Sequence

import torch

from convqa.answers import normalised
from convqa.awcf.model import AWCF
from convqa.evaluation.trial import Figures, Trial, percent
from convqa.models.blip import Blip
from convqa.runtime.cache import once
from convqa.runtime.torch_backend import TorchBackend
from convqa.training import fit_awcf
from convqa.training.cache import Record, cached
from convqa.training.data import Question, answer_type, score
from convqa.training.features import extract
from convqa.training.train import ABLATIONS, Training

TYPES = ("yes/no", "number", "other", "all")


def by_type(scores: Sequence[tuple[Question, float]]) -> dict[str, str]:
    return {
        kind: percent([s for _, s in rows], [q.photo for q, _ in rows])
        for kind in TYPES
        for rows in [[(q, s) for q, s in scores if kind in ("all", answer_type(q.answers))]]
    }


def reference(trial: Trial) -> dict[Question, tuple[str, float]]:
    """fp32 BLIP's answers and their probabilities. A test holds this path equal to transformers'."""
    blip = once(lambda: Blip(TorchBackend()))

    def work(questions: list[Question]) -> Record:
        return {"written": extract(trial.data, blip(), questions)["written"]}

    asked = list(trial.sample.values())
    records = cached(trial.cache / "fp32", asked, work)
    return {
        q: tuple(w)
        for qs, r in zip(asked, records, strict=True)
        for q, w in zip(qs, r["written"], strict=True)
    }


def vqa(trial: Trial) -> Figures:
    plain = {q: written for q, written in reference(trial).items() if q.source == "vqa_v2"}
    ours = {q: trial.answered[q] for q in plain}
    same = {q: normalised(ours[q].answer or "") == normalised(plain[q][0]) for q in plain}
    return {
        "convqa": by_type([(q, score(ours[q].answer, q.answers)) for q in plain]),
        "fp32 BLIP": by_type([(q, score(plain[q][0], q.answers)) for q in plain]),
        "difference": percent(
            score(ours[q].answer, q.answers) - score(plain[q][0], q.answers) for q in plain
        ),
        "given by A-WCF alone": percent(reply.source == "a-wcf" for reply in ours.values()),
        "same as fp32 where it is over 0.8 sure": percent(
            same[q] for q in plain if plain[q][1] > 0.8
        ),
    }


def _groups(trial: Trial) -> list[fit_awcf.Group]:
    blip = trial.bot.answerer.blip
    folder = trial.cache / f"features-{trial.split}"
    records = cached(
        folder, list(trial.sample.values()), lambda asked: extract(trial.data, blip, asked)
    )
    return fit_awcf.groups(trial.data, records, trial.bot.settings.answers)


def _own(trial: Trial, model: AWCF, groups: Sequence[fit_awcf.Group]) -> dict[str, str]:
    answers = trial.bot.settings.answers
    best = (
        (e.question, answers[int(p[1:].argmax()) + 1]) for e, p in fit_awcf.softmaxes(model, groups)
    )
    return by_type([(question, score(answer, question.answers)) for question, answer in best])


@torch.no_grad()
def awcf(trial: Trial) -> Figures:
    model, groups, answers = trial.bot.answerer.awcf, _groups(trial), trial.bot.settings.answers
    found = defaultdict(list)
    for batch, examples in fit_awcf.batches(groups):
        seen = fit_awcf.understood(model, batch)
        shuffled = seen._replace(image=seen.image.roll(len(examples) // 2, 0))  # another photo's
        runs = ((seen, 0.1), (seen, 0.9), (seen, model.gamma5()), (shuffled, model.gamma5()))
        best = torch.stack([model(each, gamma)[:, 1:].argmax(1) + 1 for each, gamma in runs], 1)
        for example, (low, high, own, mixed), alpha in zip(
            examples, best.tolist(), seen.alpha, strict=True
        ):
            question, n = example.question, len(batch[0].cells)
            found["answer changes from γ5 = 0.1 to 0.9"].append(float(low != high))
            found["cost of shuffling G^I"].append(
                score(answers[own], question.answers) - score(answers[mixed], question.answers)
            )
            if (
                len(boxes := fit_awcf.named(question.question, trial.data.boxes(question.photo)))
                == 1
            ):
                row, column = divmod(int(alpha.argmax()), n)
                found["α12 peaks in the box"].append(
                    boxes[0].contains((column + 0.5) / n, (row + 0.5) / n)
                )
                found["the centre is in the box"].append(boxes[0].contains(0.5, 0.5))
    gammas = dict(zip(("γ1", "γ3", "γ5"), model.gamma_logits.sigmoid().tolist(), strict=True))
    return {
        "own softmax": _own(trial, model, groups),
        **{k: percent(v) for k, v in found.items()},
        **gammas,
    }


def ablations(trial: Trial) -> Figures:
    """Trains each one the first time, in the way that the whole model was."""
    training, groups = Training(trial.data, trial.checkpoint, trial.cache), _groups(trial)
    return {name: _own(trial, training.variant(name), groups) for name in ABLATIONS}
