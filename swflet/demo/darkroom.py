"""Draws and converts the walkthrough's pictures, all as PNG.

It paints the pixels itself, because an imaging library would be the largest package that swflet installs.
"""

from collections.abc import Sequence
from functools import cache
from io import BytesIO
from itertools import pairwise
from math import sqrt
from typing import Literal

import png

Effect = Literal["sepia", "grayscale"]
Rows = list[bytearray]  # from the top down; a pixel takes three bytes, or one in a gray picture

WIDTH, HEIGHT, MARGIN = 240, 160, 8
_SEPIA_DARK, _SEPIA_MIDDLE, _SEPIA_LIGHT = map(bytes.fromhex, ("2b1503", "a5754a", "fff3d9"))


class _Canvas:
    """A picture that filled shapes are painted on. A colour is six hexadecimal digits."""

    def __init__(self) -> None:
        self.rows = [bytearray(3 * WIDTH) for _ in range(HEIGHT)]

    def rectangle(self, left: int, top: int, right: int, bottom: int, colour: str) -> None:
        for y in range(top, bottom):
            self._paint(y, left, right, colour)

    def circle(self, x: int, y: int, radius: int, colour: str) -> None:
        for offset in range(-radius, radius):
            half_width = sqrt(radius**2 - (offset + 0.5) ** 2)
            self._paint(y + offset, x - half_width, x + half_width, colour)

    def polygon(self, corners: list[tuple[int, int]], colour: str) -> None:
        """Fills each row between the places where it enters the outline and leaves it."""
        edges = list(pairwise([*corners, corners[0]]))
        for y in range(HEIGHT):
            crossings = sorted(
                x1 + (x2 - x1) * (y + 0.5 - y1) / (y2 - y1) for (x1, y1), (x2, y2) in edges if (y1 <= y) != (y2 <= y)
            )
            for left, right in zip(crossings[::2], crossings[1::2], strict=True):
                self._paint(y, left, right, colour)

    def _paint(self, y: int, left: float, right: float, colour: str) -> None:
        first, stop = max(round(left), 0), min(round(right), WIDTH)
        self.rows[y][3 * first : 3 * stop] = bytes.fromhex(colour) * (stop - first)


def _sunset(canvas: _Canvas) -> None:
    for band, colour in enumerate(("4a2c6f", "9b3b7a", "e0566b", "f8964f")):
        canvas.rectangle(0, 28 * band, WIDTH, HEIGHT, colour)
    canvas.circle(120, 105, 35, "ffe28a")
    canvas.rectangle(0, 112, WIDTH, HEIGHT, "1d3f72")
    for ripple in range(4):
        canvas.rectangle(90 + 7 * ripple, 120 + 9 * ripple, 150 - 7 * ripple, 122 + 9 * ripple, "ffe28a")


def _mountains(canvas: _Canvas) -> None:
    canvas.rectangle(0, 0, WIDTH, HEIGHT, "8fd0f5")
    for x, y, colour in ((165, 50, "6d7fa3"), (80, 25, "46587c")):
        canvas.polygon([(x, y), (x - 110, y + 132), (x + 110, y + 132)], colour)
        canvas.polygon([(x, y), (x - 20, y + 24), (x - 4, y + 19), (x + 6, y + 28), (x + 20, y + 24)], "ffffff")
    canvas.rectangle(0, 132, WIDTH, HEIGHT, "4c9a4f")


def _sailboat(canvas: _Canvas) -> None:
    canvas.rectangle(0, 0, WIDTH, HEIGHT, "a9dcf0")
    canvas.circle(206, 30, 16, "ff9d1c")
    canvas.rectangle(0, 116, WIDTH, HEIGHT, "1f7fb8")
    canvas.polygon([(117, 22), (117, 104), (66, 104)], "ffffff")
    canvas.polygon([(123, 40), (123, 104), (164, 104)], "e8453c")
    canvas.polygon([(62, 109), (174, 109), (156, 128), (80, 128)], "5b3520")


SCENES = {"sunset": _sunset, "mountains": _mountains, "sailboat": _sailboat}


def draw(scene: str) -> bytes:
    """Returns a picture of one of the `SCENES`."""
    SCENES[scene](canvas := _Canvas())
    return _encode(canvas.rows, "RGB")


def convert(picture: bytes, effect: Effect) -> bytes:
    """Returns the picture in shades of gray or of sepia."""
    gray = [bytearray(map(_brightness, row[::3], row[1::3], row[2::3])) for row in _decode(picture)]
    if effect == "sepia":
        return _encode([bytearray().join(map(_sepia, row)) for row in gray], "RGB")
    return _encode(gray, "L")


def tile(grid: Sequence[Sequence[bytes]]) -> bytes:
    """Returns one white sheet with the pictures laid out on it, row by row."""
    across, down = WIDTH + MARGIN, HEIGHT + MARGIN
    white_row = b"\xff" * 3 * (MARGIN + across * max(map(len, grid)))
    sheet = [bytearray(white_row) for _ in range(MARGIN + down * len(grid))]
    for line, pictures in enumerate(grid):
        for column, picture in enumerate(pictures):
            left = 3 * (MARGIN + across * column)
            for y, row in enumerate(_decode(picture), MARGIN + down * line):
                sheet[y][left : left + len(row)] = row
    return _encode(sheet, "RGB")


@cache
def _brightness(red: int, green: int, blue: int) -> int:
    return round(0.299 * red + 0.587 * green + 0.114 * blue)  # the weights of ITU-R BT.601


@cache
def _sepia(brightness: int) -> bytes:
    darker, lighter = (_SEPIA_DARK, _SEPIA_MIDDLE) if brightness < 128 else (_SEPIA_MIDDLE, _SEPIA_LIGHT)
    return bytes(low + (high - low) * (brightness % 128) // 127 for low, high in zip(darker, lighter, strict=True))


def _decode(picture: bytes) -> Rows:
    _width, _height, rows, _details = png.Reader(bytes=picture).asRGB8()
    return list(map(bytearray, rows))


def _encode(rows: Rows, mode: Literal["RGB", "L"]) -> bytes:
    png.from_array(rows, mode, {"compression": 9}).write(buffer := BytesIO())
    return buffer.getvalue()
