"""Training the check that a box really is what it is called, on people's boxes."""

import random
from functools import partial
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F  # noqa: N812
from torch import Tensor

from convqa.language.words import with_article
from convqa.photo import open_photo
from convqa.scene.detector import WORTH_NAMING, Detector
from convqa.scene.nms import overlaps
from convqa.scene.things import labelled_names, names
from convqa.scene.verifier import Verifier
from convqa.training.cache import Record, cached
from convqa.training.data import Data
from convqa.training.fit_calibration import fit_calibrator

PHOTOS = 2000  # the full-size ones first. Two in three teach the probes, and the rest the check
PROBED_BOXES = 48  # of each photo, those with the best scores
STEPS, BATCH, RATE, DECAY = 500, 2048, 2e-3, 3e-3
OWN_NAMES = {
    "dining table": "table",
    "hair drier": "hair dryer",
    "mouse": "computer mouse",
    "sports ball": "ball",
}


def _matched(boxes: Tensor, truth: Tensor) -> list[float]:
    """1 for the first box that fits each thing."""
    free, labels = set(range(len(truth))), []
    for row in overlaps(boxes, truth)[0].tolist():
        best = max(free, key=row.__getitem__, default=None)
        labels.append(float(best is not None and row[best] >= 0.5))
        free -= {best} if labels[-1] else set()
    return labels


def _truths(data: Data, photo: int) -> dict[str, Tensor]:
    return {OWN_NAMES.get(name, name): torch.tensor(b) for name, b in data.boxes(photo).items()}


def _probe_lessons(detector: Detector, data: Data, number: int) -> Record:
    photo, truths = open_photo(data.path(number)), _truths(data, number)
    seen, scores = detector.proposals(photo), [detector.scores(photo, n) for n in labelled_names()]
    best = np.argsort(-np.max(scores, 0))[:PROBED_BOXES]
    fit = torch.zeros(len(best), len(scores))
    for index, name in enumerate(labelled_names()):
        if name in truths:
            fit[:, index] = overlaps(torch.tensor(seen.boxes[best]), truths[name])[0].amax(1)
    inputs = np.column_stack([seen.directions, seen.shift, seen.scale])[best]
    return {"inputs": torch.tensor(inputs).half(), "targets": (fit * (fit > 0.5)).half()}


def _fit_probes(start: Tensor, records: list[Record]) -> Tensor:
    inputs, targets = (torch.cat([r[key] for r in records]) for key in ("inputs", "targets"))
    moved = torch.zeros_like(start, requires_grad=True)
    optimiser = torch.optim.Adam([moved])
    for step in range(STEPS):
        optimiser.param_groups[0]["lr"] = RATE * (1 - step / STEPS)
        batch = torch.randint(len(inputs), (BATCH,))
        directions, shift, scale = inputs[batch].float().split([start.shape[1], 1, 1], 1)
        logits = (directions @ (start + moved).T + shift) * scale
        loss = F.binary_cross_entropy_with_logits(logits, targets[batch].float()) * len(start)
        optimiser.zero_grad()
        (loss + DECAY * moved.square().sum()).backward()
        optimiser.step()
    return start + moved.detach()


def _lessons(detector: Detector, data: Data, number: int) -> Record:
    photo, truths, evidence, labels = open_photo(data.path(number)), _truths(data, number), [], []
    for name in labelled_names():
        if name in truths or detector.scores(photo, name).max() > WORTH_NAMING:
            boxes, measures = detector.evidence(photo, name)
            evidence += measures.tolist()
            labels += _matched(boxes, truths.get(name, torch.zeros(0, 4)))
    return {"evidence": evidence, "labels": labels}


def fit_verifier(
    verifier: Verifier, detector: Detector, data: Data, cache: Path, seed: int
) -> None:
    """`detector` is built on `verifier`. Each lesson is also given as if its noun had no probe."""
    directions = detector.owl().embed(tuple(map(with_article, names())))
    verifier.directions.copy_(torch.from_numpy(directions))
    photos = [photo for photo, rows in data.instances.items() if rows[0].split == "train"]
    photos = sorted(random.Random(seed).sample(photos, len(photos)), key=data.small.__contains__)
    checked = photos[:PHOTOS:3]
    probed = [photo for photo in photos[:PHOTOS] if photo not in checked] or checked
    records = cached(cache / "probes", probed, partial(_probe_lessons, detector, data))
    verifier.probes.copy_(_fit_probes(verifier.directions[: len(verifier.probes)], records))
    records = cached(cache / "checks", checked, partial(_lessons, detector, data))
    rows = [row for each in records for row in zip(each["evidence"], each["labels"], strict=True)]
    without = [([*evidence[:-2], 0, 0], label) for evidence, label in rows]
    fit_calibrator(verifier.real, rows + without)
