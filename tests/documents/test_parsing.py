import asyncio
import subprocess
import sys

import psutil
import pytest

from bot.documents.content import MAX_BYTES, Document, Image
from bot.documents.parsing import MAX_PROCESSES, Parser, read_file
from bot.ports.failures import FileRefused
from tests.documents.samples import pdf, word, workbook

IMAGES = {
    "png": b"\x89PNG\r\n\x1a\n" + bytes(30) + b"IEND\xaeB`\x82",
    "jpeg": b"\xff\xd8\xff\xe0" + bytes(30) + b"\xff\xd9",
    "gif": b"GIF89a" + bytes(30) + b";",
    "webp": b"RIFF\x22\0\0\0WEBP" + bytes(30),
}


def workers():
    found = []
    for child in psutil.Process().children():
        try:
            if "bot.documents.worker" in child.cmdline():
                found.append(child)
        except psutil.NoSuchProcess:
            continue
    return found


async def first_worker():
    while not (found := workers()):
        await asyncio.sleep(0.001)
    return found[0]


@pytest.mark.parametrize("kind", IMAGES)
async def test_images_are_known_by_content(kind):
    assert await read_file("a.txt", "text/plain", IMAGES[kind]) == Image(f"image/{kind}", IMAGES[kind])
    with pytest.raises(FileRefused, match="damaged"):
        await read_file("a", "", IMAGES[kind][:20])


async def test_too_large():
    with pytest.raises(FileRefused, match="larger than 20 MB"):
        await read_file("a.txt", "", bytes(MAX_BYTES + 1))


async def test_files_are_read_a_few_at_a_time_and_no_process_stays():
    reading = asyncio.gather(*(read_file("a.txt", "", f"né {n}".encode("utf-8-sig")) for n in range(4)))
    most = 0
    while not reading.done():
        most = max(most, len(workers()))
        await asyncio.wait([reading], timeout=0.01)
    assert reading.result() == [Document(f"né {n}") for n in range(4)]
    assert 1 <= most <= MAX_PROCESSES
    assert not workers()


async def test_broken_files_are_refused_without_a_word_of_them_in_any_output(capfd):
    broken = [
        (pdf("zebra")[:200], "damaged"),
        (workbook(A=[["zebra"]])[:-40], "damaged"),
        (word("<w:p>zebra"), "damaged"),
        (word("<w:sdt>" * 2000 + "</w:sdt>" * 2000), "nested too deeply"),
    ]
    async with Parser(60) as parser:
        for data, cause in broken:
            with pytest.raises(FileRefused, match=cause):
                await parser.parse("a", "", data)
    assert capfd.readouterr() == ("", "")


async def test_the_child_has_no_tokens_and_dies_on_cancellation(monkeypatch):
    monkeypatch.setenv("SLACK_BOT_TOKEN", "xoxb-made-up")
    reading = asyncio.create_task(read_file("a.txt", "", b"hello " * 500_000))
    worker = await first_worker()
    worker.suspend()
    environment = worker.environ()
    reading.cancel()
    with pytest.raises(asyncio.CancelledError):
        await reading
    assert "PYTHONPATH" in environment
    assert "SLACK_BOT_TOKEN" not in environment
    assert not worker.is_running()


async def test_a_timeout_kills_the_child():
    async with Parser(0.01) as parser:
        with pytest.raises(FileRefused, match="took over"):
            await parser.parse("a.pdf", "", pdf("slow"))
        assert not workers()


async def test_a_crash_costs_one_file():
    async with Parser(60) as parser:
        parsing = asyncio.create_task(parser.parse("a.pdf", "", pdf("one")))
        (await first_worker()).kill()
        with pytest.raises(FileRefused, match="stopped unexpectedly"):
            await parsing
        assert (await parser.parse("b.txt", "", b"two")).document() == Document("two")


def test_the_bot_itself_loads_no_parser():
    libraries = {"pypdfium2", "openpyxl", "defusedxml"}
    code = f"import sys, bot.documents.passages; print({libraries} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
