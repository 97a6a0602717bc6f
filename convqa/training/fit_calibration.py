"""Training the gate, the premise check and the confidence, and choosing their thresholds."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F  # noqa: N812
from torch import Tensor

from convqa.answering.vision import phrase_evidence
from convqa.awcf.gate import Calibrator, Evidence, pull
from convqa.awcf.model import AWCF
from convqa.bot import Bot
from convqa.dialogue.protocols import MAX_REGIONS, Stress
from convqa.photo import open_photo
from convqa.training.cache import Record, cached
from convqa.training.cases import Scene, has_rival
from convqa.training.data import Data, score
from convqa.training.fit_awcf import Group, named, softmaxes

OWN_SHARE = 0.53  # of `dev` answers that A-WCF gives alone, besides a less sure yes or no
# Below the 5% and 2% aimed at, to leave room for chance.
ASK_RATE, REFUSAL_RATE = 0.043, 0.016
LEAST_TR = 0.1  # asking is never worth it for a smaller chance that it helps
DECAY = 3.0  # chosen by cross-validation on `train` and `dev`


def fit_calibrator(
    calibrator: Calibrator,
    rows: Sequence[tuple[Evidence | Sequence[Evidence], float]],
    link: Callable[[Tensor], Tensor] = torch.sigmoid,
    weights: Tensor | None = None,
) -> None:
    """Make `link` of the calibrator's logit the chance of each row's label."""
    if len({label for _, label in rows}) < 2:
        return
    for layer in calibrator.modules():
        if isinstance(layer, torch.nn.Linear):
            layer.reset_parameters()
    evidence, labels = (
        torch.tensor(column, dtype=torch.float32) for column in zip(*rows, strict=True)
    )
    each = evidence.flatten(0, -2)
    calibrator.mean, calibrator.spread = each.mean(0), each.std(0).clamp(min=1e-2)
    matrices = [p for p in calibrator.requires_grad_().parameters() if p.dim() > 1]
    optimiser = torch.optim.Adam(calibrator.parameters(), 0.02)
    for _ in range(600):
        loss = F.binary_cross_entropy(
            link(calibrator(evidence)).clamp(1e-5, 1 - 1e-5), labels, weights
        )
        optimiser.zero_grad()
        (loss + DECAY / len(rows) * sum(m.square().sum() for m in matrices)).backward()
        optimiser.step()
    calibrator.requires_grad_(False)


def sure_threshold(model: AWCF, dev: Sequence[Group]) -> float:
    """The highest at which A-WCF still gives most answers: the decoder is slower, but no worse."""
    sureness = [float(probs[1:].max()) for _, probs in softmaxes(model, dev)]
    return round(float(np.quantile(sureness, 1 - OWN_SHARE)), 2)


def fit_confidence(bot: Bot, familiar: Sequence[Group], unfamiliar: Sequence[Group]) -> None:
    """BLIP has seen VQA v2, so questions new to it make up a third of the weight."""
    rows, weights = [], []
    for items, share in ((familiar, 2), (unfamiliar, 1)):
        count = sum(len(group.examples) for group in items)
        for example, probs in softmaxes(bot.answerer.awcf, items):
            text, evidence = bot.answerer.decide(probs, lambda e=example: e.written)  # type: ignore[misc]
            rows.append((evidence, score(text, example.question.answers)))
            weights.append(share / count)
    fit_calibrator(
        bot.calibration.right, rows, weights=torch.tensor(weights) / float(np.mean(weights))
    )


def gather(bot: Bot, data: Data, scenes: Sequence[Scene], folder: Path) -> list[Record]:
    """Each question's kind, and the evidence that the calibrators would see in a chat."""

    def work(scene: Scene) -> Record:
        vision, rows = bot.vision(open_photo(data.scene(scene.photos)[0])), []
        for text, kind in scene.questions:
            question, stress = bot.language.parse(text), Stress()
            subject = question.subject
            is_open = subject and not (subject.is_modified or subject.is_plural)
            if is_open and kind != "absent" and not vision.is_lone(question):
                prior = vision.regions(question)
                stress = Stress(among=tuple(sorted(prior, key=lambda box: -prior[box])))
            readings = vision.readings(question, stress, [*stress.among, *question.phrases[::-1]])
            premise, boxes = vision.premise_evidence(question), data.boxes(scene.photos[0])
            rows.append({
                "kind": kind,
                # People's question about one of several like things may be clear or not.
                "labelled": kind != "ordinary" or not has_rival(named(text, boxes)),
                "premise": premise and list(premise),
                "region": list(map(list, vision.region_evidence(question, stress, readings).values())),
                "phrase": list(map(list, phrase_evidence(readings).values())),
            })  # fmt: skip
        return {"rows": rows}

    return [row for record in cached(folder, scenes, work) for row in record["rows"]]


def fit_gate(bot: Bot, train: Sequence[Record], dev: Sequence[Record]) -> float:
    """Trains |γ5 − γ6| to be the chance that asking helps. Returns Tr."""
    awcf, gate = bot.answerer.awcf, bot.calibration.gate
    for side, calibrator, sign in (("region", gate.region, -1), ("phrase", gate.phrase, 1)):
        rows = [
            ((row[side] * MAX_REGIONS)[:MAX_REGIONS], float(row["kind"] == "ambiguous"))
            for row in train
            if row[side] and row["labelled"]
        ]

        def gap(logits: Tensor, sign: int = sign) -> Tensor:
            return sign * (2 * awcf.gamma5(sign * pull(logits.amax(1))) - 1)

        fit_calibrator(calibrator, rows, gap)
    gammas = [awcf.gamma5(gate(row["region"], row["phrase"])) for row in _ordinary(train, dev)]
    gaps = [abs(2 * float(gamma5) - 1) for gamma5 in gammas]
    return round(max(float(np.quantile(gaps, 1 - ASK_RATE)), LEAST_TR), 2)


def fit_premise(bot: Bot, train: Sequence[Record], dev: Sequence[Record]) -> float:
    """Returns the chance above which a thing is called absent."""
    calibrator = bot.calibration.absent
    fit_calibrator(
        calibrator,
        [(row["premise"], float(row["kind"] == "absent")) for row in train if row["premise"]],
    )
    probs = [calibrator.prob(r["premise"]) if r["premise"] else 0 for r in _ordinary(train, dev)]
    return round(max(float(np.quantile(probs, 1 - REFUSAL_RATE)), 0.5), 3)


def _ordinary(train: Sequence[Record], dev: Sequence[Record]) -> list[Record]:
    """`dev` alone is too small to set so low a rate on, and the calibrators too small to overfit."""
    return [row for row in (*train, *dev) if row["kind"] == "ordinary"]
