"""Sends the files and charts that go with one run's answer. Each becomes one of the answer's replies."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from bot.forgetting.sent_files import discard, note_message
from bot.memory.gate import Evicted, require_current
from bot.ports.charts import Chart, ShownChart
from bot.ports.failures import SlackFailure
from bot.ports.writing import OnPosted, SlackWriter
from bot.tools.safe_names import safe_name
from bot.tools.spec import ToolFailure
from bot.turns.plans import Turn
from storage.store import Store
from storage.tables import replies, sent_files
from storage.tables.sent_files import SentFile
from storage.transaction import Tx

MAX_EXTRAS = 5  # for each answer, files and charts together
MAX_FILE_BYTES = 20_000_000
SHARE_PAUSES = (0.1, 0.2, 0.4, 0.8, 1.5, 2, 3, 4, 8, 10)  # Slack scans a file before it shares it
CLOSING_SECONDS = 5

_REFUSALS = {
    "missing_scope": "the app lacks the files:write scope, so its operator must add that and reinstall it",
    "file_uploads_disabled": "this workspace does not allow uploads",
    "file_uploads_except_images_disabled": "this workspace allows only images to be uploaded",
    "file_type_not_allowed": "this workspace does not allow files of this type",
    "file_upload_size_restricted": "this workspace does not allow files of this size",
    "storage_limit_reached": "this workspace has no room left for files",
}


class Extras:
    def __init__(
        self,
        store: Store,
        writer: SlackWriter,
        turn: Turn,
        reply_begun: Callable[[], Awaitable[None]],
        on_posted: OnPosted,
    ) -> None:
        """`reply_begun` returns once the answer's first message stands. `on_posted` records a chart's."""
        self._store = store
        self._writer = writer
        self._turn = turn
        self._reply_begun = reply_begun
        self._on_posted = on_posted
        self._one_at_a_time = asyncio.Lock()
        self._unfinished: set[str] = set()  # the files whose sending failed or was cut short
        self._posting: list[asyncio.Task[ShownChart]] = []

    async def send_file(self, name: str, data: bytes) -> None:
        if not data:
            raise ToolFailure("Not sent: the file would be empty.")
        if len(data) > MAX_FILE_BYTES:
            raise ToolFailure(
                f"Not sent: a file may have {MAX_FILE_BYTES // 1_000_000} MB, and this has more."
            )
        async with self._one_at_a_time:
            await self._wait_for_place()
            try:
                file_id = await self._writer.send_file(
                    self._turn.address, safe_name(name), data, self._record_file, self._confirm
                )
                await self._wait_for_message(file_id)
            except SlackFailure as failure:
                await self.discard_unfinished()
                why = _REFUSALS.get(failure.code, f"Slack did not take the file ({failure.code})")
                raise ToolFailure(f"Not sent: {why}. Tell the person so.") from None
            self._unfinished.remove(file_id)

    async def send_chart(self, chart: Chart) -> ShownChart:
        async with self._one_at_a_time:
            await self._wait_for_place()
            caller_has_left = False

            async def confirm() -> None:
                await self._confirm()
                if caller_has_left:
                    raise Evicted

            # A post that has left is never cancelled, so that its ts gets recorded.
            post = self._writer.post_chart(self._turn.address, chart, self._on_posted, confirm)
            self._posting.append(posting := asyncio.create_task(post))
            try:
                await asyncio.wait([posting])
                return posting.result()
            except SlackFailure as failure:
                raise ToolFailure(
                    f"Not shown: Slack did not take it ({failure.code}). Give the figures in your answer."
                ) from None
            finally:
                caller_has_left = True

    async def discard_unfinished(self) -> None:
        if self._unfinished:
            await self._store.write(discard, list(self._unfinished))
            self._unfinished.clear()

    async def close(self) -> None:
        """Waits for a chart that is on its way, so that the next run knows of it."""
        for posting in self._posting:
            # Else asyncio logs the failure of one that nobody awaits.
            posting.add_done_callback(lambda ended: ended.cancelled() or ended.exception())
        if self._posting:
            await asyncio.wait(self._posting, timeout=CLOSING_SECONDS)

    async def _confirm(self) -> None:
        await self._store.read(require_current, self._turn.key)

    async def _wait_for_place(self) -> None:
        if await self._store.read(_count_extras, self._turn) >= MAX_EXTRAS:
            raise ToolFailure(f"Not sent: one answer may have {MAX_EXTRAS} files and charts in all.")
        await self._reply_begun()

    async def _record_file(self, file_id: str) -> None:
        job = self._turn.job
        self._unfinished.add(file_id)
        await self._store.write(sent_files.add, SentFile(file_id, job.channel, job.root, job.ts, job.id))

    async def _wait_for_message(self, file_id: str) -> None:
        """Slack's event about it usually comes first, and needs no scope for reading files."""
        channel = self._turn.job.channel
        for pause in SHARE_PAUSES:
            await asyncio.sleep(pause)
            if (file := await self._store.read(sent_files.find, file_id)) and file.ts:
                return
            with suppress(SlackFailure):
                if ts := await self._writer.message_of_file(channel, file_id):
                    await self._store.write(note_message, channel, ts, [file_id])
                    return
        raise SlackFailure("never_shared")


def _count_extras(tx: Tx, turn: Turn) -> int:
    """With those from before a pause for approval."""
    posted = replies.in_thread(tx, turn.job.thread)
    return sum(reply.is_extra and reply.question == turn.job.ts and not reply.withdrawn for reply in posted)
