"""A long file, a part at a time."""

import re

import pytest

from bot.documents import parts
from bot.documents.content import MAX_CHARACTERS, Extract
from bot.memory.shown_files import ShownFile
from bot.ports.reading import SharedFile
from bot.tools.file_names import matches
from tests.documents.samples import pdf
from tests.files.opening import opened, text_file
from tests.world import CY, GENERAL

LINES = [f"line {number} of the log" for number in range(4500)]
NEXT_PART = re.compile(r'For the rest, call `open_file` with name "(\w+)" and part (\d+)\.')


def lines_in(text):
    return re.findall(r"(?m)^line \d+ of the log$", text)


async def test_a_file_that_was_cut_is_read_on_to_its_end(world):
    question = await world.ask("read this", files=[await text_file(world, "log.txt", "\n".join(LINES))])
    assert "I can open the rest" in world.answers(question)[0]
    seen, (file_id, first) = lines_in(world.prompt), NEXT_PART.search(world.prompt).groups()
    downloads = len(world.slack.calls_to("download"))

    *rest, beyond = await opened(world, *((file_id, part) for part in range(int(first), 12)), thread=question)
    assert seen + [line for result in rest for line in lines_in(result)] == LINES
    assert rest[0].startswith(f"File log.txt (id {file_id}), part 7 of 10.")
    assert rest[0].endswith("[It goes on in part 8.]") and rest[-1].endswith("[End of the file.]")
    assert beyond.endswith("has no part 11. It ends with part 10.")
    assert len(world.slack.calls_to("download")) == downloads + 1


async def test_a_file_that_is_shortened_to_fit_says_where_to_go_on_and_that_part_fits(stopped_world):
    world = stopped_world
    await world.start(prompt_tokens=6000)
    question = await world.ask(
        "read this", files=[await text_file(world, "log.txt", "\n".join(LINES[:2000]))]
    )
    seen, (file_id, part) = lines_in(world.prompt), NEXT_PART.search(world.prompt).groups()
    results = await opened(world, (file_id, int(part)), (file_id, int(part) + 1), thread=question)
    assert all(result.endswith(".]") and "cut to fit" not in result for result in results)
    first, second = map(lines_in, results)
    assert LINES.index(first[0]) <= len(seen) < LINES.index(second[-1])


async def test_a_part_names_its_pages_and_a_refusal_its_reason(world):
    slack = world.slack
    report = await slack.upload("report.pdf", pdf(*(f"Page {n} " + "word " * 600 for n in range(1, 9))))
    locked = await slack.upload("locked.pdf", pdf("secret", password="x"))
    huge, empty = await slack.upload("huge.txt", b"x"), await slack.upload("empty.txt", b"")
    huge.fields["size"] = 2**30
    root = await slack.post(CY, GENERAL, "", files=[report, locked, huge, empty])
    second, *refusals = await opened(world, ("report", 2), "locked", "huge", "empty", thread=root)
    assert ", part 2 of 3, page 4 to page 7." in second.splitlines()[0]
    for refusal, reason in zip(refusals, ["encrypted", "larger than 20 MB", "is empty"], strict=True):
        assert reason in refusal and refusal.endswith("Tell the person why.")


async def test_a_table_opens_as_its_preview_and_its_text_in_parts(stopped_world):
    world = stopped_world
    await world.start()
    rows = "\n".join(["region,amount", *(f"north,{number}" for number in range(3000))])
    root = await world.slack.post(CY, GENERAL, "", files=[await text_file(world, "Q1 Sales.csv", rows)])
    preview, last = await opened(world, "q1 sales", ("q1 sales", 4), thread=root)
    assert (
        all(said in preview for said in ("q1_sales", "3,000 rows", "give `part`")) and "2000" not in preview
    )
    assert last.endswith("north,2999\n\n[End of the file.]")

    await world.restart(tools="open_file")
    assert "part 1 of 4" in (await opened(world, "q1 sales", thread=root))[0]


async def test_without_the_tool_the_model_is_not_sent_to_it(stopped_world):
    world = stopped_world
    await world.start(tools="calculate")
    root = await world.slack.post(CY, GENERAL, "", files=[await text_file(world, "a.txt", "a")])
    await world.ask("read this", thread=root, files=[await text_file(world, "log.txt", "\n".join(LINES))])
    assert "open_file" not in world.prompt and "You cannot open a file that is only named" in world.prompt
    assert "I can open" not in world.answers(root)[0]


@pytest.mark.parametrize("line", ["x" * 200_000, "short\n", "字" * 1499 + "\n", "y" * 940 + "\n\n"])
@pytest.mark.parametrize("prompt_tokens", [500, 6000, 32_000])
def test_parts_leave_nothing_out_whatever_the_lines(line, prompt_tokens):
    def document(limit):
        extract = Extract(limit)
        for page in range(3):
            extract.add((line * (50_000 // len(line) + 1))[:50_000].strip(), f"page {page}")
        return extract.document()

    whole, stored, size = document(None), document(MAX_CHARACTERS), parts.part_size(prompt_tokens)
    texts = [parts.part(whole, size, n + 1).text.replace("\n", "") for n in range(parts.count(whole, size))]
    assert "".join(texts) == whole.text.replace("\n", "") and max(map(len, texts)) <= 11_000
    skipped = texts[: parts.part_after_stored(len(stored.text), size) - 1]
    assert stored.is_cut and 0 <= len(stored.text.replace("\n", "")) - sum(map(len, skipped)) <= size * 1.1


NAMES = [
    "Q3 Report.pdf",
    "Q3 Report.xlsx",
    "Résumé_final.docx",
    "budget-2024.csv",
    "notes",
    "Screen 9.41\u202fAM.png",
]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("q3 report.PDF", [0]),
        ("`Q3_Report.xlsx`", [1]),
        ("Q3 Report", [0, 1]),
        ("resume final", [2]),
        ("resume", [2]),
        ("budgte-2024.csv", [3]),
        ("budget-2024.xlsx", [3]),
        ("budget-2025.csv", []),
        ("notes.txt", [4]),
        ("Screen 9.41 AM.png", [5]),
        ("f3", [3]),
        ("https://example.slack.com/files/U1/F2/x.docx", [2]),
        ("salaries.csv", []),
        ("../../etc/passwd", []),
    ],
)
def test_names_as_a_model_types_them(typed, meant):
    files = [ShownFile(SharedFile(f"F{n}", name), "C", "1", "U") for n, name in enumerate(NAMES)]
    assert matches(typed, files) == [files[n] for n in meant]
