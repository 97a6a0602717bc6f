"""Candidate regions: which of the detector's boxes are worth offering, and how each is framed."""

from collections.abc import Sequence

import numpy as np

from convqa.geometry import Box
from convqa.language.words import with_article
from convqa.models.owl import Owl, Proposals
from convqa.photo import Photo
from convqa.runtime.cache import Cache, once
from convqa.runtime.ops import Array, Backend
from convqa.runtime.threads import single_threaded
from convqa.scene.nms import LearnedNMS, Shortlist

# The limits below were chosen on `dev`, for finding the thing meant with few wrong boxes.
MAX_REGIONS = 4
LEAST_SCORE = 0.01
LEAST_SHARE = 0.02  # of the best box's prominence
THIRD = 0.25  # of the second's prominence, which any further region needs
SIZE_POWER = 0.3  # prominence is probability x area to this power: people mean the larger things
SAME_THING, REPEAT = 0.4, 0.6  # IoU
MAY_OVERLAP = 0.15  # the NMS's probability above which a box may lie in another
PART_OF = 0.8  # share of one box inside another
# Surroundings kept around a region, as a share of its size. How a thing looks is told best from
# close by; what it does, holds or looks at needs the scene.
CLOSE, WIDE = 0.05, 2.0
ANYTHING = ("object", "person", "animal", "vehicle", "food", "sign")
KEPT_PHOTOS = 24  # about 1 MB each
KEPT_SEARCHES = 256


def _is_same(a: Box, b: Box) -> bool:
    return a.iou(b) > SAME_THING or max(a.share_inside(b), b.share_inside(a)) > PART_OF


def frame(box: Box, among: Sequence[Box], size: tuple[int, int], margin: float) -> Box:
    """The region with its surroundings, stopping halfway to each rival."""
    reach = margin * box.scaled(*size).area ** 0.5
    edges = list(box.padded(reach / size[0], reach / size[1]))
    for rival in among:
        if not _is_same(box, rival):
            gaps = [box.x0 - rival.x1, box.y0 - rival.y1, rival.x0 - box.x1, rival.y0 - box.y1]
            side = int(np.argmax(gaps))
            half = max(gaps[side], 0) / 2
            nearer = max(edges[side], box[side] - half), min(edges[side], box[side] + half)
            edges[side] = nearer[side >= 2]
    return Box(*edges)


class Detector:
    def __init__(self, backend: Backend, nms: LearnedNMS) -> None:
        self._owl = once(lambda: Owl(backend))
        self._nms = nms
        self._photos = Cache[Proposals](KEPT_PHOTOS)
        self._searches = Cache[dict[Box, float]](KEPT_SEARCHES)

    def forget(self) -> None:
        self._photos.clear()
        self._searches.clear()

    def proposals(self, photo: Photo) -> Proposals:
        return self._photos.get(photo.key, lambda: self._owl().encode_image(photo.image))

    def scores(self, photo: Photo, noun: str) -> Array:
        return self._owl().score(self.proposals(photo), with_article(noun))

    def all_scores(self, photo: Photo, nouns: tuple[str, ...]) -> Array:
        """(boxes, nouns)"""
        return self._owl().scores(self.proposals(photo), tuple(map(with_article, nouns)))

    def things(self, photo: Photo) -> Array:
        """Each box's score for being anything at all."""
        return np.asarray(np.max([self.scores(photo, noun) for noun in ANYTHING], 0))

    def shortlist(self, photo: Photo, noun: str) -> Shortlist:
        seen = self.proposals(photo)
        return Shortlist.of(self.scores(photo, noun), seen.boxes, seen.directions)

    def find(self, photo: Photo, noun: str) -> dict[Box, float]:
        """Distinct things that `noun` names, with their prominence, the greatest first."""
        return self._searches.get((photo.key, noun), lambda: self._find(photo, noun))

    def _find(self, photo: Photo, noun: str) -> dict[Box, float]:
        listed = self.shortlist(photo, noun)
        with single_threaded():
            probs = self._nms(listed).sigmoid() * (listed.scores > LEAST_SCORE)
        kept: dict[Box, float] = {}
        for index in probs.argsort(descending=True):
            box, prob = Box(*listed.boxes[index].tolist()), float(probs[index])
            repeats = (
                box.iou(other) > REPEAT if prob > MAY_OVERLAP else _is_same(box, other)
                for other in kept
            )
            if prob and box.area and not any(repeats):
                kept[box] = prob * box.area**SIZE_POWER
        ranked = sorted(((prominence, box) for box, prominence in kept.items()), reverse=True)
        return {
            box: prominence
            for rank, (prominence, box) in enumerate(ranked[:MAX_REGIONS])
            if prominence > LEAST_SHARE * ranked[0][0]
            and (rank < 2 or prominence > THIRD * ranked[1][0])
        }

    def match(self, photo: Photo, description: str, box: Box) -> float:
        """The best score for `description` among the detector's boxes of the same thing."""
        scores, boxes = self.scores(photo, description), self.proposals(photo).boxes
        near = (i for i in np.argsort(-scores) if box.iou(Box(*boxes[i].tolist())) > SAME_THING)
        return float(next((scores[index] for index in near), 0))
