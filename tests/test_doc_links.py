"""Links among the docs lead somewhere, and so do the pages that code and messages name."""

import re
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = sorted((ROOT / "docs").glob("*.md"))


@cache
def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors_of(page):
    """As GitHub makes them from the headings."""
    tokens = tokens_of(page)
    headings = [tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def relative_links_of(page):
    parts = [part for token in tokens_of(page) for part in token.children or ()]
    links = [part.attrs.get("href") or part.attrs.get("src") for part in parts]
    return [link for link in links if link and not re.match(r"\w+:", link)]


def resolves(link, source):
    path, _, anchor = link.partition("#")
    target = source.parent / path if path else source
    return target.exists() and (not anchor or anchor in anchors_of(target))


def test_every_relative_link_and_anchor_resolves():
    links = [(link, page) for page in (README, *PAGES) for link in relative_links_of(page)]
    assert links
    assert [f"{page.name}: {link}" for link, page in links if not resolves(link, page)] == []


def test_the_readme_leads_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in relative_links_of(README)}
    assert [page.name for page in PAGES if page not in linked] == []


def test_every_page_that_code_or_a_message_names_exists():
    packages = ("benchmarks", "bot", "handlers", "playground", "storage")
    files = [file for package in packages for file in (ROOT / package).rglob("*.py")]
    files += [ROOT / ".env.example", *(ROOT / "deploy").iterdir()]
    named = re.compile(r"\bdocs/[\w-]+\.md(?:#[\w-]+)?")
    links = [(link, file) for file in files for link in named.findall(file.read_text(encoding="utf-8"))]
    assert links
    assert [f"{file.name}: {link}" for link, file in links if not resolves(link, README)] == []
