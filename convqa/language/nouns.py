"""Which nouns name people and animals, and so what "he", "she" and "it" can stand for."""

MALE = set(
    "man boy guy gentleman male father dad son brother husband groom king dude lad bloke "
    "policeman fireman cowboy waiter".split()
)
FEMALE = set(
    "woman girl lady female mother mom mum daughter sister wife bride queen waitress".split()
)
PEOPLE = MALE | FEMALE | set(
    "person child kid baby toddler player skier surfer skateboarder snowboarder rider batter "
    "catcher pitcher umpire driver chef worker astronaut adult teenager cyclist skater officer "
    "jockey soldier student photographer".split()
)  # fmt: skip
ANIMALS = set(
    "animal pet dog puppy cat kitten horse cow sheep bear elephant zebra giraffe bird".split()
)


def head(noun: str) -> str:
    return noun.rpartition(" ")[2]


def is_same(noun: str, other: str) -> bool | None:
    """Whether the thing called `other` may now be called `noun`. None if only a look can tell."""
    new, old = head(noun), head(other)
    if new == old or (new == "person" and old in PEOPLE) or (new == "animal" and old in ANIMALS):
        return noun.endswith(other) or other.endswith(noun) or new != old
    if {new, old} <= PEOPLE:
        return False if {new, old} & MALE and {new, old} & FEMALE else None
    return False if old else None
