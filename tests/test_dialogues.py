from pathlib import Path

import pytest

from convqa.scripting import playback

SCRIPTS = playback.scripts_in(Path(__file__).parent / "dialogues")


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_script(bot, script):
    failures = [each for each in playback.play(bot, script) if each.problems]
    assert not failures, failures
