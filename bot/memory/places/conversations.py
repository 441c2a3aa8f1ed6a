"""Questions with their files and forwarded copies, and answers with their tool traffic, in checkpoints."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

from langchain_core.messages import BaseMessage, RemoveMessage

from bot.agent import messages
from bot.agent.stored_files import copy_of
from bot.credentials.masking import read_alike
from bot.memory import checkpoint, gate
from bot.memory.places.place import (
    Counts,
    Edit,
    Enclosed,
    Exported,
    Forgotten,
    Limits,
    Place,
    Trimmed,
    exported_message,
)
from bot.model.provider_data import readable_reasoning
from bot.ports.reading import Post
from storage.errors import Unreadable
from storage.sources import Source, Thread
from storage.tables import bans, conversations, inbox, ledger, reads, replies, sent_files
from storage.tables.bans import Ban
from storage.tables.ledger import Entry
from storage.transaction import Tx


class Conversations(Place):
    columns = ("checkpoints.checkpoint", "checkpoint_blobs.blob", "writes.value", "checkpoint_writes.blob")

    def forget(self, tx: Tx, forgotten: Forgotten) -> Counts:
        """Only counts the attachments that go without their question. `checkpoint.clean` removes them."""
        counts = Counts()
        sources = {(read.source.kind, read.source.id) for read in forgotten.reads}
        for conversation in conversations.among(tx, {read.conversation for read in forgotten.reads}):
            with suppress(Unreadable):
                if conversation.dirty:  # the others hold no text
                    carriers = [
                        e.source for e in carriers_of_copies(tx, conversation.id, sources.__contains__)
                    ]
                    banned = bans.banned(tx, carriers)  # a large erasure has yet to reach these
                    counts[conversation.channel, "copies"] += sum(each not in banned for each in carriers)
        return counts

    def wordings(self, tx: Tx, post: Post) -> list[str]:
        _, stored = _question(tx, post)
        if not stored:
            return []
        return [messages.shown_text(stored), *(copy.text for copy in _detached(tx, stored, post))]

    def edit(self, tx: Tx, edit: Edit) -> Counts:
        counts = _reword(tx, edit) if edit.is_newest else Counts()
        source = gate.source_of(edit.post)
        for conversation in conversations.holding_text(tx, {r.conversation for r in reads.of(tx, [source])}):
            copies = [
                RemoveMessage(str(message.id))
                for unit in checkpoint.held(tx, conversation, erasing=True).values()
                for message in unit
                if messages.attached(message) == (source.kind, source.id)
                and edit.outdates(message.text.partition("\n")[2])  # the first line names its author
            ]
            if copies:
                checkpoint.revise(tx, conversation.id, copies)
                counts[conversation.channel, "copies"] += len(copies)
        return counts

    def sources(self, tx: Tx, thread: Thread) -> set[Source]:
        entries = [entry for entry in ledger.in_thread(tx, thread) if not entry.traced]
        answered = {entry.ts for entry in entries if entry.kind == "answer"}
        posted = [r.ts for r in replies.in_thread(tx, thread) if r.question in answered and not r.withdrawn]
        return {
            *(entry.source for entry in entries if entry.kind == "question" and entry.origin == "slack"),
            *(Source("post", thread.channel, ts, thread.root, "") for ts in posted),
            *(read.source for read in reads.from_thread(tx, thread) if read.source.kind == "post"),
        }

    def export(self, tx: Tx, whose: Ban) -> list[Exported]:
        held = checkpoint.load(tx, ledger.stored_under(tx, whose))
        return [_exported(tx, entry, unit) for entry, unit in held.items()]

    def trim(self, tx: Tx, channel: str, limits: Limits) -> Trimmed:
        stored = ledger.stored(tx, channel=channel)
        excess = {
            e for place, e in enumerate(reversed(stored)) if place >= limits.keep or e.at < limits.oldest
        }
        unanswered = set(inbox.unanswered(tx).values())  # their answers are still needed for delivery
        dropped = [entry for entry in excess if (channel, entry.ts) not in unanswered]
        ledger.change(tx, dropped, state="trimmed")
        for conversation in {entry.conversation for entry in dropped}:
            conversations.change(tx, conversation, dirty=True)
        return Trimmed(
            Counter(f"{entry.kind}s" for entry in dropped),
            min((entry.at for entry in stored if entry not in excess), default=None),
            is_complete=len(dropped) == len(excess),
        )

    def count(self, tx: Tx, channel: str | None, author: str | None) -> Counts:
        """An answer counts as its asker's."""
        found = ledger.count_stored(tx, channel=channel, author=author)
        return Counts({(place, f"{kind}s"): amount for place, kind, amount in found})


def carriers_of_copies(tx: Tx, conversation: str, is_lost: Callable[[tuple[str, ...]], bool]) -> list[Entry]:
    """A stored question for each of its attachments that goes. `is_lost` gets a source's kind and id."""

    def goes(message: BaseMessage) -> bool:
        named = messages.attached(message)
        sent = sent_files.find(tx, named[1]) if named[:1] == ("file",) else None
        stands_for = (named, copy_of(message), ("answer", sent.question) if sent else ())
        return any(map(is_lost, filter(None, stands_for)))

    staying = {e.ts: e for e in ledger.in_conversation(tx, conversation, "stored") if e.kind == "question"}
    held = messages.messages_in(checkpoint.open_stored(tx, conversation)) if staying else []
    return [
        staying[ts] for message in held if (ts := messages.unit_of(message).ts) in staying and goes(message)
    ]


def differing_from_stored(tx: Tx, posts: Collection[Post]) -> set[Post]:
    """The stored questions among them that no longer read as stored. It opens each conversation once."""
    asked = {entry: post for post in posts if (entry := ledger.find(tx, post.channel, post.ts, "question"))}
    held = ((asked[entry], stored) for entry, stored in checkpoint.load(tx, asked).items())
    return {
        post
        for post, stored in held
        if not read_alike(messages.shown_text(stored), post.text) or _detached(tx, stored, post)
    }


def _question(tx: Tx, post: Post) -> tuple[Entry | None, list[BaseMessage]]:
    entry = ledger.find(tx, post.channel, post.ts, "question")
    return entry, checkpoint.load(tx, [entry], erasing=True).get(entry, []) if entry else []


def _detached(tx: Tx, stored: Sequence[BaseMessage], post: Post) -> list[BaseMessage]:
    """The stored copies that were taken off the post, with their files. Its own leave only by deletion."""
    kept = {(source.kind, source.id) for source in gate.parts_of(tx, post)}
    named = ((message, copy_of(message) or messages.attached(message)) for message in stored)
    return [message for message, source in named if source and source[0] != "file" and source not in kept]


def _reword(tx: Tx, edit: Edit) -> Counts:
    post = edit.post
    reads.revise(tx, gate.source_of(post), edit.since)
    question, stored = _question(tx, post)
    if question is None:
        return Counts()
    # A trimmed question that has missed an edit keeps its revision, so that a check finds it out of date.
    if question.state != "trimmed" or question.revision >= edit.since:
        ledger.change(tx, [question], revision=post.revision)
    detached = [RemoveMessage(str(copy.id)) for copy in _detached(tx, stored, post)]
    if stored and not detached and messages.shown_text(stored) == post.text:
        return Counts()
    if stored:
        checkpoint.revise(tx, question.conversation, [messages.question(post), *detached])
    return Counts({(post.channel, "edited"): int(bool(stored))})


def exported_from(tx: Tx, entries: Collection[Entry]) -> list[Exported]:
    """Oldest first."""
    entries = sorted(entries, key=lambda entry: (entry.at, entry.kind == "answer"))
    return [_exported(tx, entry, unit) for entry, unit in checkpoint.load(tx, entries).items()]


def _exported(tx: Tx, entry: Entry, unit: Sequence[BaseMessage]) -> Exported:
    text = messages.shown_text(unit)
    if entry.kind == "answer":
        reasoning = "\n\n".join(filter(None, map(readable_reasoning, unit)))
        more = {"reasoning": reasoning} if reasoning else {}
        return exported_message(entry, (), text=text, tool_uses=messages.tool_uses(unit), **more)
    attachments = [message for message in unit if messages.attached(message)]
    enclosed = _enclosed(tx, entry, attachments) if attachments else []
    return exported_message(entry, enclosed, text=text, enclosures=[str(m.text) for m in attachments])


def _enclosed(tx: Tx, question: Entry, attachments: Sequence[BaseMessage]) -> list[Enclosed]:
    read: dict[tuple[str, ...], Source] = {
        (each.source.kind, each.source.id): each.source for each in reads.by(tx, question.conversation)
    }
    found = []
    for message in attachments:
        kind, name = named = messages.attached(message)
        unread = Source.file(name, "") if kind == "file" else Source("post", question.channel, name, "", "")
        source = read.get(named, unread)
        if copy := copy_of(message):
            found.append(Enclosed(source, read[copy].author if copy in read else ""))
        else:
            found.append(Enclosed(source, question.author if kind == "file" else source.author))
    return found
