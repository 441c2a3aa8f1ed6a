"""Works out each Word paragraph's heading level and list number, which the file does not store as text."""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element

from bot.documents.package import value

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10}
_ROMAN |= {"ix": 9, "v": 5, "iv": 4, "i": 1}


class Styles:
    def __init__(self, styles: Element, numbering: Element) -> None:
        self._styles = {style.get("styleId"): style for style in styles.iter("style")}
        self._lists = {entry.get("numId"): entry for entry in numbering.iter("num")}
        self._templates = {entry.get("abstractNumId"): entry for entry in numbering.iter("abstractNum")}
        self._counts: defaultdict[str | None, dict[int, int]] = defaultdict(dict)
        self._begun: set[tuple[str | None, int]] = set()

    def prefix(self, paragraph: Element) -> str:
        """Call once for each paragraph, in order, because each call advances the list's numbering."""
        level = int(self._setting(paragraph, "pPr/outlineLvl") or 9)
        heading = "#" * min(level + 1, 6) + " " if level < 9 else ""
        return heading + self._label(paragraph)

    def _setting(self, paragraph: Element, path: str) -> str | None:
        found, name = value(paragraph, path), value(paragraph, "pPr/pStyle")
        for _ in range(10):  # bounded, because styles can be based on each other in a cycle
            if found is not None or name is None:
                break
            style = self._styles.get(name)
            found, name = value(style, path), value(style, "basedOn")
        return found

    def _label(self, paragraph: Element) -> str:
        list_id = self._setting(paragraph, "pPr/numPr/numId")
        if (entry := self._lists.get(list_id)) is None:
            return ""
        depth = int(self._setting(paragraph, "pPr/numPr/ilvl") or 0)
        template = value(entry, "abstractNumId")
        own = [*self._templates.get(template, entry).iter("lvl"), *entry.iter("lvl")]
        levels = {int(level.get("ilvl", 0)): level for level in own}
        if value(levels.get(depth), "numFmt") == "bullet" or depth not in levels:
            return "  " * depth + "- "

        def start(at: int) -> int:
            return int(value(levels.get(at), "start") or 1)

        counts = {at: count for at, count in self._counts[template].items() if at <= depth}
        counts[depth] = counts.get(depth, start(depth) - 1) + 1
        restart = value(entry, f"lvlOverride[@ilvl='{depth}']/startOverride")
        if restart and (list_id, depth) not in self._begun:
            counts[depth] = int(restart)
        self._begun.add((list_id, depth))
        self._counts[template] = counts

        def numeral(placeholder: re.Match[str]) -> str:
            at = int(placeholder[1]) - 1
            return _numeral(counts.get(at, start(at)), value(levels.get(at), "numFmt") or "")

        label = re.sub(r"%(\d)", numeral, value(levels[depth], "lvlText") or "")
        return f"{label} " if label else ""


def _numeral(number: int, style: str) -> str:
    text = str(number)
    if style.endswith("Letter"):
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif style.endswith("Roman"):
        text = ""
        for letters, worth in _ROMAN.items():
            times, number = divmod(number, worth)
            text += letters * times
    return text.upper() if style.startswith("upper") else text
