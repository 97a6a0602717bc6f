import pytest

from convqa.dialogue import places
from convqa.geometry import Box

ROW = [Box(i / 4, 0, (i + 1) / 4, 0.2) for i in range(4)]
COLUMN = [Box(b.y0, b.x0, b.y1, b.x1) for b in ROW]


@pytest.mark.parametrize("count", [2, 3, 4])
@pytest.mark.parametrize("line", [ROW, COLUMN])
def test_every_name_picks_its_own_box(line, count):
    boxes = line[:count]
    assert [places.placed(places.name("bus", box, boxes), boxes) for box in boxes] == boxes


def test_a_place_can_be_told_from_the_last_thing():
    assert places.placed("above it", COLUMN, COLUMN[2]) == COLUMN[1]
    assert places.placed("to the right of that one", ROW, ROW[1]) == ROW[2]
    assert places.placed("above it", COLUMN, COLUMN[0]) is None


def test_a_place_told_from_another_thing_is_not_for_boxes_alone():
    assert places.placed("to the left of the tree", ROW) is None
    assert places.placed("on the left of the photo", ROW) == ROW[0]
