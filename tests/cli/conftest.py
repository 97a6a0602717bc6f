import pytest
from typer.testing import CliRunner

import convqa
from convqa.cli.app import app


@pytest.fixture
def invoke():
    return lambda *arguments, **settings: CliRunner().invoke(
        app, list(map(str, arguments)), **settings
    )


@pytest.fixture
def run(invoke, bot, monkeypatch):
    """As `invoke`, with the models that the other tests have loaded."""
    monkeypatch.setattr(convqa.Bot, "load", lambda *_, **__: bot)
    return invoke


@pytest.fixture
def refused(invoke, monkeypatch):
    """The message with which a command stops before it loads the models."""
    monkeypatch.setattr(convqa.Bot, "load", lambda *_, **__: pytest.fail("the models loaded"))

    def message(*arguments):
        error = invoke(*arguments).exception
        assert isinstance(error, convqa.InputError)
        return str(error)

    return message
