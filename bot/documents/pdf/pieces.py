"""Joins letters into pieces: stretches of one line with no wide gap or ruled line in them.

Distances are in ems, that is, in multiples of the font's size.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median_low

from bot.documents.marks import Mark, linked, marked, written
from bot.documents.pdf.drawing import UNKNOWN, Box, Glyph

RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")

_BULLET = re.compile(rf"[•◦▪■●○➢·*–{UNKNOWN}o-]|\(?(\d{{1,3}}|[a-zA-Z]|[ivx]+)[.)]")
# In a string of bidirectional classes: Latin words or a number, and words that run from the right.
_FROM_LEFT = re.compile(r"L([^R]*[LD])?|T*D([DS]*D)?T*")
_FROM_RIGHT = re.compile(r"R([^L]*R)?")
_INSIDE_OUT = re.compile(r"(?<!\S)[()]([^()]+)[()](?!\w)")
_CLASSES = {"L": "L", "R": "R", "AL": "R", "EN": "D", "AN": "D", "CS": "S", "ES": "S", "ET": "T"}


@dataclass
class Piece:
    text: str
    left: float
    right: float
    baseline: float
    size: float
    walls: tuple[float, float] | None = None  # the nearest ruled lines, if there is one on each side


def pieces(glyphs: list[Glyph], rules: list[Box]) -> Iterator[Piece]:
    """Line by line in the order of drawing. All the letters have the same angle."""
    upright = [rule for rule in rules if rule.top - rule.bottom > rule.right - rule.left]
    level = [rule for rule in rules if rule.top - rule.bottom <= rule.right - rule.left]
    # Where spaces are drawn, even a narrow gap without one parts two cells. TeX draws none.
    has_spaces = sum(glyph.follows_space - glyph.follows_gap for glyph in glyphs) > 0
    for line in _lines(glyphs):
        baseline, size = _measure(line)
        walls = sorted(
            (rule.left + rule.right) / 2
            for rule in upright
            if rule.bottom < baseline + size / 10 and rule.top > baseline + size * 0.7
        )
        _strike(line, level, baseline, size)
        if is_mixed := bool(RIGHT_TO_LEFT.search("".join(glyph.text for glyph in line))):
            _put_in_visual_order(line)
        for run in _runs(line, walls, has_spaces and not is_mixed):
            left, right = min(glyph.left for glyph in run), max(glyph.right for glyph in run)
            before = [wall for wall in walls if wall < left + size / 4]
            after = [wall for wall in walls if wall > right - size / 4]
            around = (before[-1], after[0]) if before and after else None
            yield Piece(_text(run, is_mixed), left, right, *_measure(run), around)


def _lines(glyphs: list[Glyph]) -> Iterator[list[Glyph]]:
    line, main = glyphs[:1], glyphs[0]
    is_mixed = False
    for last, glyph in pairwise(glyphs):
        em = max(glyph.size, main.size)
        is_mixed = is_mixed or (glyph.text >= "\u0590" and bool(RIGHT_TO_LEFT.match(glyph.text)))
        is_close = glyph.left - last.right < em / 2
        is_level = abs(glyph.baseline - main.baseline) < em * (0.56 if is_close else 0.25)
        if is_level and (is_mixed or glyph.right > last.left - em):
            line.append(glyph)
            main = glyph if glyph.size > main.size else main
        else:
            yield line
            line, main, is_mixed = [glyph], glyph, False
    yield line


def _measure(glyphs: list[Glyph]) -> tuple[float, float]:
    largest = max(glyphs, key=lambda glyph: glyph.size)
    return largest.baseline, largest.size


def _strike(line: list[Glyph], rules: list[Box], baseline: float, size: float) -> None:
    for rule in rules:
        if 0.15 < ((rule.bottom + rule.top) / 2 - baseline) / size < 0.5:
            under = [glyph for glyph in line if rule.left < (glyph.left + glyph.right) / 2 < rule.right]
            # A line that runs on past the words belongs to a grid or a chart.
            if under and rule.right - rule.left < abs(under[-1].right - under[0].left) + 2 * size:
                for glyph in under:
                    glyph.is_struck = True


def _put_in_visual_order(line: list[Glyph]) -> None:
    """PDFium turns some right-to-left words round and not others, so only the letters' places count."""
    line.sort(key=lambda glyph: glyph.right)
    reach = line[0].right
    for glyph in line[1:]:
        glyph.follows_space, glyph.follows_gap = glyph.left - reach > glyph.size * 0.15, False
        reach = glyph.right


def _runs(line: list[Glyph], walls: list[float], has_spaces: bool) -> Iterator[list[Glyph]]:
    gaps = [(glyph.left - last.right) / max(glyph.size, last.size) for last, glyph in pairwise(line)]
    # Headings are often set with room between all their letters.
    tracking = median_low(gaps) if len(gaps) > 3 and any(glyph.text.isalpha() for glyph in line) else 0
    tracking = tracking if 0.08 < tracking < 0.5 else 0
    widest = 3 if _is_justified(line, gaps) else 0.95
    run = line[:1]
    for (last, glyph), distance in zip(pairwise(line), gaps, strict=True):
        gap = distance - tracking
        if tracking and gap < 0.15 and (last.text + glyph.text).isalpha():
            glyph.follows_gap = False
        if walls and any(last.left + last.right < 2 * wall < glyph.left + glyph.right for wall in walls):
            is_apart = True
        elif gap < 0.5 or (gap < 3 and len(run) < 7 and _BULLET.fullmatch("".join(g.text for g in run))):
            is_apart = False
        elif has_spaces and not glyph.follows_space:
            is_apart = True
        else:
            is_apart = gap > max(widest, 1.5 if last.text in ".,;:?!" else 0)
        # A number that overflows its cell lies over the next one.
        overlaps = gap < -0.2 and last.text.isdigit() and glyph.text.isdigit() and glyph.left != last.left
        glyph.follows_gap = glyph.follows_gap or gap > 0.25 or (overlaps and glyph.baseline == last.baseline)
        if is_apart:
            yield run
            run = []
        run.append(glyph)
    yield run


def _is_justified(line: list[Glyph], gaps: list[float]) -> bool:
    """Prose in a narrow column can have wide gaps between its words, but all of one width."""
    words = [(gap, glyph) for gap, glyph in zip(gaps, line[1:], strict=True) if gap > 0.25]
    widths = [gap for gap, _ in words]
    is_even = len(words) > 1 and max(widths) - min(widths) < 0.15
    return is_even and sum(glyph.text.islower() for _, glyph in words) >= len(words) / 2


def _text(run: list[Glyph], is_mixed: bool) -> str:
    baseline, size = _measure(run)
    letters: list[tuple[str, Glyph]] = []
    for glyph in run:
        if letters and (glyph.follows_space or glyph.follows_gap):
            letters.append((" ", glyph))
        letters.append((glyph.text, glyph))
    if is_mixed:
        letters = _in_reading_order(letters)

    def style(letter: tuple[str, Glyph]) -> tuple[Mark | None, Mark | None]:
        glyph, shift = letter[1], None
        rise = (glyph.baseline - baseline) / size
        # Beside a drop capital, ordinary letters are small and high.
        if rise and glyph.size > size * 0.45 and abs(rise) > (0.1 if glyph.size < size * 0.9 else 0.3):
            shift = Mark.RAISED if rise > 0 else Mark.LOWERED
        return shift, Mark.STRUCK if glyph.is_struck else None

    parts = []
    for address, label in groupby(letters, lambda letter: letter[1].address):
        spans = (marked("".join(text for text, _ in span), *marks) for marks, span in groupby(label, style))
        parts.append(linked(written("".join(spans)), address))
    # Programs differ on whether a bracket in right-to-left text is named for its look or its meaning.
    return _INSIDE_OUT.sub(r"(\1)", "".join(parts)) if is_mixed else "".join(parts)


def _in_reading_order(letters: list[tuple[str, Glyph]]) -> list[tuple[str, Glyph]]:
    def classes() -> str:
        return "".join(_CLASSES.get(unicodedata.bidirectional(text[0]), " ") for text, _ in letters)

    def turn(pattern: re.Pattern[str], start: int, end: int) -> list[tuple[int, int]]:
        found = [match.span() for match in pattern.finditer(classes(), start, end)]
        for first, last in found:
            letters[first:last] = letters[first:last][::-1]
        return found

    is_from_right = classes().count("R") >= max(classes().count("L"), 1)
    for start, end in turn(re.compile(".+") if is_from_right else _FROM_RIGHT, 0, len(letters)):
        turn(_FROM_LEFT, start, end)
    return letters
