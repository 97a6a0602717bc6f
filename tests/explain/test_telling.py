import pytest

from convqa.explain.lexicon import content_words
from convqa.explain.meaning import same_meaning
from convqa.explain.telling import Telling

TOLD = Telling({"cat": 0.8, "sofa": 0.6, "red": 0.0}, "Two cats are sleeping on a sofa.")


def test_relevance_is_the_papers_cosine():
    assert TOLD.word_relevance("Where is the cat?") == pytest.approx(0.8)
    assert TOLD.sentence_relevance("Where is the cat?") == pytest.approx(0.5)
    assert TOLD.word_relevance("Is it raining?") == 0


@pytest.mark.parametrize(
    ("question", "answer", "stated"),
    [
        ("Where is the cat?", "on sofa", True),
        ("What color is the cat?", "black", False),
        ("How many cats are there?", "2", True),
        ("Is the cat sleeping?", "yes", True),
        ("Is the cat hungry?", "no", False),
        ("Is the cat sleeping?", "no", False),
        ("What animal is this?", "cat", True),
        ("How many dogs are there?", "2", False),
    ],
)
def test_a_sentence_states_the_point_or_does_not(question, answer, stated):
    assert TOLD.stating(question, "cat" * ("the cat" in question), answer) == TOLD.caption * stated


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("on bed", "bed", True),
        ("sofa", "on the couch", True),
        ("playing tennis", "tennis", True),
        ("two", "2", True),
        ("grey", "gray", True),
        ("shut", "closed", True),
        ("under bed", "bed", False),
        ("red and white", "white", False),
        ("hot dog", "dog", False),
        ("on", "off", False),
        ("2", "12", False),
        ("no", "no hat", False),
    ],
)
def test_answers_are_compared_by_meaning(one, other, is_same):
    assert same_meaning(one, other) is same_meaning(other, one) is is_same


def test_digits_are_content_words():
    assert content_words("2 cats and 4 dogs") == ["2", "cat", "4", "dog"]
