"""Tell-and-Answer's tables, and whether explanations are true, on photos with people's captions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from tqdm import tqdm

from convqa.evaluation.answers import by_type
from convqa.evaluation.trial import Figures, Tally, Trial, percent
from convqa.evaluation.truth import Truth
from convqa.explain.explainer import MOST_WORDS
from convqa.explain.meaning import same_meaning
from convqa.explain.telling import Telling, bag, cosine, sentences
from convqa.geometry import WHOLE
from convqa.language.words import split
from convqa.photo import open_photo
from convqa.reply import Explanation
from convqa.training.data import Question, answer_type, score

PHOTOS = 50
QUESTIONS = 6  # at most, of one photo
BANDS = (0, 0.2, 0.4, 0.8, 1.01)


@dataclass(frozen=True)
class Row:
    question: Question
    told: Telling
    human: list[str]
    explanation: Explanation

    @property
    def best_human(self) -> str:
        return max(self.human, key=lambda text: cosine(bag(text), bag(self.question.question)))


def _scores(trial: Trial, rows: Sequence[Row], tellings: Sequence[Telling]) -> list[float]:
    reason, pairs = trial.bot.teller.reason, zip(tqdm(rows, "reasoner"), tellings, strict=True)
    return [score(reason(r.question.question, told).text, r.question.answers) for r, told in pairs]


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


def _explained(trial: Trial, asked: list[Question], human: list[str], tally: Tally) -> list[Row]:
    """Each question about one photo is answered and explained."""
    opened = open_photo(trial.data.path(photo := asked[0].photo))
    truth, rows = Truth(trial.data, photo, human, asked), []
    told = trial.bot.teller.tell(opened, WHOLE)
    tally.add(
        "words and caption: nothing ruled out", photo, not truth.against(told.caption, told.words)
    )
    for question in [q for q in asked if q.source == "vqa_v2"][:QUESTIONS]:
        chat = trial.bot.chat(opened)
        answer = chat.answer(question.question).answer
        if answer is None:
            continue
        explanation, why = chat.explain(), chat.say("Why?")
        rows.append(Row(question, told, human, explanation))
        tally.add("why: nothing ruled out", photo, not truth.against(why.text))
        tally.add(
            "why: quotes the caption",
            photo,
            any(s[1:] in why.text for s in sentences(told.caption) if s),
        )
        tally.add(f"why: at most {MOST_WORDS} words", photo, len(why.text.split()) <= MOST_WORDS)
        tally.add("why: highlights a region", photo, bool(why.boxes))
        tally.add("reasoner agrees", photo, explanation.agrees)
        tally.add("marked reliable", photo, explanation.reliable)
        mark = "reliable" if explanation.reliable else "guessed"
        tally.add(f"{mark}: answer right", photo, score(answer, question.answers))
        is_meant = any(same_meaning(answer, each) for each in question.answers)
        tally.add(f"{mark}: answer means what a person's does", photo, is_meant)
    return rows


def telling(trial: Trial) -> Figures:
    data, tally = trial.data, Tally()
    captions, asked = data.labels("captions"), data.asked(trial.split)
    labelled = captions.keys() & data.instances.keys() - data.small
    photos = [photo for photo in asked if photo in labelled][:PHOTOS]
    rows = [
        row
        for photo in tqdm(photos, "tellings", mininterval=10)
        for row in _explained(trial, asked[photo], [c.caption for c in captions[photo]], tally)
    ]
    if not rows:
        return {}
    questions = [row.question for row in rows]
    forms = {
        "words": [replace(row.told, caption="") for row in rows],
        "caption": [Telling(caption=row.told.caption) for row in rows],
        "nothing": [Telling()] * len(rows),
        "most relevant human caption": [Telling(caption=row.best_human) for row in rows],
    }
    scores = [score(row.explanation.answer, row.question.answers) for row in rows]
    results = {"words and caption": scores}
    results |= {name: _scores(trial, rows, tellings) for name, tellings in forms.items()}
    marked = [(r.question, s, r.explanation.reliable) for r, s in zip(rows, scores, strict=True)]
    word_accuracy = [
        cosine({w: 1.0 for w in bag(" ".join(row.human)) if w in row.told.probs}, row.told.probs)
        for row in rows
    ]
    return {
        **tally.figures(),
        **{
            f"reasoner, from {name}": by_type(list(zip(questions, each, strict=True)))
            for name, each in results.items()
        },
        "by word accuracy": _banded(word_accuracy, results["words"]),
        "by word relevance": _banded(
            [r.told.word_relevance(r.question.question) for r in rows], results["words"]
        ),
        "by sentence accuracy": _banded(sentence_accuracy(rows), results["caption"]),
        "by sentence relevance": _banded(
            [r.told.sentence_relevance(r.question.question) for r in rows], results["caption"]
        ),
        "reasoner, where reliable": by_type([(q, s) for q, s, mark in marked if mark]),
        "reasoner, where guessed": by_type([(q, s) for q, s, mark in marked if not mark]),
        "four cases": {
            "reliable and right": percent(mark and s > 0.5 for _, s, mark in marked),
            "guessed and wrong: the telling failed": percent(
                not mark and s <= 0.5 for _, s, mark in marked
            ),
            "reliable but wrong: the reasoning failed": percent(
                mark and s <= 0.5 for _, s, mark in marked
            ),
            "guessed but right: a lucky guess": percent(
                not mark and s > 0.5 for _, s, mark in marked
            ),
            "lucky guesses that are yes/no": percent(
                answer_type(q.answers) == "yes/no" for q, s, mark in marked if not mark and s > 0.5
            ),
        },
    }
