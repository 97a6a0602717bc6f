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
HUMAN_PARTS = set(
    "shirt t-shirt top blouse dress skirt pants trousers jeans shorts jacket shoe shoes hand hands".split()
)
UNCOUNTED = {"toilet paper", "ice cream"} | set(
    "broccoli bread soup rice pasta meat cheese paper soap medicine corn lettuce".split()
)
# Nouns for a kind of thing, with those that they cover.
KINDS = {
    "animal": ANIMALS | set("duck goat monkey rabbit fish chicken pig deer lion squirrel".split()),
    "pet": {"dog", "cat", "bird", "rabbit"},
    "vehicle": set("car truck bus van motorcycle bicycle scooter train tractor boat airplane".split()),
    "fruit": set("banana apple orange lemon strawberry grapes pineapple watermelon pear peach avocado".split()),
    "vegetable": set("broccoli carrot tomato potato onion pepper cucumber corn lettuce mushroom".split()),
    "appliance": set("refrigerator oven stove microwave toaster dishwasher blender kettle".split()),
    "furniture": set("chair couch bed table desk stool cabinet shelf bench".split()),
    "utensil": {"fork", "knife", "spoon"},
}  # fmt: skip
# Each group holds colours that people may call by each other's names.
COLOUR_GROUPS = (
    "red maroon burgundy", "red orange", "red pink", "pink purple", "orange brown tan", "yellow gold",
    "yellow orange", "green teal", "blue navy teal turquoise", "black dark", "white cream beige",
    "gray grey silver", "tan beige",
)  # fmt: skip


def like_colours(colour: str) -> set[str]:
    """Empty for a word that is no colour."""
    return {word for group in COLOUR_GROUPS if colour in group.split() for word in group.split()}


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
