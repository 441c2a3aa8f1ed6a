"""PowerPoint: each slide's title and shapes in reading order, then its notes and comments.

This walks the XML, since python-pptx passes over SmartArt, comments and shapes that hold an equation.
"""

from collections.abc import Iterator
from itertools import groupby
from xml.etree.ElementTree import Element

from bot.documents.content import ONLY_PICTURES, Extract
from bot.documents.marks import AS_ABOVE, Mark, across, linked, marked, table_row, written
from bot.documents.notices import numbered
from bot.documents.office.equations import equation
from bot.documents.office.numerals import numeral
from bot.documents.office.package import Package, is_true
from bot.documents.office.reading_order import Placed, in_reading_order
from bot.documents.symbols import in_font
from bot.ports.failures import NoText

_TITLES = ("title", "ctrTitle")
_NUMERALS = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
}
_ARROWS = {(False, False): "—", (False, True): "→", (True, False): "←", (True, True): "↔"}


def read_slides(package: Package, extract: Extract) -> None:
    parts = package.parts(package.main)
    entries = package.load(package.main).findall("sldIdLst/sldId")
    templates: dict[str, Element] = {}
    illustrated, has_text = [], False
    for number, entry in enumerate(entries, 1):
        slide = _Slide(package, parts[entry.attrib["r:id"]], templates)
        if lines := slide.lines():
            heading = f"[Slide {number} of {len(entries)}{', hidden' if slide.is_hidden else ''}]"
            extract.add(written("\n".join([heading, *lines])), f"slide {number}")
        has_text = has_text or len(lines) > slide.left_out
        if slide.left_out:
            illustrated.append(number)
        if extract.cut:
            break
    if illustrated:
        if not has_text:
            raise NoText(ONLY_PICTURES)
        extract.notices.append(
            f"Pictures or other objects on {numbered('slide', illustrated)} were not read."
        )


class _Slide:
    def __init__(self, package: Package, part: str, loaded: dict[str, Element]) -> None:
        self._package, self._part = package, part
        self._root = package.load(part)
        self._parts, self._addresses = package.parts(part), package.addresses(part)
        layouts = package.related(part, "slideLayout")
        masters = [master for layout in layouts for master in package.related(layout, "slideMaster")]
        loaded |= {name: package.load(name) for name in [*layouts, *masters] if name not in loaded}
        self._layout = [shape for name in layouts for shape in loaded[name].iter("sp")]
        self._master = [shape for name in masters for shape in loaded[name].iter("sp")]
        self.is_hidden = not is_true(self._root.get("show", "1"))
        self.left_out = 0

    def lines(self) -> list[str]:
        lines = [line for tree in self._root.iterfind("cSld/spTree") for line in self._group(tree)]
        lines += self._connections()
        for part in self._package.related(self._part, "notesSlide"):
            shapes = (shape for shape in self._package.load(part).iter("sp") if _role(shape) in ("body", ""))
            addresses = self._package.addresses(part)
            if notes := "\n".join(filter(None, (_paragraphs(shape, addresses) for shape in shapes))):
                lines.append(f"[Speaker notes: {notes}]")
        for part in self._package.related(self._part, "comments"):
            for comment in self._package.load(part).iter("cm"):
                # Replies are stored before the comment that they answer.
                bodies = [*comment.iterfind("txBody"), *comment.iterfind("replyLst//txBody")]
                texts = [comment.findtext("text"), *(_paragraphs(body, {}) for body in bodies)]
                lines += (f"[Comment: {text}]" for text in texts if text)
        return lines

    def _group(self, group: Element) -> list[str]:
        titles: list[str] = []
        placed = []
        for shape in _shapes(group):
            lines = list(filter(None, self._shape(shape)))
            if any(is_true(entry.get("hidden")) for entry in shape.iterfind("*/cNvPr")):
                lines = [marked(line, Mark.HIDDEN) for line in lines]
            if _role(shape) in _TITLES:
                titles += (f"# {' '.join(line.split())}" for line in lines)
            elif lines:
                placed.append(Placed(lines, *self._frame(shape)))
        return [*titles, *(line for item in in_reading_order(placed) for line in item.lines)]

    def _shape(self, shape: Element) -> list[str]:
        if shape.tag == "grpSp":
            return self._group(shape)
        if shape.tag == "sp" and shape.find("spPr/blipFill") is None:
            return [] if _role(shape) == "sldNum" else [self._text(shape)]
        if (table := shape.find(".//tbl")) is not None:
            return [table_row([self._cell(cell) for cell in row.iterfind("tc")]) for row in table.iter("tr")]
        if (diagram := shape.find(".//relIds")) is not None:
            return list(_outline(self._package.load(self._parts[diagram.attrib["r:dm"]])))
        if (chart := shape.find(".//chart")) is not None:
            from bot.documents.office.charts import chart_text  # which loads openpyxl

            if text := chart_text(self._package.load(self._parts[chart.attrib["r:id"]])):
                return [text]
        self.left_out += 1
        about = next(shape.iter("cNvPr"), shape)
        name = " ".join((about.get("descr") or about.get("name", "")).split())
        kind = "Picture" if shape.tag in ("pic", "sp") else "Object"
        return [f"[{kind} left out{name and ': '}{name}]", self._text(shape)]

    def _text(self, shape: Element) -> str:
        text = _paragraphs(shape, self._addresses, has_bullets=_role(shape) == "obj")
        link = shape.find("*/cNvPr/hlinkClick")
        return text if link is None else linked(text, self._addresses.get(link.get("r:id", ""), ""))

    def _cell(self, cell: Element) -> str:
        if is_true(cell.get("hMerge")):
            return ""
        if is_true(cell.get("vMerge")):
            return AS_ABOVE
        return across(_paragraphs(cell, self._addresses), int(cell.get("gridSpan", 1)))

    def _frame(self, shape: Element) -> tuple[int, int, int, int]:
        """A placeholder that nobody has moved lies where the layout, or else the master, has it."""
        sources = [shape]
        if role := _role(shape):
            sources += (other for other in self._layout if _role(other) and _index(other) == _index(shape))
            sources += (other for other in self._master if _role(other) == role.replace("obj", "body"))
        for source in sources:
            for frame in [*source.iterfind("xfrm[off][ext]"), *source.iterfind("*/xfrm[off][ext]")]:
                given = {**frame.findall("off")[0].attrib, **frame.findall("ext")[0].attrib}
                x, y, width, height = (round(float(given[key])) for key in ("x", "y", "cx", "cy"))
                return x, y, width, height
        return 0, 0, 0, 0

    def _connections(self) -> Iterator[str]:
        """The lines of a flow chart or an organization chart."""
        labels = {
            about.get("id"): " ".join(_paragraphs(shape, {}).split())
            for shape in self._root.iter("sp")
            for about in shape.iterfind("*/cNvPr")
        }
        for line in self._root.iter("cxnSp"):
            ends = [labels.get(end.get("id")) for tag in ("stCxn", "endCxn") for end in line.iter(tag)]
            if len(ends) == 2 and all(ends):
                head, tail = (
                    any(tip.get("type", "none") != "none" for tip in line.iter(tag))
                    for tag in ("headEnd", "tailEnd")
                )
                yield f"[Line: {ends[0]} {_ARROWS[head, tail]} {ends[1]}]"


def _shapes(group: Element) -> Iterator[Element]:
    for child in group:
        if child.tag == "AlternateContent" and len(child):  # holds a copy for each version of PowerPoint
            yield from _shapes(child[0])
        elif child.tag in ("sp", "grpSp", "graphicFrame", "pic", "contentPart"):
            yield child


def _role(shape: Element) -> str:
    """Empty unless it is a placeholder."""
    return next((holder.get("type", "obj") for holder in shape.iterfind("*/nvPr/ph")), "")


def _index(shape: Element) -> str:
    return next(holder.get("idx", "0") for holder in shape.iterfind("*/nvPr/ph"))


def _paragraphs(holder: Element, addresses: dict[str, str], *, has_bullets: bool = False) -> str:
    def address(run: Element) -> str:
        return next((addresses.get(link.get("r:id", ""), "") for link in run.iterfind("rPr/hlinkClick")), "")

    lines = []
    counts: dict[int, int] = {}
    for paragraph in holder.iter("p"):
        runs = (linked(written("".join(map(_run, same))), to) for to, same in groupby(paragraph, address))
        if not (text := "".join(runs).strip()):
            continue
        settings = next(paragraph.iterfind("pPr"), Element("pPr"))
        level, label = int(settings.get("lvl", 0)), ""
        count = counts.get(level)
        counts = {above: each for above, each in counts.items() if above < level}
        if (numbering := settings.find("buAutoNum")) is not None:
            counts[level] = int(numbering.get("startAt", 1)) if count is None else count + 1
            label = f"{numeral(counts[level], _NUMERALS.get(numbering.get('type', '')[:7], ''))}. "
        elif settings.find("buNone") is None and (
            has_bullets or level or settings.find("buChar") is not None
        ):
            label = "- "
        lines.append("  " * level + label + text)
    return "\n".join(lines)


def _run(run: Element) -> str:
    if run.tag == "br":
        return "\n"
    if run.tag == "m":
        return "".join(map(equation, run))
    style = next(run.iterfind("rPr"), Element("rPr"))
    rise = float(style.get("baseline", "0").rstrip("%"))
    text = run.findtext("t", "")
    # The symbol font applies only to private-use codes.
    fonts = [
        *(style.iterfind("sym") if "\uf000" <= text.strip()[:1] <= "\uf0ff" else ()),
        *style.iterfind("latin"),
    ]
    return marked(
        in_font(text, fonts[0].get("typeface", "") if fonts else ""),
        Mark.RAISED if rise > 0 else Mark.LOWERED if rise else None,
        Mark.STRUCK if style.get("strike", "noStrike") != "noStrike" else None,
    )


def _outline(diagram: Element) -> Iterator[str]:
    """SmartArt as the nested list that it was typed as."""
    points = {point.get("modelId"): point for point in diagram.iter("pt")}
    links = [link for link in diagram.iter("cxn") if link.get("type", "parOf") == "parOf"]
    links.sort(key=lambda link: int(link.get("srcOrd", 0)))

    def below(parent: str | None, depth: int) -> Iterator[str]:
        for child in (link.get("destId") for link in links if link.get("srcId") == parent):
            if text := _paragraphs(points[child], {}):
                yield f"{'  ' * depth}- {text}"
            yield from below(child, depth + 1)

    for name, point in points.items():
        if point.get("type") == "doc":
            yield from below(name, 0)
