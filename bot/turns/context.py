"""The read-only context of a question. It passes the gate, and is never copied into the checkpoint."""

import asyncio
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

from bot.agent.messages import shown_text
from bot.agent.prompt import Section
from bot.memory import checkpoint, gate
from bot.memory.gate import TurnKey
from bot.memory.reconcile import Reconciler
from bot.ports import Post, SlackFailure, SlackReader
from bot.turns.state import Turn
from storage.store import Store
from storage.tables import conversations, ledger, notes
from storage.tables.conversations import Thread
from storage.tables.ledger import Entry
from storage.transaction import Tx

# Every thread that reads a message loses its answers when that message is forgotten, so these stay small.
RECENT_QUESTIONS = 5
RECENT_ANSWERS = 5
RECENT_ANSWER_SECONDS = 30 * 60
THREAD_POSTS = 60

LINE_CHARACTERS = 4000
READ_SECONDS = 15


@dataclass(frozen=True)
class Background:
    sections: Sequence[Section]
    posts: Sequence[Post]  # the thread's, as admitted
    human_text: str  # all of it that people wrote


@dataclass(frozen=True)
class _Chatter:
    posts: Sequence[Post] = ()
    has_gap: bool = False


async def gather(store: Store, directory: SlackReader, downtime: Reconciler, turn: Turn) -> Background:
    chatter = await _read_thread(directory, turn)
    background, unchecked = await store.write(_admit, turn, chatter)
    if unchecked:
        await check_all(downtime, unchecked)
        background, _ = await store.write(_admit, turn, chatter)
    return background


async def check_all(downtime: Reconciler, threads: Collection[Thread]) -> None:
    """What cannot be checked in time stays unchecked, and so stays out of the prompt."""
    with suppress(TimeoutError):
        async with asyncio.timeout(READ_SECONDS):
            await asyncio.gather(*map(downtime.check, threads))


def unchecked_among(tx: Tx, entries: Collection[Entry]) -> set[Thread]:
    gap = conversations.last_gap(tx)
    recent = {entry.thread for entry in entries if entry.at >= gap and entry.ts == entry.root}
    return {t for t in {e.thread for e in entries} - recent if conversations.get(tx, t).checked_at < gap}


def admit_entries(tx: Tx, reader: TurnKey, entries: Collection[Entry]) -> dict[Entry, str]:
    texts = {entry: shown_text(messages) for entry, messages in checkpoint.load(tx, entries).items()}
    admitted = gate.admit(tx, reader, [gate.source_of_entry(entry) for entry, text in texts.items() if text])
    return {entry: text for entry, text in texts.items() if gate.source_of_entry(entry) in admitted}


def clip(text: str, limit: int = LINE_CHARACTERS) -> str:
    return text if len(text) <= limit else f"{text[:limit]} [cut]"


def speaker_of(post: Post) -> str:
    return (post.label or "An app") if post.from_bot else f"<@{post.author}>"


def line_of(post: Post) -> str:
    parts = [f"{speaker_of(post)}: {clip(post.text)}"]
    parts += [f"[Forwarded from {speaker_of(copy)}] {clip(copy.text)}" for copy in post.copies]
    parts += [f"[Shared a file that you have not seen: {file.name}]" for file in post.files]
    return "\n".join(parts)


async def _read_thread(directory: SlackReader, turn: Turn) -> _Chatter:
    job, conversation = turn.job, turn.conversation
    # Erased answers may mean that the bot was out of the channel, and heard nothing for a while.
    if job.ts == job.root or not (conversation.has_chatter or turn.erased_answers):
        return _Chatter()
    # In a full conversation, what precedes its oldest message is as far out of mind as what was trimmed.
    is_full = len(turn.units_before) >= max(turn.policy.keep, THREAD_POSTS)
    oldest = min((unit.ts for unit in turn.units_before), key=float) if is_full else ""
    try:
        async with asyncio.timeout(READ_SECONDS):
            listing = await directory.thread(*job.thread, oldest=oldest)
    except (SlackFailure, TimeoutError):
        return _Chatter(has_gap=True)
    earlier = [post for post in listing.posts if float(post.ts) < float(job.ts) and not post.ours]
    return _Chatter(earlier, has_gap=is_full or not listing.complete)


def _admit(tx: Tx, turn: Turn, chatter: _Chatter) -> tuple[Background, set[Thread]]:
    job, reader, at = turn.job, turn.reader, float(turn.job.ts)
    posts, has_gap = _admit_chatter(tx, turn, chatter)

    nearby = [
        *ledger.top_level(tx, job.channel, "question", since=0, before=at, limit=RECENT_QUESTIONS),
        *ledger.top_level(
            tx,
            job.channel,
            "answer",
            since=at - RECENT_ANSWER_SECONDS,
            before=at,
            limit=RECENT_ANSWERS,
            author=turn.address.asker,
        ),
    ]
    nearby = sorted((entry for entry in nearby if entry.root != job.root), key=lambda entry: entry.at)
    unchecked = unchecked_among(tx, nearby)
    recent = admit_entries(tx, reader, [entry for entry in nearby if entry.thread not in unchecked])

    unchecked |= unchecked_among(tx, _forwarded_answers(tx, [*posts, *filter(None, [turn.post])]))

    kept = notes.in_channel(tx, job.channel)
    gap = conversations.last_gap(tx) if kept else 0
    unchecked |= {note.thread for note in kept if note.checked_at < gap}
    admitted = gate.admit(tx, reader, [note.source for note in kept if note.checked_at >= gap])
    kept = [note for note in kept if note.source in admitted]

    sections = [
        Section(
            "Also posted in this thread, oldest first",
            [line_of(post) for post in posts if post.ts != job.root],
            pinned=[line_of(post) for post in posts if post.ts == job.root],
            has_gap=has_gap,
        ),
        Section("Notes kept for this channel", [f"<@{note.author}>: {note.text}" for note in kept]),
        Section(
            "Recently in other threads of this channel",
            [f"{'You' if e.kind == 'answer' else f'<@{e.author}>'}: {clip(t)}" for e, t in recent.items()],
        ),
    ]
    written = [
        *(line_of(post) for post in posts if not post.from_bot),
        *(note.text for note in kept),
        *(text for entry, text in recent.items() if entry.kind == "question"),
    ]
    return Background(sections, posts, "\n".join(written)), unchecked


def _forwarded_answers(tx: Tx, posts: Sequence[Post]) -> list[Entry]:
    """They have been admitted, so a check that finds a deletion behind one evicts this turn."""
    sources = [source for post in posts for source in gate.parts_of(tx, post) if source.kind == "answer"]
    return [entry for s in sources if (entry := ledger.find(tx, s.channel, s.id, "answer"))]


def _admit_chatter(tx: Tx, turn: Turn, chatter: _Chatter) -> tuple[list[Post], bool]:
    if not chatter.posts:
        return [], chatter.has_gap
    job = turn.job
    if any(not post.from_bot and post.author != turn.conversation.speaker for post in chatter.posts):
        conversations.change(tx, job.thread, crowded=True)
    # A question comes from memory or not at all, or trimming it would bring it back.
    asked = ledger.asked(tx, job.channel, [post.ts for post in chatter.posts])
    root = [post for post in chatter.posts if post.ts == job.root and post.ts not in asked]
    rest = [post for post in chatter.posts if post.ts != job.root and post.ts not in asked]
    admitted = gate.admit_posts(tx, turn.reader, [*root, *rest[-THREAD_POSTS:]])
    return admitted, chatter.has_gap or len(rest) > THREAD_POSTS
