"""What PDFium finds on a page: letters with their places, ruled lines and pictures."""

import math
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from ctypes import c_double
from dataclasses import dataclass
from typing import Any, NamedTuple

from pypdfium2 import PdfPage, raw

from bot.documents.symbols import PRIVATE_SYMBOLS

UNKNOWN = "\ufffd"

_LIGATURES = {
    code: unicodedata.normalize("NFKC", chr(code))
    for code in [*range(0xFB00, 0xFB07), *range(0xFB50, 0xFDFC), *range(0xFE70, 0xFEFD)]  # Latin and Arabic
}
_THIN = 3  # in points
_MAX_RULES = 2000  # a page with more is a map or a plan


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    def turned(self, angle: int) -> "Box":
        """As it lies when text at that angle runs from left to right."""
        if not angle:
            return self
        xs, ys = zip(*(_turned(x, y, angle) for x in self[::2] for y in self[1::2]), strict=True)
        return Box(min(xs), min(ys), max(xs), max(ys))


@dataclass(slots=True)
class Glyph:
    """`left`, `right` and `baseline` are measured along the text, whatever its angle on the page."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    angle: int
    follows_space: bool  # a space that the file holds
    follows_gap: bool  # a space that PDFium infers
    is_struck: bool = False
    address: str = ""

    def is_in(self, box: Box) -> bool:
        left, bottom, right, top = box.turned(self.angle)
        return left < (self.left + self.right) / 2 < right and bottom < self.baseline + self.size / 3 < top


class Drawing:
    def __init__(self, page: PdfPage) -> None:
        with closing(page.get_textpage()) as text:
            self.glyphs = list(_glyphs(text.raw))
        self.rules: list[Box] = []
        self.has_pictures = False
        for item in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH]):
            if item.type == raw.FPDF_PAGEOBJ_IMAGE:
                self.has_pictures = True
            elif len(self.rules) < _MAX_RULES:
                box = _bounds(item)
                width, height = box.right - box.left, box.top - box.bottom
                if min(width, height) < _THIN < max(width, height):
                    self.rules.append(box)


def _bounds(item: Any) -> Box:
    box = item.get_bounds()
    while item := item.container:
        box = item.get_matrix().on_rect(*box)
    return Box(*box)


def _glyphs(text: Any) -> Iterator[Glyph]:
    """In the order of drawing. The helper classes of pypdfium2 are too slow to call for each letter."""
    box, matrix, x, y = raw.FS_RECTF(), raw.FS_MATRIX(), c_double(), c_double()
    follows_space = follows_gap = False
    last_y, size, angle = None, 0.0, 0
    letters = list(_letters(text))
    spaces = {at for at, letter in letters if letter.isspace() and not raw.FPDFText_IsGenerated(text, at)}
    # A font with a wrong character map calls some letters spaces. An OCR layer's font gives all of them ink.
    misnamed = {at for at in spaces if _has_ink(text, at)}
    if len(misnamed) > len(spaces) / 2:
        misnamed.clear()
    for index, letter in letters:
        if letter.isspace():
            if index not in spaces:
                follows_gap = follows_gap or letter == " "
                continue
            if index not in misnamed or angle % 90:
                follows_space = True
                continue
            letter = UNKNOWN
        raw.FPDFText_GetCharOrigin(text, index, x, y)
        raw.FPDFText_GetLooseCharBox(text, index, box)
        if y.value != last_y or follows_space or follows_gap:
            raw.FPDFText_GetMatrix(text, index, matrix)
            signed = raw.FPDFText_GetFontSize(text, index)
            size = abs(signed) * math.hypot(matrix.c, matrix.d) or box.top - box.bottom or 1
            angle = round(math.degrees(math.atan2(matrix.b * signed, matrix.a * signed)) / 5) * 5 % 360
        left, right, baseline = max(box.left, min(x.value, box.right)), box.right, y.value
        last_y = baseline
        if angle:
            left, _, right, _ = Box(box.left, box.bottom, right, box.top).turned(angle)
            baseline = _turned(x.value, y.value, angle)[1]
        yield Glyph(letter, left, right, baseline, size, angle, follows_space, follows_gap)
        follows_space = follows_gap = False


def _letters(text: Any) -> Iterator[tuple[int, str]]:
    high = 0
    for index in range(raw.FPDFText_CountChars(text)):
        code = raw.FPDFText_GetUnicode(text, index)
        if 0xD800 <= code < 0xDC00:
            high = code
            continue
        if high and 0xDC00 <= code < 0xE000:
            code = 0x10000 + (high - 0xD800 << 10) + code - 0xDC00
        high = 0
        letter = chr(code) if code < 0x110000 else UNKNOWN
        if letter.isprintable() or letter.isspace():
            yield index, _LIGATURES.get(code, letter)
        elif raw.FPDFText_IsHyphen(text, index) or letter == "\xad":
            yield index, "-"
        elif unicodedata.category(letter) == "Cf":  # joiners, which belong to the word
            yield index, letter
        elif code in PRIVATE_SYMBOLS:
            yield index, PRIVATE_SYMBOLS[code]
        else:  # a font without a character map yields control and private-use codes
            yield index, UNKNOWN


def _has_ink(text: Any, index: int) -> bool:
    left, right, bottom, top = c_double(), c_double(), c_double(), c_double()
    raw.FPDFText_GetCharBox(text, index, left, right, bottom, top)
    return min(top.value - bottom.value, right.value - left.value) > 1


def _turned(x: float, y: float, angle: int) -> tuple[float, float]:
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return x * cos + y * sin, y * cos - x * sin
