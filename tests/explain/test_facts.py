"""What follows from a fact, without a model."""

import pytest

from convqa.dialogue.facts import edits
from convqa.dialogue.facts.fact import Aspect, Fact, Form, Query, Referent
from convqa.dialogue.facts.following import bearing
from convqa.dialogue.facts.rewording import reworded
from convqa.dialogue.facts.statements import Statement, statement
from convqa.dialogue.facts.taking import misread
from convqa.geometry import Box

CAR, CAT, DOOR, COW = map(Referent, ("car", "cat", "door", "cow"))
LEFT, RIGHT = (Referent("cup", box=Box(x, 0, x + 0.4, 1), has_rivals=True) for x in (0, 0.6))
GREEN, FERRET = Fact(Aspect.COLOUR, CAR, "dark green"), Fact(Aspect.NAME, CAT, "ferret")
FIVE, SHUT = Fact(Aspect.COUNT, COW, "5"), Fact(Aspect.STATE, DOOR, "shut")


@pytest.mark.parametrize(
    ("message", "value", "subject", "mentioned"),
    [
        ("the dog is a beagle, by the way", "a beagle", "the dog", ("dog",)),
        ("that's my son's bike, it's actually dark green", "dark green", "", ("bike",)),
        ("the cup on the left is orange", "orange", "the cup on the left", ("cup",)),
        ("i counted 12 sheep", "12", "the sheep", ()),
        ("my wife says it's teal", "teal", "", ()),
        ("the right answer is blue", "blue", "", ()),
        ("the word on the sign is lane", "lane", "", ()),
    ],
)
def test_the_thing_that_a_message_is_about(message, value, subject, mentioned):
    said = statement(message, value)
    assert (said.subject, said.mentioned) == (subject, mentioned)


@pytest.mark.parametrize(
    ("fact", "asked", "given", "answer"),
    [
        (GREEN, Query(Form.COLOUR, CAR), "red", "dark green"),
        (GREEN, Query(Form.CHECK, CAR, "green"), "no", "yes"),
        (GREEN, Query(Form.CHECK, CAR, "red or green"), "red", "green"),
        (GREEN, Query(Form.CHECK, CAR, "parked"), "yes", None),
        (GREEN, Query(Form.COLOUR, Referent("car", "wheels")), "black", None),
        (GREEN, Query(Form.COLOUR, DOOR), "red", None),
        (Fact(Aspect.COLOUR, LEFT, "pink"), Query(Form.COLOUR, LEFT), "red", "pink"),
        (Fact(Aspect.COLOUR, LEFT, "pink"), Query(Form.COLOUR, RIGHT), "red", None),
        (FERRET, Query(Form.OPEN, Referent("bed"), "what on"), "cat", "ferret"),
        (FERRET, Query(Form.OPEN, CAT, "where"), "on bed", None),
        (FERRET, Query(Form.COUNT, CAT), "1", "0"),
        (Fact(Aspect.KIND, CAT, "bengal"), Query(Form.COUNT, CAT), "1", None),
        (Fact(Aspect.NAME, LEFT, "vase"), Query(Form.COUNT, Referent("cup")), "2", "1"),
        (FIVE, Query(Form.COUNT, COW, "brown"), "6", "5"),
        (FIVE, Query(Form.COUNT, COW, "brown"), "2", None),
        (FIVE, Query(Form.PRESENCE, COW, "at least six"), "yes", "no"),
        (SHUT, Query(Form.CHECK, DOOR, "open"), "yes", "no"),
        (SHUT, Query(Form.CHECK, DOOR, "locked"), "yes", None),
        (Fact(Aspect.STATE, CAT, "off"), Query(Form.CHECK, CAT, "on bed"), "yes", None),
    ],
)
def test_a_fact_answers_what_it_bears_on_and_nothing_else(fact, asked, given, answer):
    assert bearing((fact,), asked, given) == (answer and (answer, fact))


def test_the_latest_fact_wins():
    facts = (GREEN, Fact(Aspect.COLOUR, CAR, "blue"))
    assert bearing(facts, Query(Form.COLOUR, CAR), "red")[0] == "blue"


@pytest.mark.parametrize(
    ("fact", "text", "new"),
    [
        (GREEN, "An orange car by a red door.", "A dark green car by a red door."),
        (GREEN, "The car is red and white.", "The car is dark green."),
        (FERRET, "A house cat sleeps. Cats do.", "A ferret sleeps. Ferrets do."),
        (
            Fact(Aspect.NAME, Referent("dog"), "otter"),
            "A dog and a hot dog.",
            "An otter and a hot dog.",
        ),
        (FIVE, "Two brown cows and two dogs.", "5 brown cows and two dogs."),
        (SHUT, "The door is open. An open box.", "The door is shut. An open box."),
    ],
)
def test_a_description_changes_only_where_the_fact_bears(fact, text, new):
    assert reworded((fact,), text) == new


def test_a_misreading_is_the_words_most_like_the_right_ones():
    assert misread("SCOTT BROWN\nHE'S FOR US", "Scott Browne") == "SCOTT BROWN"
    assert misread("SCOTT BROWN", "exit") == ""


@pytest.mark.parametrize(
    ("caption", "changes"),
    [
        ("A red cat is lying on a bed.", []),
        ("A red ferret is lying on a bed.", [Statement("a ferret", "the cat")]),
        ("This is a ferret.", [Statement("a ferret", "the cat")]),
        ("A red cat is lying on a blue bed.", [Statement("blue", "the bed")]),
        ("A red cat is lying.", [Fact(Aspect.STRUCK, Referent(), "bed")]),
    ],
)
def test_only_what_was_retyped_is_stated(caption, changes):
    def likeness(a, b):
        return float({a, b} == {"cat", "ferret"})

    assert list(edits.of_caption("A red cat is lying on a bed.", caption, "", likeness)) == changes
