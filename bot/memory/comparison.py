"""What must be compared with Slack after an outage, and what a listing shows to have changed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bot.memory import waiting
from bot.memory.places import PLACES
from bot.memory.places.conversations import differing_from_stored
from bot.ports.reading import Post
from storage.sources import ANYWHERE, Source, Thread
from storage.tables import (
    channel_reads,
    conversations,
    gaps,
    inbox,
    ledger,
    reads,
    replies,
    sent_files,
    threads,
)
from storage.tables.bans import Ban
from storage.transaction import Tx


@dataclass
class Needs:
    """What must agree with Slack before a conversation may be used."""

    gap: int
    channel: str
    is_retried: bool  # Slack will still send every event that the conversation has missed
    conversations: dict[str, str] = field(default_factory=dict)  # to their channels; empty if all is checked
    threads: dict[Thread, None] = field(default_factory=dict)  # to be listed, its own first
    roots: set[Source] = field(default_factory=set)  # top-level posts; one page of history shows hundreds
    is_partial: bool = False  # it rests on more conversations than were asked for


def needs_of(tx: Tx, conversation_id: str, most_if_retried: int | None) -> Needs:
    """Follows the conversation's reads through every conversation that is still unchecked."""
    outages, first = gaps.state(tx), conversations.find(tx, conversation_id)
    if first is None:
        return Needs(outages.last, "", is_retried=False)
    needs = Needs(outages.last, first.channel, is_retried=first.checked >= outages.last_lossy)
    pending, unread = [first.id], waiting.attachments(tx)
    while pending:
        conversation = conversations.get(tx, pending.pop())
        if conversation.checked >= needs.gap or conversation.id in needs.conversations:
            continue
        if needs.is_retried and len(needs.conversations) == most_if_retried:
            needs.is_partial = True
            break
        needs.conversations[conversation.id] = conversation.channel
        needs.threads |= dict.fromkeys(threads.of_conversation(tx, conversation.id))
        sources = [read.source for read in reads.by(tx, conversation.id)]
        for source in sources + [source for job, source in unread if job.lane == conversation.id]:
            if source.kind == "answer":
                pending += filter(None, [threads.conversation_of(tx, source.thread)])
            elif source.kind == "post" and source.id == source.root:
                needs.roots.add(source)
            elif source.kind == "post":
                needs.threads[source.thread] = None
    needs.roots = {root for root in needs.roots if root.thread not in needs.threads}
    return needs


def needs_of_roots(tx: Tx, questions: Collection[ledger.Entry]) -> Needs:
    """For top-level questions of one channel, without the rest of their conversations."""
    outages = gaps.state(tx)
    found = conversations.among(tx, {question.conversation for question in questions})
    unchecked = {each.id: each for each in found if each.checked < outages.last}
    return Needs(
        outages.last,
        next((question.channel for question in questions), ""),
        is_retried=all(each.checked >= outages.last_lossy for each in unchecked.values()),
        roots={question.source for question in questions if question.conversation in unchecked},
    )


def expected_in(tx: Tx, thread: Thread) -> set[Source]:
    """Not a reply that is still being written: Slack does not say whether it lists an open stream."""
    unfinished = inbox.unanswered(tx)
    open_ = {reply.ts for reply in replies.in_thread(tx, thread) if reply.job in unfinished}
    sources = {source for place in PLACES for source in place.sources(tx, thread)}
    finished = {source for source in sources if source.id not in open_}
    sent = sent_files.carried_by(tx, [(source.channel, source.id) for source in finished])
    return with_files(tx, finished) | {file.source for file in sent}


class QuietThread(NamedTuple):
    """A thread with no replies but the bot's, as most of a DM's are. Nobody can edit those, and the root
    says how many there are, so one page of history stands in for the listings of hundreds."""

    thread: Thread
    at_root: set[Source]
    replies: list[str]

    def agrees_with(self, posts: Mapping[str, Post]) -> bool:
        root = posts.get(self.thread.root)
        expected = (len(self.replies), max(self.replies, key=float, default=""))
        return root is not None and (root.replies, root.latest_reply) == expected


def as_quiet(tx: Tx, thread: Thread) -> QuietThread | None:
    known = threads.find(tx, thread)
    ours = [reply.ts for reply in replies.in_thread(tx, thread) if not reply.withdrawn]
    expected = {source for source in expected_in(tx, thread) if source.id not in ours}
    at_root = {s for s in expected if thread.root == (s.root if s.kind == "file" else s.id)}
    return (
        QuietThread(thread, at_root, ours)
        if known and not known.has_chatter and at_root == expected
        else None
    )


def with_files(tx: Tx, sources: Collection[Source]) -> set[Source]:
    """The sources, and the files of theirs that any conversation has read, if only by name."""
    posts = {source.id for source in sources if source.kind == "post"}
    return {*sources, *(read.source for read in reads.of_files_in(tx, posts))}


def deleted_files(expected: Collection[Source], posts: Mapping[str, Post]) -> list[Ban]:
    return [
        Ban("file", ANYWHERE, file.id)
        for file in expected
        if file.kind == "file" and (post := posts.get(file.root)) and not post.may_be_retitled
        if all(shown.id != file.id for shown in post.files)
    ]


def edited_posts(tx: Tx, expected: Collection[Source], posts: Mapping[str, Post]) -> set[Post]:
    present = [(source, posts[source.id]) for source in expected if source.id in posts]
    theirs = [(source, post) for source, post in present if not (post.ours or post.may_be_retitled)]
    revised = {post for source, post in theirs if float(post.revision or 0) > float(source.revision or 0)}
    return revised | differing_from_stored(tx, {post for _, post in theirs} - revised)


def note_return(tx: Tx, channel: str) -> None:
    """Memory outlasts the bot's absence from an archived channel, and no deletion was reported meanwhile."""
    with_memory = conversations.unchecked(tx, gaps.state(tx).last + 1)
    if channel_reads.readers_of(tx, channel) or any(each.channel == channel for each in with_memory):
        gaps.note(tx, lossy=True)


def note_chatter(tx: Tx, thread: Thread, posts: Sequence[Post]) -> None:
    """Records from a listing that others have posted in a thread, since no event may have said so."""
    known = threads.find(tx, thread)
    asked = ledger.asked(tx, thread.channel, [post.ts for post in posts])
    chatter = [post for post in posts if not post.ours and post.ts not in asked]
    if known and chatter:
        crowded = known.crowded or any(not post.from_bot and post.author != known.speaker for post in chatter)
        if (known.has_chatter, known.crowded) != (True, crowded):
            threads.change(tx, thread, has_chatter=True, crowded=crowded)
