"""The things in a photo: those that a noun names, and all that the scene has a name for."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from convqa.geometry import Box
from convqa.language import nouns
from convqa.language.words import with_article
from convqa.models.owl import Owl, Proposals
from convqa.photo import Photo
from convqa.runtime.cache import Cache, once
from convqa.runtime.ops import Array, Backend
from convqa.runtime.threads import single_threaded
from convqa.scene.framing import SAME_THING, is_same
from convqa.scene.nms import LearnedNMS, Shortlist, areas, overlaps
from convqa.scene.things import REAL, REPEAT, SIZE_POWER, Thing, merged, names
from convqa.scene.verifier import ThingEvidence, Verifier

# The limits below were chosen on `train` and `dev`, for finding the thing meant with few wrong boxes.
LEAST_SCORE = 0.01
WORTH_NAMING = 0.04  # the best score that a name needs in a photo, for the scene to look for it
LEAST_LOGIT = -4.0  # of the NMS
AKIN = 0.6  # the cosine above which a name is no rival to a noun: "cup" to "mug"
SYNONYM = 0.9  # and above which the name's probe serves for it: "couch" for "sofa"
ONE_BOX = 0.7  # the IoU above which the best-named box stands for another
MAY_OVERLAP = 0.3  # the probability above which a box may lie in another
# A rival to the likeliest thing needs a probability, which is less where all are low, and prominence.
LEAST_PROB, LEAST_LEAD, LEAST_SHARE = 0.04, 0.25, 0.05
ANYTHING = ("object", "person", "animal", "vehicle", "food", "sign")
KEPT_PHOTOS = 24  # about 2 MB each
KEPT_SEARCHES = 1024


@dataclass(frozen=True, eq=False)
class _Seen:
    proposals: Proposals
    named: Array  # (N, names): each box's scores


class Detector:
    def __init__(self, backend: Backend, nms: LearnedNMS, verifier: Verifier) -> None:
        self.owl = once(lambda: Owl(backend))
        self._nms = nms
        self._verifier = verifier
        self._index = {name: index for index, name in enumerate(names())}
        self._photos = Cache[_Seen](KEPT_PHOTOS)
        self._searches = Cache[tuple[Thing, ...]](KEPT_SEARCHES)

    def forget(self) -> None:
        self._photos.clear()
        self._searches.clear()

    def proposals(self, photo: Photo) -> Proposals:
        return self._seen(photo).proposals

    def scores(self, photo: Photo, noun: str) -> Array:
        seen = self._seen(photo)
        if noun in self._index:
            return seen.named[:, self._index[noun]]
        return seen.proposals.scores(self._direction(noun)[None])[:, 0]

    def anything(self, photo: Photo) -> Array:
        """Each box's score for being anything at all."""
        return np.asarray(np.max([self.scores(photo, noun) for noun in ANYTHING], 0))

    def match(self, photo: Photo, description: str, box: Box) -> float:
        """The best score for `description` among the detector's boxes of the same thing."""
        scores, boxes = self.scores(photo, description), self.proposals(photo).boxes
        near = (i for i in np.argsort(-scores) if box.iou(Box(*boxes[i].tolist())) > SAME_THING)
        return float(next((scores[index] for index in near), 0))

    def shortlist(self, photo: Photo, noun: str) -> Shortlist:
        seen = self.proposals(photo)
        return Shortlist.of(self.scores(photo, noun), seen.boxes, seen.directions)

    def instances(self, photo: Photo, noun: str) -> tuple[Thing, ...]:
        """Every box that might be one, the likeliest first."""
        self._seen(photo)  # on all of torch's threads, if it runs there
        return self._searches.get((photo.key, noun), lambda: self._instances(photo, noun))

    def find(self, photo: Photo, noun: str) -> dict[Box, float]:
        """The things that a person could mean by `noun`, with their prominence, the greatest first.

        The person takes one to be there, so it is the NMS that weighs those which the verifier lets by.
        """
        things = self.instances(photo, noun)
        if not things:
            return {}
        least = min(LEAST_PROB, LEAST_LEAD * things[0].prob)
        likely = [thing for thing in things if thing.prob > least]
        least = LEAST_SHARE * max(thing.prominence for thing in likely)
        found = {t.box: t.distinct * t.box.area**SIZE_POWER for t in likely if t.prominence > least}
        return dict(sorted(found.items(), key=lambda item: -item[1]))

    def guesses(self, photo: Photo) -> list[Thing]:
        """The instances of every name, before one is chosen for each box."""
        best = self._seen(photo).named.max(0)
        worth = (name for name, score in zip(names(), best, strict=True) if score > WORTH_NAMING)
        return [thing for name in worth for thing in self.instances(photo, name)]

    def scene(self, photo: Photo) -> tuple[Thing, ...]:
        """The most prominent first."""
        return tuple(merged(thing for thing in self.guesses(photo) if thing.prob > REAL))

    @single_threaded()
    def evidence(self, photo: Photo, noun: str) -> tuple[Tensor, Tensor]:
        """The (K, 4) boxes that the NMS leaves, and their (K, measures) `ThingEvidence`."""
        seen, listed = self._seen(photo), self.shortlist(photo, noun)
        logits, order = self._nms(listed).sort(descending=True)
        is_likely = (logits > LEAST_LOGIT) & (listed.scores[order] > LEAST_SCORE)
        logits, order = logits[is_likely], order[is_likely]
        repeats, kept = (overlaps(*[listed.boxes[order]] * 2)[0] > REPEAT).tolist(), list[int]()
        for index, row in enumerate(repeats):
            if not any(row[other] for other in kept):
                kept.append(index)
        boxes = listed.boxes[order[kept]]
        if not kept:
            return boxes, torch.zeros(0, len(ThingEvidence._fields))
        near = overlaps(boxes, torch.from_numpy(seen.proposals.boxes))[0] > REPEAT
        likeness = self._verifier.directions @ torch.from_numpy(self._direction(noun))
        rivals = seen.named[:, ~self._akin(noun, likeness)].max(1)
        _, inside, around = (each.tril(-1).amax(1) for each in overlaps(boxes, boxes))
        nearest, probes = likeness[: len(self._verifier.probes)].argmax(), self._verifier.probes
        probed = torch.from_numpy(seen.proposals.scores(probes[nearest, None].numpy())[:, 0])
        has_probe = (likeness[nearest] > SYNONYM).float()
        measures = ThingEvidence(
            distinct=logits[kept],
            score=_log(listed.scores[order[kept]]),
            best_near=_log((near * torch.from_numpy(self.scores(photo, noun))).amax(1)),
            rival=_log((near * torch.from_numpy(rivals)).amax(1)),
            best=_log(listed.scores[0]).expand(len(kept)),
            area=_log(areas(boxes)),
            inside=inside,
            around=around,
            repeats=_log(near.sum(1)),
            probed=_log((near * probed).amax(1)) * has_probe,
            has_probe=has_probe.expand(len(kept)),
        )
        return boxes, torch.stack(measures, 1)

    @single_threaded()
    def _instances(self, photo: Photo, noun: str) -> tuple[Thing, ...]:
        boxes, evidence = self.evidence(photo, noun)
        probs = self._verifier.real(evidence).sigmoid().tolist()
        kept: list[Thing] = []
        distinct = ThingEvidence(*evidence.T).distinct.sigmoid().tolist()
        found = zip(probs, distinct, self._identified(photo, boxes), strict=True)
        for prob, own, box in sorted(found, reverse=True):
            repeats = (
                box.iou(other.box) > REPEAT if prob > MAY_OVERLAP else is_same(box, other.box)
                for other in kept
            )
            if box.area and not any(repeats):
                kept.append(Thing(box, noun, prob, own))
        return tuple(kept)

    def _identified(self, photo: Photo, boxes: Tensor) -> list[Box]:
        """Whatever noun found a thing, it gets the same box: the best-named one that is like its own."""
        seen = self._seen(photo)
        every, best = torch.from_numpy(seen.proposals.boxes), torch.from_numpy(seen.named.max(1))
        while len(boxes):
            is_like = overlaps(boxes, every)[0] > ONE_BOX
            chosen = every[(is_like * best).argmax(1)].where(is_like.any(1, keepdim=True), boxes)
            if torch.equal(chosen, boxes):
                break
            boxes = chosen
        return [Box(*box) for box in boxes.tolist()]

    def _akin(self, noun: str, likeness: Tensor) -> Array:
        """(names,): which of them can be said of the same thing as `noun`."""
        akin = likeness.numpy() > AKIN
        akin[self._index["person"]] |= nouns.head(noun) in nouns.PEOPLE
        for kind in nouns.KINDS.get(noun, ()):
            if kind in self._index:
                akin[self._index[kind]] = True
        return np.asarray(akin)

    def _direction(self, noun: str) -> Array:
        if noun in self._index:
            return np.asarray(self._verifier.directions[self._index[noun]].numpy())
        return np.asarray(self.owl().embed((with_article(noun),))[0])

    def _seen(self, photo: Photo) -> _Seen:
        def seen() -> _Seen:
            proposals = self.owl().encode_image(photo.image)
            return _Seen(proposals, proposals.scores(self._verifier.directions.numpy()))

        return self._photos.get(photo.key, seen)


def _log(values: Tensor) -> Tensor:
    return (values + 1e-4).log()
