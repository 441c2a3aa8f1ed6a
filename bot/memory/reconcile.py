"""Finds what was deleted or edited while Slack's events could not reach the bot."""

import asyncio
import logging
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal

from bot.agent.messages import shown_text
from bot.forgetting.changeset import Cause
from bot.forgetting.edits import apply_edit, detached_copies
from bot.forgetting.forget import Target, forget
from bot.memory import checkpoint, gate, waiting
from bot.ports import Listing, Post, SlackFailure, SlackReader
from storage.store import Store
from storage.tables import conversations, ledger, notes, reads, replies
from storage.tables.bans import ANYWHERE, Ban, Source
from storage.tables.conversations import Thread
from storage.transaction import Tx

SWEEP_SECONDS = 30
LISTINGS_PER_SWEEP = 15  # Slack allows 50 a minute; the rest is left to questions
RETRY_SECONDS = 600
HISTORY_LIMIT = 5000
FEW_LISTINGS = 3

_Result = Literal["agreed", "failed", "unreadable"]

log = logging.getLogger(__name__)


@dataclass
class _Needs:
    """What must be compared with Slack before a conversation may be used."""

    gap: float
    conversations: set[Thread] = field(default_factory=set)
    listings: set[Thread] = field(default_factory=set)
    lone_roots: set[Source] = field(default_factory=set)  # one page of history shows hundreds of these


class Reconciler:
    def __init__(self, store: Store, directory: SlackReader) -> None:
        self._store = store
        self._directory = directory
        self._gap = 0.0
        self._listings: dict[Thread, asyncio.Task[_Result]] = {}  # begun since the gap, and not failed
        self._failed_at: dict[Thread, float] = {}
        self._calls = asyncio.Semaphore(5)
        self._started = 0

    async def note_gap(self) -> None:
        await self._store.write(conversations.note_gap)

    async def check(self, thread: Thread) -> bool:
        """Whether the thread's memory and notes, and all that they came from, now agree with Slack."""
        needs = await self._store.read(_needs, thread)
        if needs.gap != self._gap:
            self._gap, self._listings, self._failed_at = needs.gap, {}, {}
        listings = set(needs.listings)
        if len(needs.lone_roots) <= FEW_LISTINGS or not await self._check_roots(needs.lone_roots):
            listings |= {Thread(root.channel, root.id) for root in needs.lone_roots}
        results = await asyncio.gather(*(asyncio.shield(self._listing(listing)) for listing in listings))
        doubtful = {t.channel for t, result in zip(listings, results, strict=True) if result != "agreed"}
        if "failed" in results or thread.channel in doubtful:
            return False
        if doubtful:  # forwarded from a channel that the bot cannot read, which therefore stays unchecked
            needs.conversations = {t for t in needs.conversations if t.channel == thread.channel}
        await self._store.write(_mark_checked, thread, needs)
        return True

    async def sweep(self) -> None:
        """Checks a portion of what no question has needed yet."""
        limit = self._started + LISTINGS_PER_SWEEP
        for thread in await self._store.read(_unchecked):
            if self._started >= limit:
                return
            if time.time() - self._failed_at.get(thread, 0) > RETRY_SECONDS and not await self.check(thread):
                self._failed_at[thread] = time.time()

    async def close(self) -> None:
        tasks = list(self._listings.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _listing(self, thread: Thread) -> asyncio.Task[_Result]:
        task = self._listings.get(thread)
        if task is None or (task.done() and (task.exception() or task.result() != "agreed")):
            self._started += 1
            task = self._listings[thread] = asyncio.create_task(self._check_thread(thread))
        return task

    async def _check_thread(self, thread: Thread) -> _Result:
        # Read first: a message that arrives during the listing would otherwise look deleted.
        expected = await self._store.read(_expected, thread)
        try:
            async with self._calls:
                listing = await self._directory.thread(*thread)
                await self._store.write(_note_chatter, thread, listing.posts)
                return "agreed" if await self._reconcile(expected, listing) else "failed"
        except SlackFailure as failure:
            log.warning("could not check a thread", extra={"lane": thread.lane, "code": failure.code})
            return "unreadable" if failure.lasting else "failed"

    async def _check_roots(self, roots: Collection[Source]) -> bool:
        oldest = min(roots, key=lambda root: float(root.id))
        self._started += 1
        try:
            listing = await self._directory.history(oldest.channel, oldest=oldest.id, limit=HISTORY_LIMIT)
            return await self._reconcile(roots, listing)
        except SlackFailure:
            return False

    async def _reconcile(self, expected: Collection[Source], listing: Listing) -> bool:
        if not listing.complete:
            return False
        posts = {post.ts: post for post in listing.posts}
        absent = {(s.channel, s.id, s.root) for s in expected if s.kind == "post" and s.id not in posts}
        gone = [
            Ban("message", channel, ts)
            for channel, ts, root in sorted(absent)
            if not await self._directory.hides(channel, ts if posts else root)  # a root hides its replies
        ]
        gone += [
            Ban("file", ANYWHERE, file.id)
            for file in expected
            if file.kind == "file"
            and file.root in posts
            and all(f.id != file.id for f in posts[file.root].files)
        ]
        present = [(source, posts[source.id]) for source in expected if source.id in posts]
        await self._store.write(_catch_up, gone, present)
        return True


def _needs(tx: Tx, thread: Thread) -> _Needs:
    needs = _Needs(conversations.last_gap(tx), listings={thread})
    pending, unread = [thread], waiting.enclosed(tx)
    while pending:
        conversation = conversations.find(tx, pending.pop())
        if (
            not conversation
            or conversation.checked_at >= needs.gap
            or conversation.thread in needs.conversations
        ):
            continue
        needs.conversations.add(conversation.thread)
        needs.listings.add(conversation.thread)
        sources = [read.source for read in reads.by(tx, conversation.thread)]
        for source in sources + [source for carrier, source in unread if carrier == conversation.thread]:
            origin = Thread(source.channel, source.root)
            if source.kind == "answer":
                pending.append(origin)
            elif source.kind == "post":
                is_root = source.id == source.root and source.channel == thread.channel
                if is_root and not ledger.asked(tx, source.channel, [source.id]):
                    needs.lone_roots.add(source)
                else:
                    needs.listings.add(origin)
    return needs


def _expected(tx: Tx, thread: Thread) -> set[Source]:
    entries = [entry for entry in ledger.in_thread(tx, thread) if not entry.traced]
    answered = {entry.ts for entry in entries if entry.kind == "answer"}
    posted = [r.ts for r in replies.in_thread(tx, thread) if r.question in answered and not r.withdrawn]
    return {
        *(gate.source_of_entry(entry) for entry in entries if entry.kind == "question"),
        *(Source("post", thread.channel, ts, thread.root, "") for ts in posted),
        *(read.source for read in reads.from_thread(tx, thread) if read.source.kind == "post"),
        *(read.source for read in reads.by(tx, thread) if read.source.kind == "file"),
        *(s for _, s in waiting.enclosed(tx) if s.kind == "post" and (s.channel, s.root) == thread),
        *(note.source for note in notes.under(tx, Ban("thread", *thread))),
    }


def _note_chatter(tx: Tx, thread: Thread, posts: Sequence[Post]) -> None:
    """No event told of what was posted meanwhile."""
    conversation = conversations.find(tx, thread)
    asked = ledger.asked(tx, thread.channel, [post.ts for post in posts])
    chatter = [post for post in posts if not post.ours and post.ts not in asked]
    if conversation and chatter:
        crowded = any(not post.from_bot and post.author != conversation.speaker for post in chatter)
        conversations.change(tx, thread, has_chatter=True, crowded=conversation.crowded or crowded)


def _catch_up(tx: Tx, gone: Sequence[Ban], present: Sequence[tuple[Source, Post]]) -> None:
    if gone:
        forget(tx, Target(gone), Cause("slack", gone[0].channel, "deleted while offline"))
    theirs = [(source, post) for source, post in present if not post.ours]
    found = (ledger.find(tx, post.channel, post.ts, "question") for _, post in theirs)
    stored = {entry.ts: unit for entry, unit in checkpoint.load(tx, filter(None, found)).items()}
    edited = {
        post
        for source, post in theirs
        if float(post.revision or 0) > float(source.revision or 0)
        or (post.ts in stored and shown_text(stored[post.ts]) != post.text)
        or detached_copies(tx, stored.get(post.ts, ()), post)
    }
    for post in edited:
        apply_edit(tx, post, previous=None, at=None)


def _mark_checked(tx: Tx, thread: Thread, needs: _Needs) -> None:
    conversations.mark_checked(tx, needs.conversations, needs.gap)
    notes.mark_checked(tx, thread, needs.gap)


def _unchecked(tx: Tx) -> list[Thread]:
    gap = conversations.last_gap(tx)
    # First, since every prompt in their channel needs them.
    with_notes = [note.thread for note in notes.unchecked(tx, gap)]
    return list(dict.fromkeys([*with_notes, *conversations.unchecked(tx, gap)]))
