import logging
import re

import pytest
from pptx import Presentation
from pydantic import ValidationError

from bot.settings import Settings
from bot.tools.knowledge import KnowledgeBase
from bot.tools.knowledge_links import link_under
from playground.model.responses import Call

BASE = "https://example.com/handbook"
OWN = "https://wiki.example.com/leave"
# Each file's start, and its link with and without a base address.
FILES = {
    "plain.md": (f"---\nurl: {OWN}\n---\n", OWN, OWN),
    "quoted.md": (
        f'\ufeff---\r\ntitle: a: b\r\nURL: "{OWN}#days"  # moved\r\n---\r\n',
        f"{OWN}#days",
        f"{OWN}#days",
    ),
    "toml.md": (f"+++\nurl = '{OWN} policy'\n+++\n", f"{OWN}%20policy", f"{OWN}%20policy"),
    "relative.md": ("---\nurl: /hr/leave/\n---\n", "https://example.com/hr/leave/", None),
    "nested.md": (f"---\nauthor:\n  url: {OWN}\n---\nurl: {OWN}\n", f"{BASE}/nested.md", None),
    "script.md": ("---\nurl: javascript:alert(1)\n---\n", f"{BASE}/script.md", None),
    "password.md": ("---\nurl: https://ada:hunter2@example.com/\n---\n", f"{BASE}/password.md", None),
    "page.HTML": (f'<link rel="Canonical" href="{OWN}?a=1&amp;b=2"><p>', f"{OWN}?a=1&b=2", f"{OWN}?a=1&b=2"),
    "hr/Büro #1 (50%).txt": ("", f"{BASE}/hr/B%C3%BCro%20%231%20%2850%25%29.txt", None),
}


@pytest.mark.parametrize("base", [BASE, None])
async def test_a_passage_links_to_its_own_address_or_else_under_the_base(tmp_path, base):
    (tmp_path / "hr").mkdir()
    for number, (path, (start, *_)) in enumerate(FILES.items()):
        (tmp_path / path).write_bytes(f"{start}word{number}".encode())
    async with KnowledgeBase(tmp_path, base) as knowledge:
        await knowledge.ready.wait()
        for number, (path, (_, with_base, without)) in enumerate(FILES.items()):
            result = await knowledge.search(f"word{number}")
            assert f"Source: {path}\n" in result
            link = re.search(r"(?m)^Link: (.*)", result)
            assert (link and link[1]) == (with_base if base else without)
            assert "hunter2" not in result


async def test_pages_and_slides_are_found_and_linked_on_the_card(world, tmp_path, caplog):
    caplog.set_level(logging.INFO, "bot.tools.knowledge")
    (folder := tmp_path / "kb").mkdir()
    (folder / "leave.html").write_text(
        f"<link rel=canonical href={OWN}><h1>Leave</h1><p>30 days of <b>holiday</b>"
    )
    deck = Presentation()
    deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = "Holiday plan"
    deck.save(folder / "all hands.pptx")
    await world.restart(knowledge_dir=folder, knowledge_url=f"{BASE}/")
    await world.slack.until(lambda: "Knowledge base: ready" in caplog.text, timeout=60)
    world.model.queue(Call("search_knowledge_base", {"query": "holiday"}))
    question = await world.ask("how much leave?")
    result = world.model.requests[-1].tool_results[-1]
    assert f"Source: leave.html, Leave\nLink: {OWN}\n# Leave\n30 days of holiday" in result
    assert f"Source: all hands.pptx, slide 1\nLink: {BASE}/all%20hands.pptx\n" in result
    [reply] = world.slack.replies(question)
    links = {link["text"]: link["url"] for card in reply.tasks.values() for link in card.get("sources", ())}
    assert links == {"leave.html": OWN, "all hands.pptx": f"{BASE}/all%20hands.pptx"}


def test_a_base_address_ends_where_the_path_goes():
    for base in ("https://example.com/view?file=", "https://example.com/#/"):
        assert link_under(Settings(knowledge_url=base).knowledge_url, "a&b.md") == f"{base}a%26b.md"
    for base, cause in [
        ("file:///srv/handbook", "http:// or https://"),
        ("https://ada:pw@example.com", "password"),
        ("https://example.com/tree?ref=main", "remove the part"),
    ]:
        with pytest.raises(ValidationError, match=cause):
            Settings(knowledge_url=base)
