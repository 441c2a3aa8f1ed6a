"""The files that a conversation shows, and the only way to their bytes.

Three things say which they are: the posts that this turn has read, the attachments in memory, and the ledger,
which has a row for each file of a post that an earlier turn read, and for each that the bot sent. The
ledger has no names, so Slack is asked.
"""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from cachetools import LRUCache
from langchain_core.messages import BaseMessage

from bot.agent import stored_files
from bot.agent.messages import unit_of
from bot.channel_access import ChannelAccess
from bot.documents.content import MAX_BYTES
from bot.memory import gate
from bot.memory.gate import TurnKey
from bot.ports.failures import FileRefused, SlackFailure
from bot.ports.reading import PREVIEW_PREFIX, Post, SharedFile, SlackReader
from storage.sources import Source
from storage.store import Store
from storage.tables import bans, channel_reads, inbox, reads, sent_files, threads
from storage.transaction import Tx

MAX_LOOKUPS = 30  # the newest; Slack allows about 100 a minute. An older file is still opened by its id.
KEPT_BYTES = 2 * MAX_BYTES

_NOT_SHOWN = "it is not in this conversation"
_DELETED = "it has been deleted"
_OTHER_CHANNEL = "it is in a channel that I cannot read from here"
_NOT_FOR_ALL = "it was forwarded from a place that not everyone here may read; share the file itself"

Download = tuple[SharedFile, bytes]


@dataclass(frozen=True)
class ShownFile:
    file: SharedFile  # one from an earlier turn may have no more than its id, name and kind
    channel: str  # this and the next two are those of the post that shows it
    ts: str
    author: str
    original: stored_files.Original | None = None  # the message that has it, if that is another one
    is_from_ledger: bool = False  # which does not say whether it was forwarded

    @property
    def id(self) -> str:
        return self.file.id

    @property
    def name(self) -> str:
        return self.file.name

    @property
    def source(self) -> Source:
        return Source.file(self.id, self.original.ts if self.original else self.ts)


def files_of(post: Post) -> list[ShownFile]:
    """Its own, and then those of the messages that are forwarded in it."""
    found: list[tuple[SharedFile, stored_files.Original | None]] = [(file, None) for file in post.files]
    found += [(file, stored_files.Original(c.channel, c.ts)) for c in post.copies for file in c.files]
    shown: dict[str, ShownFile] = {}
    for file, original in found:
        shown.setdefault(file.id, ShownFile(file, post.channel, post.ts, post.author, original))
    return list(shown.values())


class ShownFiles:
    """Its methods raise Evicted once the turn is over."""

    def __init__(
        self,
        store: Store,
        slack: SlackReader,
        turn: TurnKey,
        job: inbox.Job,
        access: ChannelAccess,
    ) -> None:
        self._store = store
        self._slack = slack
        self._turn = turn
        self._job = job
        self._access = access
        self._known: dict[str, ShownFile] = {}
        self._remembered: list[SharedFile] = []
        self._may_use_ledger = False
        self._looked_up: set[str] = set()
        self._listing = asyncio.Lock()  # a step's calls run side by side, and would each ask for the names
        self._kept: LRUCache[str, Download] = LRUCache(KEPT_BYTES, lambda kept: len(kept[1]))

    async def all(self) -> list[ShownFile]:
        """Oldest first. The name is empty if Slack does not give it."""
        async with self._listing:
            if self._may_use_ledger:
                for shown in await self._store.read(_in_ledger, self._turn, self._slack.bot_user):
                    self._add(shown)
            found = sorted(self._known.values(), key=lambda shown: float(shown.ts))
            found = [shown for shown in found if not shown.id.startswith(PREVIEW_PREFIX)]
            if any(shown.channel != self._job.channel for shown in found):
                readable = {self._job.channel, *await self._access.others()}
                found = [shown for shown in found if shown.channel in readable]
            nameless = [shown.id for shown in found if not shown.name or shown.id in self._looked_up]
            await asyncio.gather(*map(self._name, set(nameless[-MAX_LOOKUPS:]) - self._looked_up))
            return [self._known[shown.id] for shown in found]

    def with_questions(self) -> list[SharedFile]:
        """Those that came with a remembered question or with this one, oldest first."""
        return [*self._remembered, *(s.file for s in self._known.values() if s.ts == self._job.ts)]

    async def download(self, wanted: ShownFile) -> Download:
        """The file, with its details filled in, and its bytes, or else its `text`. Raises FileRefused."""
        if (shown := self._known.get(wanted.id)) is None:
            raise FileRefused(_NOT_SHOWN)
        if kept := self._kept.get(shown.id):
            return kept
        # It counts as read before its download, so that deleting it meanwhile evicts the turn.
        if not await self._store.write(_admit, self._turn, shown.source):
            raise FileRefused(_DELETED)
        if shown.channel != self._job.channel:
            if shown.channel not in await self._access.others():
                raise FileRefused(_OTHER_CHANNEL)
            await self._store.write(channel_reads.record, self._turn.conversation, [shown.channel])
        file = await self._look_up(shown) if shown.original or shown.is_from_ledger else shown.file
        self._kept[shown.id] = fetched = await self._slack.download(file, max_bytes=MAX_BYTES)
        self._known[shown.id] = replace(shown, file=fetched[0])
        return fetched

    def note(self, posts: Iterable[Post]) -> None:
        """For the reader, with posts that have passed the gate."""
        for post in posts:
            for shown in files_of(post):
                self._add(shown)

    def note_memory(self, remembered: Sequence[BaseMessage], *, is_checked: bool) -> None:
        """What earlier turns read counts only if the conversation has been compared with Slack."""
        self._may_use_ledger = is_checked
        for message in remembered:
            if file := stored_files.file_of(message):
                self._remembered.append(file)
                where = self._job.channel, unit_of(message).ts, message.name or ""
                self._add(ShownFile(file, *where, stored_files.original_of(message)))

    def _add(self, shown: ShownFile) -> None:
        """A file can be shown twice. The place with the fewest conditions on it counts."""

        def conditions(each: ShownFile) -> tuple[bool, ...]:
            return each.channel != self._job.channel, each.original is not None, each.is_from_ledger

        known = self._known.get(shown.id, shown)
        best = min(known, shown, key=conditions)
        self._known[shown.id] = replace(
            best, file=replace(best.file, name=best.name or known.name or shown.name)
        )

    async def _name(self, file_id: str) -> None:
        self._looked_up.add(file_id)
        with suppress(FileRefused, SlackFailure):  # opening it gives the reason
            file = await self._look_up(self._known[file_id])
            self._known[file_id] = replace(self._known[file_id], file=file)

    async def _look_up(self, shown: ShownFile) -> SharedFile:
        """An app can make up a copy, with any file in it, so Slack must confirm where that file lies."""
        file = await self._slack.file(shown.id)
        if self._job.channel in file.channels or not (shown.original or shown.is_from_ledger):
            return file
        channel, ts = shown.original or (shown.channel, shown.ts)
        if shown.original and not await self._is_open_to_all_here(channel):
            raise FileRefused(_NOT_FOR_ALL)
        if channel not in file.channels:  # Slack lists only so many
            post = await self._slack.post(channel, ts, "")
            if post is None or all(carried.id != file.id for carried in post.files):
                raise FileRefused(_NOT_SHOWN)
        return file

    async def _is_open_to_all_here(self, origin: str) -> bool:
        """A link to a message does not share its files, and the bot may be let in where people are not."""
        if origin == self._job.channel:
            return True
        if source := await self._access.origin_of_file(origin):
            await self._store.write(channel_reads.record, self._turn.conversation, [source])
        return source is not None


def _in_ledger(tx: Tx, turn: TurnKey, bot_user: str) -> list[ShownFile]:
    gate.require_current(tx, turn)
    return [*_read_earlier(tx, turn), *_sent(tx, turn, bot_user)]


def _sent(tx: Tx, turn: TurnKey, bot_user: str) -> list[ShownFile]:
    """Each stands under its question. Slack names the file's own message only some time after the upload."""
    here = threads.of_conversation(tx, turn.conversation)
    sent = [file for thread in here for file in sent_files.in_thread(tx, thread)]
    gone = gate.refused(tx, [file.source for file in sent])
    return [
        ShownFile(SharedFile(f.id), f.channel, f.question, bot_user, stored_files.Original(f.channel, f.ts))
        for f in sent
        if f.source not in gone
    ]


def _read_earlier(tx: Tx, turn: TurnKey) -> list[ShownFile]:
    """Not those of a post that is forgotten: the file itself has no ban, but it came from that post."""
    sources = _standing_reads(tx, turn)
    posts = {source.id: source for source in sources if source.kind == "post"}
    return [
        ShownFile(SharedFile(source.id), post.channel, post.id, post.author, is_from_ledger=True)
        for source in sources
        if source.kind == "file" and (post := posts.get(source.root))
    ]


def _standing_reads(tx: Tx, turn: TurnKey) -> list[Source]:
    sources = [read.source for read in reads.by(tx, turn.conversation) if read.source.kind != "answer"]
    banned = bans.banned(tx, sources)
    return [source for source in sources if source not in banned]


def _admit(tx: Tx, turn: TurnKey, file: Source) -> bool:
    """The check after an outage looks for a file in the post that its row names, so that post must exist."""
    if not gate.admit(tx, turn, [file]):
        return False
    [recorded] = [read.source for read in reads.of(tx, [file]) if read.conversation == turn.conversation]
    if recorded != file and recorded.root not in {source.id for source in _standing_reads(tx, turn)}:
        reads.move(tx, turn.conversation, file)
    return True
