"""HTML, such as a canvas's, as text, with its headings, lists, checkboxes, tables and links."""

import re
from dataclasses import dataclass
from html.parser import HTMLParser

from bot.documents.content import Extract
from bot.documents.marks import Mark, marked, written

_BLOCKS = {
    "p",
    "div",
    "blockquote",
    "hr",
    "table",
    "ul",
    "ol",
    "li",
    *("section", "article", "aside", "main", "header", "footer", "address", "details", "summary"),
    *("dl", "dt", "dd", "figure", "figcaption", "caption", "center", "fieldset", "legend", "button"),
    *(f"h{n}" for n in range(1, 7)),
}
_UNSEEN = {"script", "style", "title"}
_MARKS = {"sup": Mark.RAISED, "sub": Mark.LOWERED} | dict.fromkeys(("del", "s", "strike"), Mark.STRUCK)
_LINKS = {"a", "lnk"}
# A canvas writes every list as <ul>, and says on the <div> around it what kind it is.
_NUMBERED, _CHECKLIST = "6", "7"
_MEMBER = re.compile(r"@([UW][A-Z0-9]{2,})")


@dataclass
class _List:
    style: str
    items: int = 0


def read_html(data: bytes, extract: Extract) -> None:
    extract.add(markdown_of(data.decode("utf-8-sig", "replace"), extract))


def markdown_of(html: str, extract: Extract) -> str:
    """The notices go to `extract`."""
    page = _Page()
    page.feed(html)
    page.close()
    page.end_line()
    if page.has_pictures:
        extract.notices.append("Its pictures were left out.")
    return written("\n".join(page.lines))


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []
        self.has_pictures = False
        self._line = self._lead = self._section_style = ""
        self._lists: list[_List] = []
        self._links: list[tuple[str, int]] = []  # each address, and where in the line its label begins
        self._cells: list[int] = []  # for each open row, how many it has
        self._marks: list[Mark] = []
        self._is_unseen = self._is_code = False

    def end_line(self) -> None:
        if line := self._line.strip():
            self.lines.append(self._lead + line)
            self._lead = ""
        self._line = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if tag in _BLOCKS or tag == "br":
            self._break()
        if tag in _UNSEEN:
            self._is_unseen = True
        elif tag == "div":
            self._section_style = given.get("data-section-style", "")
        elif tag in ("ul", "ol"):
            start = int(given["start"]) if given.get("start", "").isdecimal() else 1
            self._lists.append(_List(_NUMBERED if tag == "ol" else self._section_style, start - 1))
        elif tag == "li":
            if self._lists and given.get("value", "").isdecimal() and self._lists[-1].style == _NUMBERED:
                self._lists[-1].items = int(given["value"]) - 1
            self._lead_with(self._bullet(is_checked="checked" in given.get("class", "").split()))
        elif tag == "blockquote":
            self._lead_with("> ")
        elif re.fullmatch("h[1-6]", tag):
            self._lead_with("#" * int(tag[1]) + " ")
        elif tag == "pre" and not self._cells:
            self.end_line()
            self.lines.append("```")
            self._is_code = True
        elif tag == "tr":
            self.end_line()
            self._cells.append(0)
        elif tag in ("td", "th") and self._cells:
            self._line = self._line.rstrip() + (" | " if self._cells[-1] else "| ")
            self._cells[-1] += 1
        elif tag in _LINKS:
            self._links.append((given.get("href", ""), len(self._line)))
        elif tag in _MARKS:
            self._marks.append(_MARKS[tag])
        elif tag == "input" and given.get("type") in ("checkbox", "radio"):
            self._line += "[x] " if "checked" in given else "[ ] "
        elif tag == "img" and "data-is-slack" not in given:  # with it, an emoji, whose name follows
            self.has_pictures = True

    def handle_endtag(self, tag: str) -> None:
        if tag in _UNSEEN:
            self._is_unseen = False
        elif _MARKS.get(tag) in self._marks:
            self._marks.remove(_MARKS[tag])
        elif tag in _LINKS and self._links:
            url, start = self._links.pop()
            label = self._line[start:].strip()
            if member := _MEMBER.fullmatch(label):
                self._line = f"{self._line[:start]}<@{member[1]}>"
            elif url and url.removeprefix("mailto:") != label:
                self._line += f" ({url})"
        elif tag == "pre" and self._is_code:
            self.lines += [self._line.strip("\n"), "```"]
            self._line, self._is_code = "", False
        elif tag == "tr" and self._cells:
            self._cells.pop()
            self._line = self._line.rstrip() + " |"
            self.end_line()
        elif tag in _BLOCKS:
            if tag == "table":
                self._cells.clear()
            self._break()
            self._lead = ""
            if tag in ("ul", "ol") and self._lists:
                self._lists.pop()

    def handle_data(self, data: str) -> None:
        if self._is_code:
            self._line += data
        elif not self._is_unseen:
            text = re.sub(r"\s+", " ", data.replace("\u200b", ""))
            text = text.lstrip() if self._line.endswith(" ") else text
            self._line += marked(text, *self._marks) if text.strip() else text

    def _break(self) -> None:
        """A table's row stays on one line."""
        if self._is_code:
            self._line += "\n"
        elif self._cells:
            self.handle_data(" ")
        else:
            self.end_line()

    def _lead_with(self, mark: str) -> None:
        if self._cells:
            self._line += mark
        else:
            self._lead = mark

    def _bullet(self, *, is_checked: bool) -> str:
        this = self._lists[-1] if self._lists else _List("")
        this.items += 1
        marks = {_NUMBERED: f"{this.items}. ", _CHECKLIST: "- [x] " if is_checked else "- [ ] "}
        return "  " * max(len(self._lists) - 1, 0) + marks.get(this.style, "- ")
