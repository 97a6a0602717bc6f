from pathlib import Path

import pytest
from hypothesis import settings

from convqa import Bot

ROOT = Path(__file__).parents[1]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def bot():
    return Bot.load()


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def cups():
    """A brown cup on the left and a blue one on the right, 880 x 400. Both are white inside."""
    return ROOT / "ui/examples/cups.jpg"


@pytest.fixture(scope="session")
def cat():
    return ROOT / "ui/examples/cat.jpg"


@pytest.fixture(scope="session")
def people():
    return ROOT / "ui/examples/people.jpg"
