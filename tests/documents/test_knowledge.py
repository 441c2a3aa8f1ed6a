import asyncio
import re

import pytest

from bot.documents.content import Extract
from bot.documents.passages import split_passages
from bot.tools.knowledge import KnowledgeBase
from bot.tools.spec import ToolFailure
from storage.errors import SetupError
from storage.knowledge import KnowledgeIndex, Passage
from tests.documents.samples import handbook, pdf

GUIDE = """---
title: IT
---
Network
=======
## VPN
Reset the VPN token in the portal.
```sh
# not a heading
vpnctl restart
```
## Printers
The printer needs no token.
"""
LANGUAGES = {
    "ja": ("経費精算は月末までに提出してください。", ["経費の精算", "ください"]),
    "zh": ("员工每年有十五天带薪年假，需用OA申请。", ["年假有几天？", "薪", "oa"]),
    "ko": ("휴가는 팀장에게 신청합니다.", ["휴가 신청"]),
    "th": ("พนักงานลาพักร้อนได้สิบวัน", ["พักร้อน"]),
    "hi": ("छुट्टी की नीति", ["नीति"]),
    "hi2": ("नेता", ["नेता"]),
    "ar": ("سِيَاسَة الإجازات", ["سياسة"]),
    "ru": ("Отпуск согласует руководитель.", ["ОТПУСК"]),
    "de": ("Das Büro in der Straße", ["buro", "STRASSE", "Bu\u0308ro"]),
    "en": (
        "What's reimbursed: ＶＰＮ and e-mail",
        ["reimbursing", "vpn", '"e-mail', "what’s up?", "NOT (vpn*"],
    ),
}


async def search(knowledge, query):
    return await knowledge.spec().tool.ainvoke({"query": query})


async def sources(knowledge, query):
    return re.findall(r"^Source: (.*)", await search(knowledge, query), re.MULTILINE)


async def until_found(knowledge, query, expected):
    async with asyncio.timeout(60):
        while await sources(knowledge, query) != expected:
            await asyncio.sleep(0.01)


@pytest.fixture
def index():
    index = KnowledgeIndex()
    yield index
    index.close()


def test_any_language_and_any_punctuation(index):
    for path, (text, _) in LANGUAGES.items():
        index.replace(path, [Passage(path, "", text)])
    for path, (_, queries) in LANGUAGES.items():
        for query in queries:
            assert [passage.path for passage in index.search(query, 5)] == [path], query
    for query in ["", '"', "*", "title:^-", "\x00", "\u0301", "\ud800", "NEAR(", "🙂"]:
        assert index.search(query, 5) == []


@pytest.mark.parametrize(
    "start",
    ["--- \ntitle: IT \n--- \n", "---\nlast-updated: 2026\n---\n", '+++\n# draft\ntitle = "IT"\n+++\n'],
)
def test_front_matter_holds_no_headings(start):
    extract = Extract(sections=[("", f"{start}Welcome\n## VPN\nReset it.")])
    assert [place for place, _ in split_passages(extract, markdown=True)] == ["", "VPN"]


def test_common_words_still_count_in_the_ranking(index):
    texts = ["travel policy"] * 4100 + ["lunch menu"] * 5000 + ["laptop stand", "laptop policy"]
    index.replace("a", [Passage("a", "", text) for text in texts])
    assert index.search("laptop policy", 1)[0].text == "laptop policy"
    assert index.search("policy", 1)


async def test_passages_are_ranked_and_cited(tmp_path, monkeypatch):
    (tmp_path / "it").mkdir()
    (tmp_path / "it" / "guide.MD").write_text(GUIDE, encoding="utf-16", newline="\r\n")
    (tmp_path / "terms.pdf").write_bytes(pdf("Cover", "Refunds take ten days"))
    (tmp_path / "handbook.docx").write_bytes(handbook())
    (tmp_path / "long.txt").write_text("Some filler. " * 8000 + "The aardvark is last.")
    started, start = [], asyncio.create_subprocess_exec
    monkeypatch.setattr(
        asyncio, "create_subprocess_exec", lambda *a, **k: started.append(a) or start(*a, **k)
    )
    async with KnowledgeBase(tmp_path) as knowledge:
        assert "still indexing" in await search(knowledge, "vpn")
        await knowledge.ready.wait()
        assert await sources(knowledge, "vpn token") == [
            "it/guide.MD, Network > VPN",
            "it/guide.MD, Network > Printers",
        ]
        assert await sources(knowledge, "vpnctl") == ["it/guide.MD, Network > VPN"]
        assert await sources(knowledge, "refund") == ["terms.pdf, page 2"]
        assert await sources(knowledge, "second class") == ["handbook.docx, Travel > Trains"]
        result = await search(knowledge, "aardvark")
        assert result.endswith("The aardvark is last.")
        assert len(result) < 1400
        assert (
            await search(knowledge, "zebra") == "Knowledge base: documents indexed: 4.\n\nNo passage matches."
        )
        with pytest.raises(ToolFailure, match="300 characters"):
            await search(knowledge, "a" * 301)
    assert len(started) == 1


async def test_added_changed_and_removed_files_are_noticed(tmp_path):
    note = tmp_path / "note.txt"
    async with KnowledgeBase(tmp_path, poll_seconds=0.01) as knowledge:
        await knowledge.ready.wait()
        note.write_text("apples")
        await until_found(knowledge, "apples", ["note.txt"])
        note.write_text("lemons")
        await until_found(knowledge, "lemons", ["note.txt"])
        assert await sources(knowledge, "apples") == []
        note.unlink()
        await until_found(knowledge, "lemons", [])


async def test_unreadable_files_are_counted_and_logged(tmp_path, caplog):
    folder = tmp_path / "docs"
    folder.mkdir()
    for path in ("docs/good.txt", "docs/.hidden.txt", "docs/~$lock.docx", "docs/old.doc", "outside.txt"):
        (tmp_path / path).write_text("apples")
    (folder / "empty.md").touch()
    (folder / "link.txt").symlink_to(tmp_path / "outside.txt")
    (folder / "dangling.txt").symlink_to(folder / "gone")
    async with KnowledgeBase(folder) as knowledge:
        await knowledge.ready.wait()
        assert await sources(knowledge, "apples") == ["good.txt"]
        assert "indexed: 1; unreadable and not searched: 4" in await search(knowledge, "apples")
    assert "'empty.md': it is empty" in caplog.text
    assert "'link.txt': it is a link that leads out" in caplog.text
    assert "apples" not in caplog.text


def test_a_missing_folder_stops_the_start(tmp_path):
    with pytest.raises(SetupError, match="WIPEBOARD_KNOWLEDGE_DIR"):
        KnowledgeBase(tmp_path / "missing")
