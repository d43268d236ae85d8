"""Drawing a task's frames in its own coordinates."""

from collections.abc import Sequence

import numpy as np

from evoloom import Array

Point = tuple[float, float]
BLUE, ORANGE, GREEN, GREY, DARK = ("#0072b2", "#e69f00", "#009e73", "#cccccc", "#333333")  # Okabe and Ito's colours
OVERSAMPLING = 2


class Canvas:
    """A white picture, ``width`` pixels wide, of the rectangle from (left, bottom) to (right, top)."""

    def __init__(self, left: float, right: float, bottom: float, top: float, width: int = 240) -> None:
        from PIL import Image, ImageDraw

        self._left, self._top, self._zoom = left, top, OVERSAMPLING * width / (right - left)
        self._image = Image.new("RGB", (OVERSAMPLING * width, max(2, round((top - bottom) * self._zoom))), "white")
        self._pen = ImageDraw.Draw(self._image)

    def guide(self, *points: Point) -> None:
        """A thin grey line."""
        self._pen.line([self._pixel(point) for point in points], GREY, OVERSAMPLING)

    def links(self, joints: Sequence[Point]) -> None:
        """Rods from joint to joint."""
        self._pen.line([self._pixel(joint) for joint in joints], BLUE, 7 * OVERSAMPLING)
        for joint in joints:
            self.disc(joint, 6 * OVERSAMPLING / self._zoom)

    def disc(self, centre: Point, radius: float, colour: str = ORANGE) -> None:
        x, y = centre
        self._pen.ellipse([self._pixel((x - radius, y + radius)), self._pixel((x + radius, y - radius))], colour)

    def box(self, left: float, right: float, bottom: float, top: float, colour: str = DARK) -> None:
        self._pen.rectangle([self._pixel((left, top)), self._pixel((right, bottom))], colour)

    def pixels(self) -> Array:
        """The ``(height, width, 3)`` uint8 frame."""
        return np.array(self._image.reduce(OVERSAMPLING))

    def _pixel(self, point: Point) -> Point:
        return (point[0] - self._left) * self._zoom, (self._top - point[1]) * self._zoom
