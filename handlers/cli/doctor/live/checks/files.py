"""Assumptions about sharing and fetching files."""

import io

from bot.ports.reading import SharedFile
from handlers.cli.doctor.live.check import HISTORY, WRITE, assumes
from handlers.cli.doctor.live.probe import Probe, Shared, eventually, expect, needing
from handlers.slack.client import call

# Without a listing, the message that shares a file could not be found and removed.
SHARING = (WRITE, "files:write", HISTORY)
MAX_BYTES = 1_000_000


def _samples() -> dict[str, bytes]:
    """Slack serves a PDF by another way than text."""
    from pypdfium2 import PdfDocument

    pdf = io.BytesIO()
    with PdfDocument.new() as document:
        document.new_page(200, 200)
        document.save(pdf)
    return {"wipeboard-test.txt": b"A test file of Wipeboard's.\n", "wipeboard-test.pdf": pdf.getvalue()}


@assumes("upload", "A text file and a PDF can be shared, and the thread lists them.", *SHARING)
async def upload(probe: Probe) -> None:
    root, sent = needing(probe.root), {}
    await eventually(probe.thread)  # share nothing that could not be found again
    for name, content in _samples().items():
        uploaded = await call(
            probe.client.files_upload_v2(
                channel=probe.channel,
                thread_ts=root,
                filename=name,
                content=content,
                initial_comment=f"A test file. ({probe.mark})",
            )
        )
        sent[uploaded["file"]["id"]] = content

    async def look() -> None:
        posts = (await probe.thread()).values()
        found = {file: post.ts for post in posts for file in post.files if file.id in sent}
        expect(len(found) == len(sent), f"It lists {len(found)} of {len(sent)}.")
        probe.shared = [Shared(file, ts, sent[file.id]) for file, ts in found.items()]

    await eventually(look)


@assumes("upload", "A shared file comes in a message event.", *SHARING)
async def upload_event(probe: Probe) -> None:
    file, ts, _ = needing(probe.shared)[0]
    post = probe.read(await probe.event(ts, lambda event: event.get("ts") == ts))
    expect(post and file.id in [each.id for each in post.files], "The bot's reader finds no file in it.")


@assumes("upload", "files.info names the message that shares a file.", *SHARING, "files:read")
async def upload_message(probe: Probe) -> None:
    file, ts, _ = needing(probe.shared)[0]

    async def look() -> None:
        named = await probe.writer.message_of_file(probe.channel, file.id)
        expect(named == ts, "It names another." if named else "It names none.")

    await eventually(look)


@assumes("download", "Both download unchanged, by their message or by id alone.", *SHARING, "files:read")
async def download(probe: Probe) -> None:
    for file, _, content in needing(probe.shared):
        for known in (file, SharedFile(file.id)):
            _, fetched = await probe.reader.download(known, max_bytes=MAX_BYTES)
            expect(fetched == content, f"{len(content)} bytes came back as {len(fetched)} others.")
