"""Training the learned NMS to give each of people's boxes one of the detector's."""

import random
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
import torch.nn.functional as F  # noqa: N812
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from convqa.photo import open_photo
from convqa.scene.detector import Detector
from convqa.scene.nms import LearnedNMS, Shortlist, overlaps
from convqa.training.cache import Record, cached
from convqa.training.cases import NOTICEABLE
from convqa.training.data import Data

PHOTOS, JOINED = 2000, 2000
EPOCHS, BATCH, RATE = 8, 32, 8e-3
LEAST_AREA = 0.005  # of a category's largest thing; people do not ask about specks


class Example(NamedTuple):
    listed: Shortlist
    truth: Tensor  # (M, 4)


def examples(detector: Detector, data: Data, cache: Path, seed: int) -> list[Example]:
    """One for each category in a photo, and some with two photos' boxes side by side. Those
    teach that a thing is no less real for scoring below an unlike one far from it."""

    def work(number: int) -> Record:
        photo = open_photo(data.path(number))
        return {
            category: [part.half() for part in detector.shortlist(photo, category)]
            for category, boxes in data.boxes(number).items()
            if max(box.area for box in boxes) > LEAST_AREA
        }

    rng = random.Random(seed)
    photos = [photo for photo, rows in data.instances.items() if rows[0].split == "train"]
    photos = rng.sample(photos, len(photos))[:PHOTOS]
    single, large = [], defaultdict(list)
    for number, record in zip(photos, cached(cache / "shortlists", photos, work), strict=True):
        boxes = data.boxes(number)
        for category, parts in record.items():
            listed = Shortlist._make(part.float() for part in parts)
            single.append(Example(listed, torch.tensor(boxes[category])))
            if max(box.area for box in boxes[category]) > NOTICEABLE:
                large[category].append(single[-1])
    groups = [group for group in large.values() if len(group) > 1]
    chosen = groups and rng.choices(groups, [len(group) ** 0.5 for group in groups], k=JOINED)
    return single + [_joined(*rng.sample(group, 2)) for group in chosen]


def _joined(left: Example, right: Example) -> Example:
    def side_by_side(a: Tensor, b: Tensor) -> Tensor:
        return torch.cat([a, b + torch.tensor([1, 0, 1, 0])]) / torch.tensor([2, 1, 2, 1])

    a, b = left.listed, right.listed
    listed = Shortlist.of(
        torch.cat([a.scores, b.scores]).numpy(),
        side_by_side(a.boxes, b.boxes).numpy(),
        torch.cat([a.directions, b.directions]).numpy(),
    )
    return Example(listed, side_by_side(left.truth, right.truth))


def _targets(example: Example, logits: Tensor) -> Tensor:
    """1 for one box of each thing: the one that fits best, or nearly so and is already preferred."""
    iou, _, _ = overlaps(example.listed.boxes, example.truth)
    preferred = (logits.sigmoid() * example.listed.scores**0.2) ** 0.3
    merit = (iou > 0.5) * iou**2 * preferred[:, None]
    boxes, things = linear_sum_assignment(merit, maximize=True)
    return torch.zeros_like(logits).index_put((torch.tensor(boxes),), merit[boxes, things].sign())


def fit_nms(rows: Sequence[Example]) -> LearnedNMS:
    nms = LearnedNMS()
    batches = [batch for _ in range(EPOCHS) for batch in torch.randperm(len(rows)).split(BATCH)]
    optimiser = torch.optim.AdamW(nms.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, len(batches))
    for batch in batches:
        chosen = [rows[index] for index in batch]
        parts = zip(*(each.listed for each in chosen), strict=True)
        logits = nms(Shortlist._make(map(torch.stack, parts)))
        targets = torch.stack(list(map(_targets, chosen, logits.detach())))
        optimiser.zero_grad()
        F.binary_cross_entropy_with_logits(logits, targets).backward()
        optimiser.step()
        schedule.step()
    return nms
