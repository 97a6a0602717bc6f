import pytest
import torch
from PIL import Image

from convqa.geometry import Box
from convqa.photo import open_photo
from convqa.scene.nms import SHORTLIST, Shortlist, overlaps
from convqa.training.fit_nms import Example, fit_nms


def test_overlaps_agree_with_boxes():
    a, b = Box(0.1, 0.1, 0.5, 0.9), Box(0.3, 0.2, 0.6, 0.4)
    measured = [float(each) for each in overlaps(torch.tensor([a]), torch.tensor([b]))]
    assert measured == pytest.approx([a.iou(b), a.share_inside(b), b.share_inside(a)], abs=1e-4)


def test_a_thing_in_front_of_a_like_one_is_found_too(bot, root):
    image = Image.open(root / "ui/examples/astronaut.jpg").resize((512, 512))
    image.paste(image.crop((20, 0, 370, 512)).resize((150, 220)), (120, 290))
    found = bot.detector.find(open_photo(image), "person")
    large, small = sorted(list(found)[:2], key=lambda box: -box.area)
    assert small.iou(Box(120, 290, 270, 510).scaled(1 / 512, 1 / 512)) > 0.5
    assert small.share_inside(large) > 0.8


def test_training_keeps_one_box_for_each_thing():
    def example():
        truth = torch.tensor([[0.0, 0.1, 0.4, 0.9], [0.6, 0.1, 1.0, 0.9]])
        boxes = truth.repeat(SHORTLIST // 2, 1) + 0.01 * torch.randn(SHORTLIST, 4)
        scores = torch.rand(SHORTLIST).sort(descending=True).values
        return Example(Shortlist(scores, boxes, torch.zeros(SHORTLIST, 512)), truth)

    torch.manual_seed(0)
    nms = fit_nms([example() for _ in range(320)])
    for listed, _ in (example() for _ in range(5)):
        assert sorted((nms(listed).topk(2).indices % 2).tolist()) == [0, 1]
