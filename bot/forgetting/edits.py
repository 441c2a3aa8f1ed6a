"""An edit replaces the stored text, and erases only what repeats the distinctive words that it removed."""

from collections.abc import Sequence

from langchain_core.messages import BaseMessage, RemoveMessage

from bot.agent import messages
from bot.forgetting import trace
from bot.forgetting.changeset import Cause, Changeset
from bot.memory import checkpoint, gate, waiting
from bot.ports import Post
from bot.words import distinctive, words_in
from storage.tables import bans, conversations, inbox, ledger, notes, reads
from storage.tables.bans import Ban, Source
from storage.tables.ledger import Entry
from storage.transaction import Tx


def apply_edit(tx: Tx, post: Post, previous: Post | None, at: float | None) -> None:
    """`at` orders Slack's events. It and `previous` are None for an edit found by reading the thread."""
    source = gate.source_of(post)
    last = bans.last_edit(tx, post.channel, post.ts)
    if at == last or bans.banned(tx, [source]):
        return
    erasure = Changeset(tx)
    question = ledger.find(tx, post.channel, post.ts, "question")
    stored = checkpoint.load(tx, [question]).get(question, []) if question else []
    reported = [previous.text, *(copy.text for copy in lost_copies(previous, post))] if previous else []
    earlier = reported + _held_texts(tx, question, stored, post)
    if not bans.outdated(tx, [source]) and (at is None or at > last):
        bans.note_edit(tx, post.channel, post.ts, post.revision, at or max(last, float(post.revision or 0)))
        _replace(tx, erasure, post, previous.revision if previous else "", question, stored)
    else:  # overtaken by a newer edit, which cannot know the words that this one removed
        earlier = reported or [""]

    removed = distinctive(" ".join(earlier)) - words_in(post.text)
    if removed or not earlier:
        erasure.scrub_anyway()
        readers = trace.readers_of(tx, [source])
        reach = trace.follow(tx, [*readers, *trace.own_readers([question] if question else [])])
        if earlier:
            erasure.quoting(reach, removed)
        else:  # the old text was never stored, so any answer that read it may repeat it
            erasure.all_of(reach)
        for reader in readers:
            _drop_copies(tx, erasure, reader, source, removed)
        _drop_waiting_copies(tx, erasure, source, removed)
    erasure.queue(Cause("slack", post.channel, "edit"))


def lost_copies(before: Post, after: Post) -> list[Post]:
    """The forwarded or linked messages that were taken off a post."""
    kept = {(copy.channel, copy.ts) for copy in after.copies}
    return [copy for copy in before.copies if (copy.channel, copy.ts) not in kept]


def detached_copies(tx: Tx, stored: Sequence[BaseMessage], post: Post) -> list[BaseMessage]:
    """The same among a stored question's messages. A file leaves a post only by being deleted."""
    kept = {(source.kind, source.id) for source in gate.parts_of(tx, post)}
    named = ((message, messages.enclosed(message)) for message in stored)
    return [message for message, source in named if source and source[0] != "file" and source not in kept]


def _held_texts(tx: Tx, question: Entry | None, stored: Sequence[BaseMessage], post: Post) -> list[str]:
    if stored:
        return [messages.shown_text(stored), *(copy.text for copy in detached_copies(tx, stored, post))]
    jobs = waiting.jobs_for(tx, question.thread, question.ts) if question else []
    return [held.text for held in map(waiting.post_of, jobs) if held]


def _replace(
    tx: Tx, erasure: Changeset, post: Post, since: str, question: Entry | None, stored: Sequence[BaseMessage]
) -> None:
    """What knows a revision before `since` has missed an edit, and must go on looking out of date."""
    source = gate.source_of(post)
    reads.revise(tx, source, since)
    notes.revise(tx, source)
    quoted = notes.under(tx, Ban("message", post.channel, post.ts))
    erasure.notes([note for note in quoted if note.text not in post.text])
    if question is None:
        return
    if question.state != "trimmed" or question.revision >= since:
        ledger.change(tx, [question], revision=post.revision)
    detached = [RemoveMessage(str(copy.id)) for copy in detached_copies(tx, stored, post)]
    if stored and not detached and messages.shown_text(stored) == post.text:
        return
    erasure.count(post.channel, "edited", int(question.state != "trimmed"))
    if question.turn is not None:
        erasure.seize([question.thread])
    if question.state == "stored":
        checkpoint.revise(tx, conversations.get(tx, question.thread), [messages.question(post), *detached])
    elif question.state == "waiting":
        for job in waiting.jobs_for(tx, question.thread, post.ts):
            inbox.change(tx, job.id, **waiting.columns(tx, post))


def _is_outdated(copy: str, removed: set[str]) -> bool:
    return not removed or not words_in(copy).isdisjoint(removed)


def _drop_copies(tx: Tx, erasure: Changeset, reader: gate.TurnKey, source: Source, removed: set[str]) -> None:
    conversation = conversations.get(tx, reader.thread)
    copies = [
        RemoveMessage(str(message.id))
        for unit in checkpoint.held(tx, conversation).values()
        for message in unit
        if messages.enclosed(message) == (source.kind, source.id) and _is_outdated(message.text, removed)
    ]
    checkpoint.revise(tx, conversation, copies)
    erasure.count(reader.thread.channel, "copies", len(copies))


def _drop_waiting_copies(tx: Tx, erasure: Changeset, source: Source, removed: set[str]) -> None:
    def outdated(copy: Post) -> bool:
        return (copy.channel, copy.ts) == (source.channel, source.id) and _is_outdated(copy.text, removed)

    for job in waiting.drop_copies(tx, outdated):
        erasure.count(job.channel, "copies")
