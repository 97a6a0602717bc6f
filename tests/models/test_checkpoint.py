import json
import shutil

import torch
from safetensors.torch import load_file, save_file

from convqa import Bot
from convqa.models.checkpoint import SHIPPED


def test_a_format_3_checkpoint_opens_whole(root, tmp_path, cups):
    """Its judges are release 0.5.0's own file. The large parts are today's, under their old names."""
    stored = root / "tests/stored/judges-format-3.safetensors"
    shutil.copy(stored, tmp_path / "judges.safetensors")
    for part in ("ranges", "reasoner", "words"):
        shutil.copy(SHIPPED / f"{part}.safetensors", tmp_path)
    awcf = {
        name.replace("image.", "see.").replace("question.", "hear."): value
        for name, value in load_file(SHIPPED / "awcf.safetensors").items()
    }
    save_file(awcf, tmp_path / "awcf.safetensors")
    settings = json.loads((SHIPPED / "config.json").read_bytes()) | {"format": 3}
    (tmp_path / "config.json").write_text(json.dumps(settings))

    bot = Bot.load(checkpoint=tmp_path)
    old = load_file(stored)
    for name, tensor in (
        ("sifter.judge.0.weight", bot.calibration.nms.score[0].weight),
        ("gate.region.spread", bot.calibration.gate.region.spread),
    ):
        assert torch.equal(old[name].float(), tensor)
    chat = bot.chat(cups)
    assert chat.say("What color is the cup?").kind == "clarify"
    assert "blue" in chat.say("2").answer
