"""Training the gate, the premise check and the confidence, and choosing their thresholds."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F  # noqa: N812
from torch import Tensor

from convqa.awcf.gate import Evidence, Judge, pull
from convqa.awcf.model import AWCF
from convqa.bot import Bot
from convqa.dialogue.question import parse
from convqa.dialogue.reading import Stress
from convqa.perception.photo import open_photo
from convqa.training.cache import Record, cached
from convqa.training.cases import Scene
from convqa.training.data import Data, score
from convqa.training.fit_awcf import Group, softmaxes

OWN_SHARE = 0.53  # of `dev` answers that A-WCF gives alone
# Below the 8% and 2% aimed at, to leave room for chance in a `dev` of this size.
ASK_RATE, REFUSAL_RATE = 0.065, 0.015
LEAST_TR = 0.15  # asking is never worth it for a smaller chance that it helps
DECAY = 2e-3


def fit_judge(
    judge: Judge,
    rows: Sequence[tuple[Evidence, float]],
    link: Callable[[Tensor], Tensor] = torch.sigmoid,
    weights: Tensor | None = None,
) -> None:
    """Make `link` of the judge's logit the chance of each row's label."""
    if len({label for _, label in rows}) < 2:
        return
    for layer in judge.modules():
        if isinstance(layer, torch.nn.Linear):
            layer.reset_parameters()
    evidence, labels = (
        torch.tensor(column, dtype=torch.float32) for column in zip(*rows, strict=True)
    )
    judge.mean, judge.spread = evidence.mean(0), evidence.std(0).clamp(min=1e-2)
    matrices = [p for p in judge.requires_grad_().parameters() if p.dim() > 1]
    optimiser = torch.optim.Adam(judge.parameters(), 0.02)
    for _ in range(600):
        loss = F.binary_cross_entropy(link(judge(evidence)).clamp(1e-5, 1 - 1e-5), labels, weights)
        optimiser.zero_grad()
        (loss + (DECAY * 500 / len(rows)) * sum(m.square().sum() for m in matrices)).backward()
        optimiser.step()
    judge.requires_grad_(False)


def sure_threshold(model: AWCF, dev: Sequence[Group]) -> float:
    """The highest at which A-WCF still gives most answers: the decoder is slower, but no worse."""
    sureness = [float(chances[1:].max()) for _, chances in softmaxes(model, dev)]
    return round(float(np.quantile(sureness, 1 - OWN_SHARE)), 2)


def fit_confidence(bot: Bot, familiar: Sequence[Group], unfamiliar: Sequence[Group]) -> None:
    """BLIP has seen VQA v2, so questions new to it make up a third of the weight."""
    rows, weights = [], []
    for items, share in ((familiar, 2), (unfamiliar, 1)):
        count = sum(len(group.examples) for group in items)
        for example, chances in softmaxes(bot.answerer.awcf, items):
            text, evidence = bot.answerer.decide(chances, lambda e=example: e.written)  # type: ignore[misc]
            rows.append((evidence, score(text, example.question.answers)))
            weights.append(share / count)
    fit_judge(bot.judges.right, rows, weights=torch.tensor(weights) / float(np.mean(weights)))


def gather(bot: Bot, data: Data, scenes: Sequence[Scene], folder: Path) -> list[Record]:
    """Each question's kind, and the evidence that the judges would see in a chat."""

    def work(scene: Scene) -> Record:
        reader, rows = bot.reader(open_photo(data.scene(scene.photos)[0])), []
        for text, kind in scene.questions:
            question, region = parse(text), None
            subject, premise = question.subject, reader.premise_evidence(question)
            if subject and not subject.modifier and kind != "absent":
                among = reader.survey(question).regions
                region = reader.region_evidence(question, Stress(among=among), among)
            phrase = reader.phrase_evidence(question, Stress(), question.phrases)
            found = {"premise": premise, "region": region, "phrase": phrase}
            rows.append(
                {"kind": kind, "text": text, "photos": scene.photos}
                | {k: v and list(v) for k, v in found.items()}
            )
        return {"rows": rows}

    return [row for record in cached(folder, scenes, work) for row in record["rows"]]


def fit_gate(bot: Bot, train: Sequence[Record], dev: Sequence[Record], small: set[int]) -> float:
    """Trains |γ5 − γ6| to be the chance that asking helps. Returns Tr."""
    awcf, gate = bot.answerer.awcf, bot.judges.gate
    for side, judge, sign in (("region", gate.region, -1), ("phrase", gate.phrase, 1)):
        rows = [(row[side], float(row["kind"] == "ambiguous")) for row in train if row[side]]
        fit_judge(judge, rows, lambda x, s=sign: s * (2 * awcf.gamma5(s * pull(x)) - 1))  # type: ignore[misc]
    ordinary = [row for row in dev if row["kind"] == "ordinary" and row["photos"][0] not in small]
    gaps = [abs(2 * float(awcf.gamma5(gate(row["region"], row["phrase"]))) - 1) for row in ordinary]
    return round(max(float(np.quantile(gaps or [0], 1 - ASK_RATE)), LEAST_TR), 2)


def fit_premise(bot: Bot, train: Sequence[Record], dev: Sequence[Record]) -> float:
    """Returns the chance above which a thing is called absent."""
    judge = bot.judges.absent
    fit_judge(
        judge, [(row["premise"], float(row["kind"] == "absent")) for row in train if row["premise"]]
    )
    chances = [
        judge.chance(r["premise"]) if r["premise"] else 0 for r in dev if r["kind"] == "ordinary"
    ]
    return round(max(float(np.quantile(chances, 1 - REFUSAL_RATE)), 0.5), 3)
