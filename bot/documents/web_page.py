"""A saved web page, such as a wiki's export, as Markdown. Its canonical link becomes the `url:`."""

import re
from typing import Any

from lxml import etree, html

from bot.documents.content import Extract
from bot.documents.front_matter import with_url
from bot.documents.html import markdown_of
from bot.documents.marks import AS_ABOVE, across

_AROUND_THE_TEXT = (
    "//nav | //*[@role='navigation' or @role='search']"
    " | //template | //noscript | //svg | //option[not(@selected)]"
)
_HEADINGS = " | ".join(f".//h{level}" for level in range(1, 7))
_MAX_SPAN = 100


def read_web_page(text: str, extract: Extract) -> None:
    # lxml closes the tags that HTML lets a page leave open.
    parser = html.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True)
    page = html.document_fromstring(f"{text}<p>".encode(), parser)  # it refuses a page with no element
    canonical = (link for link in page.iter("link") if "canonical" in link.get("rel", "").lower().split())
    url = next((link.get("href", "") for link in canonical), "")
    title = " ".join(page.findtext("head/title", "").split())
    for element in page.xpath(_AROUND_THE_TEXT):
        element.drop_tree()
    for link in page.iter("a"):
        if not re.match(r"\s*(https?|mailto):", link.get("href", ""), re.I):  # it leads nowhere from Slack
            link.set("href", "")
            if (link.text or "").strip() in ("¶", "#", "§"):  # the link that a heading has to itself
                link.text = ""
    for table in page.findall(".//table"):
        _simplify(table)
    for element in page.xpath("//*[contains(@style, 'line-through')]"):  # how wikis export struck text
        struck = element.makeelement("s")
        struck.text, element.text = element.text, None
        struck.extend(list(element))
        element.append(struck)
    content = page.xpath("//main | //*[@role='main'][not(ancestor::main)]") or [page]
    source = "".join(html.tostring(part, encoding="unicode", with_tail=False) for part in content)
    if body := markdown_of(source, extract):
        heading = f"# {title}\n" if title and not re.search("(?m)^# ", body) else ""
        extract.add(with_url(" ".join(url.split()), heading + body))


def _simplify(table: Any) -> None:
    """Unwraps a table that only lays out the page. In any other, fills the places that merged cells cover."""
    rows = table.xpath("tr | */tr")
    if table.xpath(".//table") or (table.xpath(_HEADINGS) and not table.xpath(".//th")):
        for element in [table, *rows, *(cell for row in rows for cell in row)]:
            element.tag = "div"
        return
    covered: dict[tuple[int, int], str] = {}  # by row and column
    for number, row in enumerate(rows):
        cells, column = row.xpath("td | th"), 0
        while cells or any(at == number and later >= column for at, later in covered):
            if (number, column) in covered or not cells:
                cell = row.makeelement("td")
                cell.text = covered.pop((number, column), "")
            else:
                cell = cells.pop(0)
                width, height = _span(cell, "colspan"), _span(cell, "rowspan")
                covered |= {
                    (number + y, column + x): "" for y in range(height) for x in range(width) if x or y
                }
                covered |= {(number + y, column): AS_ABOVE for y in range(1, height)}
                if words := cell.text_content().strip():
                    etree.SubElement(cell, "span").text = across(words, width).removeprefix(words)
            row.append(cell)
            column += 1


def _span(cell: Any, name: str) -> int:
    given = cell.get(name, "").strip()
    return min(max(int(given), 1), _MAX_SPAN) if given.isdecimal() else 1
