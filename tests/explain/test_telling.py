import pytest

from convqa.explain.details import detailed
from convqa.explain.lexicon import content_words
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
def test_reliable_means_that_the_point_is_stated(question, answer, stated):
    assert TOLD.bears_on(question, "cat", answer) is stated


def test_an_edit_to_one_part_reaches_the_other():
    by_caption = TOLD.edited("Two ferrets are sleeping on a sofa.", list(TOLD.words))
    by_words = TOLD.edited(None, ["ferret", "sofa", "red"])
    for told in (by_caption, by_words, TOLD.renamed(["cat"], "a ferret")):
        assert told.words == ("ferret", "sofa", "red")
        assert "ferret" in told.caption
        assert "cat" not in told.caption


def test_no_word_that_a_person_gives_is_dropped():
    words = [f"word{letter}" for letter in "abcdefghijklmnopqrst"]
    assert list(TOLD.edited(None, words).words) == words


def test_an_edit_to_one_sentence_drops_those_that_now_clash():
    told = Telling({}, "A red bus on a street. 1 red bus: parked. 2 white cars.")
    edited = told.edited("A red bus on a street. 1 blue bus: parked. 2 white cars.", None)
    assert edited.caption == "1 blue bus: parked. 2 white cars."
    shorter = "A red bus on a street. 2 white cars."
    assert told.edited(shorter, None).caption == shorter


def test_details_tell_only_of_things_that_are_there():
    said = {
        "how many cows are there?": "two",
        "what color is the cow?": "brown",
        "what is the cow doing?": "grazing",
        "where is the cow?": "cow",
        "how many fences are there?": "0",
        "what color is the fence?": "white",
        "where is this?": "farm",
    }
    caption = detailed("Some cows.", ["fence", "large"], lambda qs: [said.get(q, "") for q in qs])
    assert caption == "Some cows. 2 brown cows: grazing. Place: farm."


@pytest.mark.parametrize(
    ("wrong", "right", "bus"), [("red", "blue", "2 blue buses."), ("2", "3", "3 red buses.")]
)
def test_a_correction_of_one_thing_leaves_the_others(wrong, right, bus):
    told = Telling({}, "A street. 2 red buses. 2 red signs. Blue sky.")
    assert (
        told.renamed([wrong], right, {"bus"}).caption == f"A street. {bus} 2 red signs. Blue sky."
    )


def test_the_latest_answer_given_outright_holds_for_its_question_alone():
    told = TOLD.answering("How many paws?", "3").answering("How many paws?", "4")
    assert (told.outright("how many paws?"), told.outright("paws?")) == ("4", None)


def test_digits_are_content_words():
    assert content_words("2 cats and 4 dogs") == ["2", "cat", "4", "dog"]
