"""Tell-and-Answer's tables, on photos that have people's captions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from tqdm import tqdm

from convqa.answers import Generation
from convqa.evaluation.answers import by_type
from convqa.evaluation.trial import Figures, Trial, percent
from convqa.evaluation.trust import calibration_error
from convqa.explain.lexicon import content_words, nouns
from convqa.explain.reasoner import prompt
from convqa.explain.telling import Telling, bag, cosine, sentences
from convqa.geometry import WHOLE
from convqa.language.words import split
from convqa.photo import open_photo
from convqa.training.data import Question, answer_type, score

PHOTOS = 250
BATCH = 32
EDITS = 50
BANDS = (0, 0.2, 0.4, 0.8, 1.01)
RARE_WORDS = (
    "ferret okapi tapir wombat gecko marmot lemur walrus armadillo platypus accordion trombone "
    "abacus anvil kayak rickshaw gondola zeppelin igloo pagoda lacrosse curling kumquat lychee "
    "strudel risotto quiche sextant harpoon chisel thimble lasso kimono poncho turban banjo"
).split()


@dataclass(frozen=True)
class Row:
    question: Question
    told: Telling
    human: list[str]

    @property
    def best_human(self) -> str:
        return max(self.human, key=lambda text: cosine(bag(text), bag(self.question.question)))


def _scores(
    trial: Trial, rows: Sequence[Row], tellings: Sequence[Telling]
) -> tuple[list[Generation], list[float]]:
    prompts = [
        prompt(row.question.question, told) for row, told in zip(rows, tellings, strict=True)
    ]
    ordered, answers = sorted(set(prompts), key=lambda p: (len(p), p)), dict[str, Generation]()
    for start in tqdm(range(0, len(ordered), BATCH), "reasoner", mininterval=10):
        batch = ordered[start : start + BATCH]
        answers |= dict(zip(batch, trial.bot.teller.reasoner().answer(batch), strict=True))
    given = [answers[each] for each in prompts]
    return given, [score(a.text, row.question.answers) for a, row in zip(given, rows, strict=True)]


def sentence_accuracy(rows: Sequence[Row]) -> list[float]:
    """The mean of BLEU-4, ROUGE-L and CIDEr-D, each scaled to [0, 1]. METEOR would need Java."""
    from pycocoevalcap.bleu.bleu import Bleu
    from pycocoevalcap.cider.cider import Cider
    from pycocoevalcap.rouge.rouge import Rouge

    def plain(text: str) -> str:
        return " ".join(filter(str.isalnum, split(text.lower()))) or "nothing"

    human = {row.question.photo: [plain(text) for text in row.human] for row in rows}
    written = {row.question.photo: [plain(sentences(row.told.caption)[0])] for row in rows}
    metrics = np.array([
        Bleu(4).compute_score(human, written, verbose=0)[1][3],
        Rouge().compute_score(human, written)[1],
        Cider().compute_score(human, written)[1],
    ])  # fmt: skip
    fused = dict(zip(human, (metrics / metrics.max(1, keepdims=True)).mean(0), strict=True))
    return [fused[row.question.photo] for row in rows]


def _banded(measure: Sequence[float], scores: Sequence[float]) -> dict[str, str]:
    return {
        f"{low} to {min(high, 1)}": percent(
            s for m, s in zip(measure, scores, strict=True) if low <= m < high
        )
        for low, high in pairwise(BANDS)
    }


def _corrections(trial: Trial, rows: Sequence[Row], given: Sequence[str]) -> list[float]:
    """Where the answer came from a noun of the caption, put a word there that training never saw."""
    texts = [
        f"{q.question} {' '.join(q.answers)}" for q in trial.data.questions if q.split == "train"
    ]
    texts += [
        each.caption
        for rows_ in trial.data.labels("captions").values()
        for each in rows_
        if each.split == "train"
    ]
    seen = " ".join(texts).lower()
    unseen = [word for word in RARE_WORDS if word not in seen]
    followed: list[float] = []
    for row, answer in zip(rows, given, strict=True):
        told = set(nouns(row.told.caption))
        if answer in told - set(content_words(row.question.question)) and len(followed) < EDITS:
            word, chat = (
                unseen[len(followed) % len(unseen)],
                trial.bot.chat(trial.data.path(row.question.photo)),
            )
            chat.answer(row.question.question)
            reply = chat.correct(caption=row.told.caption.lower().replace(answer, word))
            followed.append(word in (reply.answer or ""))
    return followed


def telling(trial: Trial) -> Figures:
    captions, asked, rows = trial.data.labels("captions"), trial.data.asked(trial.split), []
    for photo in tqdm([p for p in asked if p in captions][:PHOTOS], "tellings", mininterval=10):
        told = trial.bot.teller.tell(open_photo(trial.data.path(photo)), WHOLE)
        human = [label.caption for label in captions[photo]]
        rows += [Row(q, told, human) for q in asked[photo] if q.source == "vqa_v2"]
    if not rows:
        return {}
    questions = [row.question for row in rows]
    forms = {
        "words and caption": [row.told for row in rows],
        "words and the caption's first sentence": [
            replace(row.told, caption=sentences(row.told.caption)[0]) for row in rows
        ],
        "words": [replace(row.told, caption="") for row in rows],
        "caption": [Telling(caption=row.told.caption) for row in rows],
        "no caption": [Telling()] * len(rows),
        "most relevant human caption": [Telling(caption=row.best_human) for row in rows],
    }
    results = {name: _scores(trial, rows, tellings) for name, tellings in forms.items()}
    written, scores = results["words and caption"]
    given = [each.text for each in written]
    parsed = (trial.bot.language.parse(question.question) for question in questions)
    marks = [
        row.told.bears_on(q.text, q.noun, a) for row, q, a in zip(rows, parsed, given, strict=True)
    ]
    marked = list(zip(questions, scores, marks, strict=True))
    word_accuracy = [
        cosine({w: 1.0 for w in bag(" ".join(row.human)) if w in row.told.probs}, row.told.probs)
        for row in rows
    ]
    return {
        **{
            name: by_type(list(zip(questions, each, strict=True)))
            for name, (_, each) in results.items()
        },
        "expected calibration error": {
            name: calibration_error(np.array([a.probability for a in each]), np.array(right))
            for name, (each, right) in results.items()
        },
        "by word accuracy": _banded(word_accuracy, results["words"][1]),
        "by word relevance": _banded(
            [r.told.word_relevance(r.question.question) for r in rows], results["words"][1]
        ),
        "by sentence accuracy": _banded(sentence_accuracy(rows), results["caption"][1]),
        "by sentence relevance": _banded(
            [r.told.sentence_relevance(r.question.question) for r in rows], results["caption"][1]
        ),
        "reliable": by_type([(q, s) for q, s, mark in marked if mark]),
        "guessed": by_type([(q, s) for q, s, mark in marked if not mark]),
        "four cases": {
            "relevant and right": percent(mark and s > 0.5 for _, s, mark in marked),
            "irrelevant and wrong: the telling failed": percent(
                not mark and s <= 0.5 for _, s, mark in marked
            ),
            "relevant but wrong: the reasoning failed": percent(
                mark and s <= 0.5 for _, s, mark in marked
            ),
            "irrelevant but right: a lucky guess": percent(
                not mark and s > 0.5 for _, s, mark in marked
            ),
            "lucky guesses that are yes/no": percent(
                answer_type(q.answers) == "yes/no" for q, s, mark in marked if not mark and s > 0.5
            ),
        },
        "corrections followed": percent(_corrections(trial, rows, given)),
    }
