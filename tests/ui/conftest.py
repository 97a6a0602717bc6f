import base64
from pathlib import Path

import openai
import pytest

from ui.server import start


@pytest.fixture(scope="session")
def url(bot, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_TEMP_DIR", str(tmp_path_factory.mktemp("uploads")))
        page = start(bot)
        yield page.local_url
        page.close()


@pytest.fixture(scope="session")
def client(url):
    with openai.OpenAI(base_url=f"{url}v1", api_key="unused", max_retries=0) as client:
        yield client


@pytest.fixture(scope="session")
def user():
    """Makes a user's message from texts, paths of photos, and parts as the API has them."""

    def part(given):
        if isinstance(given, Path):
            link = f"data:image/jpeg;base64,{base64.b64encode(given.read_bytes()).decode()}"
            return {"type": "image_url", "image_url": {"url": link}}
        return {"type": "text", "text": given} if isinstance(given, str) else given

    return lambda *parts: {"role": "user", "content": [part(each) for each in parts]}
