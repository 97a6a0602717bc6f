"""Photos from scikit-image's data, each with a question to try on it."""

from pathlib import Path

FOLDER = Path(__file__).parent
EXAMPLES = {
    "What color is the cup?": FOLDER / "cups.jpg",
    "What is the person doing?": FOLDER / "people.jpg",
    "What animal is this?": FOLDER / "cat.jpg",
}
