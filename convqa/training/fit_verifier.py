"""Training the check that a box really is what it is called, on people's boxes."""

import random
from pathlib import Path

import torch
from torch import Tensor

from convqa.language.words import with_article
from convqa.photo import open_photo
from convqa.scene.detector import WORTH_NAMING, Detector
from convqa.scene.nms import overlaps
from convqa.scene.things import names
from convqa.scene.verifier import Verifier
from convqa.training.cache import Record, cached
from convqa.training.data import Data
from convqa.training.fit_calibration import fit_calibrator

PHOTOS = 2000  # the full-size ones first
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


def fit_verifier(
    verifier: Verifier, detector: Detector, data: Data, cache: Path, seed: int
) -> None:
    """`detector` is built on `verifier`. Only COCO's names teach: the rest are not labelled."""
    directions = detector.owl().embed(tuple(map(with_article, names())))
    verifier.directions.copy_(torch.from_numpy(directions))
    labelled = [name for name, weight in names().items() if weight == 1]

    def work(number: int) -> Record:
        photo, evidence, labels = open_photo(data.path(number)), [], []
        truths = {OWN_NAMES.get(name, name): each for name, each in data.boxes(number).items()}
        for name in labelled:
            if name in truths or detector.scores(photo, name).max() > WORTH_NAMING:
                boxes, measures = detector.evidence(photo, name)
                evidence += measures.tolist()
                labels += _matched(boxes, torch.tensor(truths.get(name, [])).reshape(-1, 4))
        return {"evidence": evidence, "labels": labels}

    photos = [photo for photo, rows in data.instances.items() if rows[0].split == "train"]
    photos = sorted(random.Random(seed).sample(photos, len(photos)), key=data.small.__contains__)
    records = cached(cache, photos[:PHOTOS], work)
    rows = [row for each in records for row in zip(each["evidence"], each["labels"], strict=True)]
    fit_calibrator(verifier.real, rows)
