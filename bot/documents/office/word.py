"""Word: the document as Markdown, as it reads with all tracked changes accepted.

This walks the XML, since mammoth and python-docx both pass over equations and the numbers of clauses.
"""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from bot.documents.content import Extract
from bot.documents.marks import AS_ABOVE, SHIFTS, Mark, across, linked, marked, table_row, written
from bot.documents.office.equations import equation
from bot.documents.office.package import Package, is_on, value
from bot.documents.office.word_styles import Styles
from bot.documents.symbols import in_font

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_DELETED = "Text marked as deleted in tracked changes was left out."
_REMOVED = {"del", "moveFrom"}
_NOT_TEXT = {"pPr", "rPr", "sdtPr", "rt"}  # settings, and the reading aids above Japanese words
_OBJECTS = {"blip", "imagedata", "chart", "relIds", "OLEObject", "altChunk"}
_NOTES = {"footnote": "", "endnote": "end", "comment": "comment"}
_LINK_FIELD = re.compile(r'\s*HYPERLINK\s+"?([^\s"\\][^"]*?)(?:"|\s|$)(?:.*\\l\s+"([^"]*)")?', re.I)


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
        self._paragraphs: list[Element] = []  # those being read; a text box has its own inside another
        self.links: dict[str, str] = {}
        self.notices: dict[str, None] = {}  # an ordered set

    def inside(self, element: Element) -> str:
        texts: list[str] = []
        fields: list[tuple[int, list[str]]] = []  # for each open one, where its text begins, and its code
        for child in element:
            texts.append(self._text(child))
            sign = next((sign.get("fldCharType") for sign in child.iterfind("fldChar")), None)
            if sign == "begin":
                fields.append((len(texts), []))
            if fields:
                fields[-1][1].extend(code.text or "" for code in child.iterfind("instrText"))
            if sign == "end" and fields:
                start, code = fields.pop()
                if address := _address("".join(code)):
                    texts[start:] = [linked(written("".join(texts[start:])), address)]
        return "".join(texts)

    def _text(self, element: Element) -> str:
        tag = element.tag
        if tag in _REMOVED or (tag == "tr" and element.find("trPr/del") is not None):
            self.notices[_DELETED] = None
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
        match tag:
            case "r":
                return self._run(element)
            case "oMath" | "oMathPara":
                if element.find(".//del") is not None:
                    self.notices[_DELETED] = None
                return equation(element)
            case "ddList":
                choices = [choice.get("val", "") for choice in element.iter("listEntry")]
                return "".join(choices[int(value(element, "result") or value(element, "default") or 0) :][:1])
            case "checkBox":
                state = next((box for name in ("checked", "default") for box in element.iter(name)), None)
                return "☐" if state is None or state.get("val") in ("0", "false") else "☒"
            case "p":
                return self._paragraph(element)
            case "tr":
                return table_row(list(self._cells(element))) + "\n"
            case "txbxContent":
                return f" [Text box: {self.inside(element).strip()}] "
            case "AlternateContent":  # holds a copy for each version of Word, so read only one
                return self.inside(element[0]) if len(element) else ""
            case "hyperlink" if address := self.links.get(element.get("r:id", "")):
                place = element.get("anchor")
                return linked(written(self.inside(element)), f"{address}#{place}" if place else address)
            case "fldSimple":
                return linked(written(self.inside(element)), _address(element.get("instr", "")))
        return self.inside(element)

    def _run(self, run: Element) -> str:
        style = self._styles.formatting(run, self._paragraphs[-1] if self._paragraphs else None)
        font = next((fonts.attrib["ascii"] for fonts in style.iterfind("rFonts[@ascii]")), "")
        marks = (
            SHIFTS.get(value(style, "vertAlign") or ""),
            Mark.STRUCK if is_on(style, "strike") or is_on(style, "dstrike") else None,
            Mark.HIDDEN if is_on(style, "vanish") else None,
        )
        texts = []
        for child in run:
            if child.tag == "t":
                texts.append(marked(in_font(child.text or "", font), *marks))
            elif child.tag == "sym":
                sign = in_font(chr(int(child.get("char", "FFFD"), 16)), child.get("font", ""))
                texts.append(marked(sign, *marks))
            else:
                texts.append(self._text(child))
        return "".join(texts)

    def _paragraph(self, paragraph: Element) -> str:
        gone = any(paragraph.find(f"pPr/rPr/{tag}") is not None for tag in _REMOVED)
        prefix = "" if gone else self._styles.prefix(paragraph)
        self._paragraphs.append(paragraph)
        text = written(self.inside(paragraph)).strip()
        self._paragraphs.pop()
        return f"{prefix}{text}\n" if text else ""

    def _cells(self, row: Element) -> Iterator[str]:
        yield from [""] * int(value(row, "trPr/gridBefore") or 0)
        for child in row:
            if child.tag == "tc":
                width = int(value(child, "tcPr/gridSpan") or 1)
                is_merged = child.find("tcPr/vMerge") is not None and value(child, "tcPr/vMerge") != "restart"
                yield across(self.inside(child), width) or (AS_ABOVE if is_merged else "")
                yield from [""] * (width - 1)
            else:  # content controls wrap cells
                yield from self._cells(child)


def _address(field: str) -> str:
    link = _LINK_FIELD.match(field)
    return "#".join(filter(None, link.groups())) if link else ""
