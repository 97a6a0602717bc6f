import pytest

from ui.server import start


@pytest.fixture(scope="session")
def url(bot):
    page = start(bot)
    yield page.local_url
    page.close()
