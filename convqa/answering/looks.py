"""How each of several regions looks, from one coarse view of each."""

from collections.abc import Sequence
from dataclasses import dataclass

from scipy.special import expit

from convqa.answering.calibration import logit
from convqa.answering.protocol import Answerer, Prediction, View
from convqa.dialogue.protocols import Answer, Fit
from convqa.geometry import WHOLE, Box
from convqa.language import nouns
from convqa.language.words import with_article
from convqa.photo import Photo
from convqa.scene.detector import Detector
from convqa.scene.framing import CLOSE, WIDE, frame

# Patches along the side of a coarse view. On `dev`, colours need few; what a thing does needs more.
COARSE_SCENE, COARSE_LOOKS, COARSE_MANY = 16, 12, 10
# Chosen on `train` and `dev`.
DETECTOR_WEIGHT = 1.0  # of its opinion of a description, beside BLIP's
OTHER_SEX = -1.5  # the lead in logits below which "the woman" is not offered for a man
NOT_THERE = 0.5  # the logit of yes to "is there a red car?" below which colours are looked at
NOT_THAT_COLOUR = 0.1  # a region's probability of the colour named


def _yes_share(prediction: Prediction) -> float:
    yes, no = prediction.prob("yes"), prediction.prob("no")
    return yes / (yes + no + 1e-12)


def yes_logit(prediction: Prediction) -> float:
    return logit(_yes_share(prediction))


def presence(
    answerer: Answerer, photo: Photo, frame: Box, names: Sequence[str]
) -> dict[str, float]:
    """For each name, the share of "yes" in the answer to "is there a …?"."""
    questions = [f"is there {with_article(name)}?" for name in names]
    looks = answerer.predict(photo, questions, [View(frame)]) if names else ()
    return {name: _yes_share(look) for name, (look,) in zip(names, looks, strict=True)}


@dataclass(frozen=True)
class PhotoLooks:
    photo: Photo
    answerer: Answerer
    detector: Detector

    def coarse(self, text: str, boxes: Sequence[Box], close: bool = True) -> dict[Box, Prediction]:
        boxes = sorted(boxes)  # in any order, the same regions are encoded once
        margin, near = CLOSE if close else WIDE, COARSE_LOOKS if len(boxes) <= 2 else COARSE_MANY
        views = [View(frame(box, boxes, self.photo.size, margin), box) for box in boxes]
        (looks,) = self.answerer.predict(self.photo, [text], views, near if close else COARSE_SCENE)
        return dict(zip(boxes, looks, strict=True))

    def fits(self, description: str, boxes: Sequence[Box]) -> dict[Box, Fit]:
        fits = {}
        for box, each in self.coarse(f"is this {with_article(description)}?", boxes).items():
            yes, detected = yes_logit(each), self.detector.match(self.photo, description, box)
            fits[box] = Fit(float(expit(yes)), yes + DETECTOR_WEIGHT * logit(detected))
        return fits

    def colours(self, noun: str, boxes: Sequence[Box]) -> dict[Box, Answer]:
        return {box: look.answer() for box, look in self._coloured(noun, boxes).items()}

    def shows(self, colour: str, noun: str) -> bool:
        (yes,) = presence(self.answerer, self.photo, WHOLE, [f"{colour} {noun}"]).values()
        return logit(yes) > NOT_THERE

    def lacks(self, colour: str, noun: str, boxes: Sequence[Box]) -> bool:
        like = nouns.like_colours(colour)
        return not any(
            sum(map(look.prob, like)) > NOT_THAT_COLOUR or like & set(look.answer().text.split())
            for look in self._coloured(noun, boxes).values()
        )

    def of_its_sex(self, noun: str, boxes: Sequence[Box]) -> list[Box]:
        """Without those who plainly look like the other one, unless that leaves nobody."""
        if len(boxes) < 2 or nouns.head(noun) not in nouns.MALE | nouns.FEMALE:
            return list(boxes)
        pair = ("man", "woman") if nouns.head(noun) in nouns.MALE else ("woman", "man")
        own, other = (self.fits(each, boxes) for each in pair)
        return [b for b in boxes if own[b].logit - other[b].logit > OTHER_SEX] or list(boxes)

    def _coloured(self, noun: str, boxes: Sequence[Box]) -> dict[Box, Prediction]:
        thing = "person's shirt" if nouns.head(noun) in nouns.PEOPLE else noun
        return self.coarse(f"what color is the {thing}?", boxes)
