import json
import shutil

import pytest
import torch

from convqa import Bot
from convqa.awcf.gate import Judge
from convqa.checkpoint import SHIPPED, Checkpoint


@pytest.fixture
def old(root, tmp_path):
    def checkpoint(version):
        folder = shutil.copytree(SHIPPED, tmp_path / "old")
        judges = root / f"tests/stored/judges-format-{version}.safetensors"
        shutil.copy(judges, folder / "judges.safetensors")
        settings = json.loads((folder / "config.json").read_bytes()) | {"format": version}
        (folder / "config.json").write_text(json.dumps(settings))
        return Checkpoint(folder)

    return checkpoint


def stored(checkpoint, prefix, inputs):
    judge, tensors = Judge(inputs), checkpoint.tensors("judges")
    judge.load_state_dict({name: tensors[f"{prefix}.{name}"] for name in judge.state_dict()})
    return judge


EVIDENCE = torch.linspace(-1, 1, 14).tolist()


def test_format_1_judges_judge_as_they_did(old):
    checkpoint = old(1)
    judges, premise = checkpoint.judges(), stored(checkpoint, "absent", 4)
    assert judges.absent.chance(EVIDENCE[:9]) == pytest.approx(premise.chance(EVIDENCE[:4]))
    region = stored(checkpoint, "gate.region", 14)
    before = [*EVIDENCE[:6], *region.mean[6:8].tolist(), *EVIDENCE[6:12]]
    assert judges.gate.region.chance(EVIDENCE) == pytest.approx(region.chance(before), abs=1e-6)


def test_format_2_judges_judge_as_they_did(old):
    checkpoint = old(2)
    judges, premise = checkpoint.judges(), stored(checkpoint, "absent", 9)
    assert judges.absent.chance(EVIDENCE[:9]) == premise.chance(EVIDENCE[:9])
    region = stored(checkpoint, "gate.region", 13)
    before = [*EVIDENCE[:12], float(region.mean[12])]
    assert judges.gate.region.chance(EVIDENCE) == pytest.approx(region.chance(before), abs=1e-6)


@pytest.mark.parametrize("version", [1, 2])
def test_an_old_checkpoint_holds_a_dialogue(old, version, cups):
    chat = Bot.load(checkpoint=old(version).folder).chat(cups)
    assert chat.say("What color is the cup?").kind == "clarify"
    assert "blue" in chat.say("2").answer
    assert chat.say("What color is the giraffe?").kind == "notice"
