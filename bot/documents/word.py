"""Word: the document as Markdown, as it reads with all tracked changes accepted.

This walks the XML, since python-docx passes over text boxes, footnotes, content controls and insertions.
"""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from bot.documents.content import Extract
from bot.documents.package import Package, value
from bot.documents.word_styles import Styles

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_REMOVED = {"del", "moveFrom"}
_NOT_TEXT = {"pPr", "rPr", "sdtPr", "rt"}  # settings, and the reading aids above Japanese words
_OBJECTS = {"blip", "imagedata", "chart", "relIds", "OLEObject", "altChunk"}
_NOTES = {"footnote": "", "endnote": "end", "comment": "comment"}
_FORMULAS = {"num": "({})", "den": "/({})", "sup": "^({})", "sub": "_({})", "rad": "√({})", "d": "({})"}
# Symbol-font codes that carry meaning in forms and tables.
_SYMBOLS = {"F0FC": "✓", "F0FB": "✗", "F0FE": "☑", "F0FD": "☒", "F0A8": "☐", "F06F": "☐", "F0E0": "→"}
_SYMBOLS |= {"F0B1": "±", "F0A3": "≤", "F0B3": "≥", "F0B0": "°", "F06D": "µ", "F0B4": "×", "F02D": "-"}


def read_word(package: Package, extract: Extract) -> None:
    main = package.main
    writer = _Writer(Styles(package.optional(main, "styles"), package.optional(main, "numbering")))

    def text(part: str) -> str:
        writer.links = package.addresses(part)
        return writer.inside(package.load(part)).strip()

    def margins(kind: str) -> list[str]:
        texts = dict.fromkeys(map(text, package.related(main, kind)))
        return [f"[{kind.title()}: {margin}]" for margin in texts if margin]

    parts = [*margins("header"), text(main)]
    parts += [text(part) for kind in _NOTES for part in package.related(main, f"{kind}s")]
    extract.add("\n".join(filter(None, [*parts, *margins("footer")])))
    extract.notices.extend(writer.notices)


class _Writer:
    def __init__(self, styles: Styles) -> None:
        self._styles = styles
        self.links: dict[str, str] = {}
        self.notices: dict[str, None] = {}  # an ordered set

    def inside(self, element: Element) -> str:
        return "".join(map(self._text, element))

    def _text(self, element: Element) -> str:
        tag = element.tag
        if tag in _REMOVED or (tag == "tr" and element.find("trPr/del") is not None):
            self.notices["Text marked as deleted in tracked changes was left out."] = None
            return ""
        if tag in _OBJECTS:
            self.notices["Its pictures, charts and embedded objects were not read."] = None
            return ""
        if tag in _NOT_TEXT:
            return ""
        if tag in _CHARACTERS:
            return _CHARACTERS[tag]
        if tag in _NOTES:
            note = self.inside(element).strip()
            return f"[^{_NOTES[tag]}{element.get('id')}]: {note}\n" if note else ""
        if (kind := tag.removesuffix("Reference")) in _NOTES:
            return f"[^{_NOTES[kind]}{element.get('id')}]"
        if tag in _FORMULAS:
            return _FORMULAS[tag].format(inner) if (inner := self.inside(element)) else ""
        match tag:
            case "t":
                return element.text or ""
            case "r" if (
                value(element, "rPr/vertAlign") == "superscript" and element.findtext("t", "").isdigit()
            ):
                return f"^{self.inside(element)}"  # without the ^, 10⁶ would read as 106
            case "sym":
                return _SYMBOLS.get(element.get("char", "").upper(), "[symbol]")
            case "checkBox":
                state = next((box for name in ("checked", "default") for box in element.iter(name)), None)
                return "☐" if state is None or state.get("val") in ("0", "false") else "☒"
            case "p":
                return self._paragraph(element)
            case "tr":
                return f"| {' | '.join(self._cells(element))} |\n"
            case "txbxContent":
                return f" [Text box: {self.inside(element).strip()}] "
            case "AlternateContent":  # holds a copy for each version of Word, so read only one
                return self.inside(element[0]) if len(element) else ""
            case "hyperlink" if (label := self.inside(element)) and element.get("r:id") in self.links:
                return f"[{label}]({self.links[element.attrib['r:id']]})"
        return self.inside(element)

    def _paragraph(self, paragraph: Element) -> str:
        gone = any(paragraph.find(f"pPr/rPr/{tag}") is not None for tag in _REMOVED)
        prefix = "" if gone else self._styles.prefix(paragraph)
        text = self.inside(paragraph).strip()
        return f"{prefix}{text}\n" if text else ""

    def _cells(self, row: Element) -> Iterator[str]:
        yield from [""] * int(value(row, "trPr/gridBefore") or 0)
        for child in row:
            if child.tag == "tc":
                yield self.inside(child).strip().replace("|", "\\|").replace("\n", "<br>")
                yield from [""] * (int(value(child, "tcPr/gridSpan") or 1) - 1)
            else:  # content controls wrap cells
                yield from self._cells(child)
