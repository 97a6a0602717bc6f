"""Which of a photo's text a plain question asks to have read out."""

import re
from itertools import takewhile

from convqa.language.question import Question
from convqa.language.words import singular, split
from convqa.scene.text import Line, Text

# The language model puts "read it" into one of these plain forms, or leaves it as typed.
WORD_FOR_WORD = re.compile(
    r"what (does|do) .+ (say|read)( (on|in|at|from) .+)?\?"
    r"|what( is|'s| are| words? (is|are))? (written|printed)\b.*"
    r"|what( is|'s| are)? (all )?(the )?(text|words|writing|wording)\b.*"
    r"|((can|could|will|would) you )?(please )?read\b.*",
    re.IGNORECASE,
)
TITLE = re.compile(
    r"what( is|'s| does) the (title|heading|headline)( say)?( of th\w+ \w+)?\?", re.I
)
TITLE_ROWS, TITLE_SHARE = 4, 0.85  # of the tallest one's height
HEADING = re.compile(r"[^\d:]{3,24}[:!]|[^\W\d]+( [^\W\d]+)?$")
# Nouns for the text itself, and not for a thing that bears it.
TEXT_ITSELF = {"", "text", "word", "writing", "wording", "photo", "picture", "image", "everything"}
PAGES = TEXT_ITSELF | {"page", "receipt", "label", "it", "this"}
ROWS = {"line", "row"}
PLACES = {"top": 0, "first": 0, "second": 1, "third": 2, "bottom": -1, "last": -1}
COMMON = (
    "a an the this that these those it is are was were am be i my me m you your can could should would "
    "will do does did if to of for with in on at by and or have has how many much what which who still "
    "ok safe"
)
PARAGRAPH_GAP = 1.9  # between the middles of two rows, in heights of a line
PAGE_ROWS = 8
FEW_LINES = 6  # a sign has no more, and is read whole wherever it is clicked


def is_wanted(question: Question) -> bool:
    """Whether the question asks for text as it stands, and not for a fact in it."""
    return bool(WORD_FOR_WORD.fullmatch(question.text) or TITLE.fullmatch(question.text))


def stems(words: str) -> set[str]:
    return {singular(word)[:6] for word in split(words.lower()) if word.isalpha()}


def key_stems(words: str) -> set[str]:
    return stems(words) - stems(COMMON)


def _middle(row: list[Line], turns: int) -> float:
    return row[0].box.centre[1 - turns % 2]


def _thickness(row: list[Line], turns: int) -> float:
    box = row[0].box
    return box.x1 - box.x0 if turns % 2 else box.y1 - box.y0


def paragraph(text: Text, start: int) -> Text:
    """From a row to the next gap or heading. A heading alone takes what follows its gap."""
    rows, turns = text.rows[start:], text.turns
    kept = rows[:1]
    for row in rows[1:]:
        gap = abs(_middle(row, turns) - _middle(kept[-1], turns)) / _thickness(row, turns)
        is_heading = len(kept) == 1 and len(kept[0]) == 1 and len(kept[0][0].text.split()) < 3
        if not is_heading and (gap > PARAGRAPH_GAP or re.match(r"[^\d:]{3,20}:", row[0].text)):
            break
        kept.append(row)
    return text.only(line for row in kept for line in row)


def named(text: Text, question: Question) -> Text | None:
    """The row that "the top line" means, or the paragraph that "the ingredients" heads."""
    words, rows = split(question.text.lower()), text.rows
    places = [PLACES[word] for word in words if word in PLACES]
    is_of_all = "of" not in words or bool(set(words[words.index("of") :]) & PAGES)
    if places and ROWS & set(words) and is_of_all and places[0] < len(rows):
        return text.only(rows[places[0]])
    if TITLE.fullmatch(question.text):
        return title(text)
    for wanted in (stems(question.noun), *(stems(w) for w in question.noun.split()[:-1])):
        for index, row in enumerate(rows):
            heading = HEADING.match(row[0].text)
            if wanted and heading and wanted <= stems(heading[0]):
                return text.only(row) if len(row) > 1 else paragraph(text, index)
    return None


def title(text: Text) -> Text:
    """The rows near the top that are set in the largest letters."""
    top = [max(row, key=lambda line: len(line.text)) for row in text.rows[:TITLE_ROWS]]
    least = TITLE_SHARE * max(line.height for line in top)
    start = next(index for index, line in enumerate(top) if line.height >= least)
    return text.only(takewhile(lambda line: line.height >= least, top[start:]))


def clicked(text: Text, on_thing: Text, x: float, y: float) -> Text:
    """On a page, the row under the click. Elsewhere, the little text that the thing clicked bears."""
    under = [line for line in text.lines if line.box.padded(0.01, 0.005).contains(x, y)]
    if under and len(text.rows) >= PAGE_ROWS:
        return text.only(line for line in text.lines if line.row == under[0].row)
    return text.only(under) if under and not 0 < len(on_thing.lines) <= FEW_LINES else on_thing
