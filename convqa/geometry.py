"""The one box type."""

from typing import NamedTuple


class Box(NamedTuple):
    """Left, top, right and bottom, from the top left corner of the upright photo.

    Inside convqa the unit is a fraction of the photo's width and height, so a box holds at any
    resolution. `Chat` converts to and from pixels of the photo as given.
    """

    x0: float
    y0: float
    x1: float
    y1: float

    @property
    def area(self) -> float:
        return max(self.x1 - self.x0, 0) * max(self.y1 - self.y0, 0)

    @property
    def centre(self) -> tuple[float, float]:
        return (self.x0 + self.x1) / 2, (self.y0 + self.y1) / 2

    def contains(self, x: float, y: float) -> bool:
        return self.x0 <= x <= self.x1 and self.y0 <= y <= self.y1

    def clipped(self, to: "Box") -> "Box":
        return Box(
            max(self.x0, to.x0), max(self.y0, to.y0), min(self.x1, to.x1), min(self.y1, to.y1)
        )

    def share_inside(self, other: "Box") -> float:
        """How much of this box lies in `other`, from 0 to 1."""
        return self.clipped(other).area / max(self.area, 1e-12)

    def iou(self, other: "Box") -> float:
        shared = self.clipped(other).area
        return shared / max(self.area + other.area - shared, 1e-12)

    def scaled(self, x: float, y: float) -> "Box":
        return Box(self.x0 * x, self.y0 * y, self.x1 * x, self.y1 * y)

    def within(self, frame: "Box") -> "Box":
        """This box as fractions of `frame`."""
        moved = Box(self.x0 - frame.x0, self.y0 - frame.y0, self.x1 - frame.x0, self.y1 - frame.y0)
        return moved.scaled(1 / (frame.x1 - frame.x0), 1 / (frame.y1 - frame.y0))

    def pixels(self, size: tuple[int, int]) -> tuple[int, int, int, int]:
        x0, y0, x1, y1 = map(round, self.scaled(*size))
        return x0, y0, x1, y1

    def padded(self, x: float, y: float) -> "Box":
        """The box with `x` added left and right and `y` above and below, kept inside the photo."""
        return Box(self.x0 - x, self.y0 - y, self.x1 + x, self.y1 + y).clipped(WHOLE)


WHOLE = Box(0.0, 0.0, 1.0, 1.0)
