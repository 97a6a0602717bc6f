"""Training the choice between the answerers, and the scores of a receipt's fields and lines."""

import random
from pathlib import Path

import torch
import torch.nn.functional as F  # noqa: N812
from torch import Tensor, nn

from convqa.answering import receipts
from convqa.answering.calibration import logit
from convqa.answering.routing import LineEvidence
from convqa.bot import Bot
from convqa.dialogue.protocols import Stress
from convqa.geometry import Box
from convqa.language.question import Question
from convqa.language.request import Act, Context
from convqa.photo import open_photo
from convqa.scene.text import Line, Text
from convqa.training.cache import Record, cached
from convqa.training.data import Data
from convqa.training.everyday import ANSWERABLE, TEXT_SETS, Picture, is_right, pictures
from convqa.training.fit_calibration import fit_calibrator

SPLITS = ("train", "dev")
MOST_PICTURES, MOST_ASKED = 100, 6  # of each set; about each picture
ORDINARY_PHOTOS = 200
ANSWERED_TWICE = {"signs": 55, "charts": 55}  # pictures: the second answerer takes seconds for each
# Asked beside a sign's questions, so that text in a photo does not slow every question about it.
PLAIN = (
    "What color is the {}?",
    "Is there a {}?",
    "Where is the {}?",
    "Is the {} big?",
    "What is next to the {}?",
    "What is the {} made of?",
    "What is in the background?",
    "Is it daytime?",
    "How many people are there?",
)
UNFAMILIAR = ("firstperson", "rooms")
PLAIN_ASKED = 4
DECAY = 0.003  # ten times as much does as well in cross-validation


def _meant(bot: Bot, message: str) -> tuple[Act, Question]:
    act, text = bot.language.understand(message, Context())[0]
    return act, bot.language.parse(text or message)


def examples(data: Data, seed: int) -> list[Picture]:
    asked = data.asked("train")
    photos = random.Random(seed).sample(sorted(asked), len(asked))
    ordinary = [
        Picture(data.path(photo).name, "coco", tuple((q.question, q.answers) for q in asked[photo]))
        for photo in [photo for photo in photos if photo not in data.small][:ORDINARY_PHOTOS]
    ]
    everyday = [p for kind in ANSWERABLE for p in pictures(data, kind, *SPLITS)[:MOST_PICTURES]]
    return [each._replace(asked=each.asked[:MOST_ASKED]) for each in everyday + ordinary]


def plain_examples(bot: Bot, data: Data, seed: int) -> list[Picture]:
    rng, made = random.Random(seed), []
    for picture in pictures(data, "signs", *SPLITS)[:MOST_PICTURES]:
        if noun := _meant(bot, picture.asked[0][0])[1].noun:
            forms = PLAIN[0], *rng.sample(PLAIN[1:], PLAIN_ASKED - 1)
            made.append(Picture(picture.name, "plain", tuple((f.format(noun), ()) for f in forms)))
    return made


def features(bot: Bot, data: Data, picture: Picture) -> Record:
    """A question needs text if its set is about text, or if its words say so."""
    vision = bot.vision(open_photo(data.picture(picture.name)))
    meant = [_meant(bot, message) for message, _ in picture.asked]
    looks = [vision.predict(question, Stress()) for _, question in meant]
    return {
        "features": torch.stack([torch.from_numpy(look.features) for look in looks]),
        "needs": torch.tensor([picture.kind in TEXT_SETS or act is Act.READ for act, _ in meant]),
    }


def fit_probe(probe: nn.Linear, rows: Tensor, labels: Tensor) -> None:
    """Logistic regression on standardised features, folded back into one layer."""
    mean, spread = rows.mean(0), rows.std(0).clamp(min=1e-3)
    standard = (rows - mean) / spread
    weight, bias = torch.zeros(len(mean), requires_grad=True), torch.zeros(1, requires_grad=True)
    optimiser = torch.optim.LBFGS([weight, bias], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        value = F.binary_cross_entropy_with_logits(standard @ weight + bias, labels.float())
        (value := value + DECAY * weight.square().sum()).backward()
        return value

    optimiser.step(loss)
    folded = weight.detach() / spread
    probe.load_state_dict({"weight": folded[None], "bias": bias.detach() - folded @ mean})


def both_answers(bot: Bot, data: Data, picture: Picture) -> Record:
    reader, rows = bot.reader(open_photo(data.picture(picture.name))), []
    for message, answers in picture.asked:
        first, second, evidence = reader.both(_meant(bot, message)[1], Stress())
        rows.append((list(evidence), is_right(first.text, answers), is_right(second.text, answers)))
    return {"rows": rows}


def lines(bot: Bot, data: Data, picture: Picture) -> Record:
    text = bot.ocr.text(open_photo(data.picture(picture.name)))
    return {"lines": [(line.text, tuple(line.box), *line[2:]) for line in text.lines]}


def text_of(record: Record) -> Text:
    return Text(tuple(Line(text, Box(*box), *rest) for text, box, *rest in record["lines"]))


def _is_field(said: str, answers: tuple[str, ...]) -> bool:
    """The OCR runs narrow words together, which must not teach that a name has several."""
    return is_right(said, answers) or _letters(said) in map(_letters, answers)


def _letters(text: str) -> str:
    return "".join(text.upper().split())


def fit_receipts(bot: Bot, data: Data, read: dict[Picture, Text]) -> None:
    for field in receipts.FIELDS:
        rows = [
            (each.evidence, _is_field(each.text, answers))
            for picture, text in read.items()
            for question, answers in picture.asked
            if text.lines and receipts.field_asked(question) is field
            for each in field.candidates(text)
        ]
        fit_calibrator(bot.router.field(field), rows)
    written = {row["picture"]: row["lines"] for row in data.rows("transcripts")}
    known = {p: _letters("".join(written.get(p.name, ()))) for p in read}
    fit_calibrator(
        bot.router.line,
        [
            (LineEvidence.of(line), _letters(line.text) in known[picture])
            for picture, text in read.items()
            for line in text.lines
            if known[picture]
        ],
    )


def fit_choice(bot: Bot, records: list[Record]) -> None:
    rows = [row for record in records for row in record["rows"]]
    fit_calibrator(bot.router.first, [(evidence, right) for evidence, right, _ in rows])
    fit_calibrator(bot.router.second, [(evidence, right) for evidence, _, right in rows])


def confidences(bot: Bot, data: Data, picture: Picture) -> Record:
    vision = bot.vision(open_photo(data.picture(picture.name)))
    given = [
        vision.answer(_meant(bot, message)[1], Stress()).answer for message, _ in picture.asked
    ]
    truths = [answers for _, answers in picture.asked]
    return {
        "logits": torch.tensor([[logit(each.confidence)] for each in given]),
        "right": torch.tensor(list(map(is_right, (each.text for each in given), truths))),
    }


def fit_shift(bot: Bot, data: Data, cache: Path, seen: dict[Picture, Record]) -> None:
    shift, unfamiliar = bot.router.shift, [each for each in seen if each.kind in UNFAMILIAR]
    if not unfamiliar:
        return
    shift.reset()
    rated = cached(cache / "shift", unfamiliar, lambda p: confidences(bot, data, p))
    fit_probe(shift.scaling, *(torch.cat([r[key] for r in rated]) for key in ("logits", "right")))
    own = torch.stack([r["features"][0, -shift.unfamiliar.in_features :] for r in seen.values()])
    fit_probe(shift.unfamiliar, own, torch.tensor([each.kind in UNFAMILIAR for each in seen]))


def fit_router(bot: Bot, data: Data, cache: Path, seed: int) -> None:
    if not any(pictures(data, kind, *SPLITS) for kind in TEXT_SETS):
        return
    labelled = examples(data, seed) + plain_examples(bot, data, seed)
    seen = cached(cache / "need", labelled, lambda p: features(bot, data, p))
    fit_probe(
        bot.router.need, *(torch.cat([r[key] for r in seen]) for key in ("features", "needs"))
    )
    fit_shift(bot, data, cache, dict(zip(labelled, seen, strict=True)))
    tills = pictures(data, "receipts", *SPLITS)
    read = cached(cache / "lines", tills, lambda p: lines(bot, data, p))
    fit_receipts(bot, data, dict(zip(tills, map(text_of, read), strict=True)))
    twice = [p for kind, n in ANSWERED_TWICE.items() for p in pictures(data, kind, *SPLITS)[:n]]
    fit_choice(bot, cached(cache / "choice", twice, lambda p: both_answers(bot, data, p)))
