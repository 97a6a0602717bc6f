from pathlib import Path

import pytest

from convqa.scripting import playback

SCRIPTS = playback.scripts_in(Path(__file__).parent / "dialogues")


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_script(bot, script):
    failures = playback.check(bot, script)
    assert not failures, failures
