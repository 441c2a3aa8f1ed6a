"""What Word's styles add to a text: a paragraph's heading level and list number, and a run's formatting."""

import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from bot.documents.office.numerals import numeral
from bot.documents.office.package import is_on, value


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

    def formatting(self, run: Element, paragraph: Element | None) -> Element:
        """The run's settings, followed by those that it inherits, so that the first of a name counts."""
        styles = [*self._lineage(value(run, "rPr/rStyle")), *self._lineage(value(paragraph, "pPr/pStyle"))]
        merged = Element("rPr")
        merged.extend([setting for holder in [run, *styles] for setting in holder.findall("rPr/*")])
        return merged

    def _setting(self, paragraph: Element, path: str) -> str | None:
        holders = [paragraph, *self._lineage(value(paragraph, "pPr/pStyle"))]
        return next((found for holder in holders if (found := value(holder, path)) is not None), None)

    def _lineage(self, name: str | None) -> Iterator[Element]:
        for _ in range(10):  # bounded, because styles can be based on each other in a cycle
            if name is None or (style := self._styles.get(name)) is None:
                return
            yield style
            name = value(style, "basedOn")

    def _label(self, paragraph: Element) -> str:
        list_id = self._setting(paragraph, "pPr/numPr/numId")
        if (entry := self._lists.get(list_id)) is None:
            return ""
        depth = int(self._setting(paragraph, "pPr/numPr/ilvl") or 0)
        template = value(entry, "abstractNumId")
        if style := value(self._templates.get(template), "numStyleLink"):  # its levels are in a list style
            template = next(
                (k for k, t in self._templates.items() if value(t, "styleLink") == style), template
            )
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

        def number(placeholder: re.Match[str]) -> str:
            at = int(placeholder[1]) - 1
            is_plain = at < depth and is_on(levels[depth], "isLgl")  # Article II has the clause 2.1
            return numeral(
                counts.get(at, start(at)), "" if is_plain else value(levels.get(at), "numFmt") or ""
            )

        label = re.sub(r"%(\d)", number, value(levels[depth], "lvlText") or "")
        return f"{label} " if label else ""
