import json
import shutil

import pytest
import torch

from convqa import Bot
from convqa.awcf.gate import Judge
from convqa.checkpoint import SHIPPED, Checkpoint


@pytest.fixture
def format_1(root, tmp_path):
    folder = shutil.copytree(SHIPPED, tmp_path / "old")
    shutil.copy(root / "tests/stored/judges-format-1.safetensors", folder / "judges.safetensors")
    settings = json.loads((folder / "config.json").read_bytes()) | {"format": 1}
    (folder / "config.json").write_text(json.dumps(settings))
    return Checkpoint(folder)


def stored(checkpoint, prefix, inputs):
    judge, tensors = Judge(inputs), checkpoint.tensors("judges")
    judge.load_state_dict({name: tensors[f"{prefix}.{name}"] for name in judge.state_dict()})
    return judge


def test_format_1_judges_judge_as_they_did(format_1):
    judges, evidence = format_1.judges(), torch.linspace(-1, 1, 13).tolist()
    premise, region = stored(format_1, "absent", 4), stored(format_1, "gate.region", 14)
    assert judges.absent.chance(evidence[:9]) == pytest.approx(premise.chance(evidence[:4]))
    before = [*evidence[:6], *region.mean[6:8].tolist(), *evidence[6:12]]
    assert judges.gate.region.chance(evidence) == pytest.approx(region.chance(before), abs=1e-6)


def test_a_format_1_checkpoint_holds_a_dialogue(format_1, cups):
    chat = Bot.load(checkpoint=format_1.folder).chat(cups)
    assert chat.say("What color is the cup?").kind == "clarify"
    assert "blue" in chat.say("2").answer
    assert chat.say("What color is the giraffe?").kind == "notice"
