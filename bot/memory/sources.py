"""What an answer's turn could have read, from the ledger alone.

The ledger knows when a conversation first read something, and not when that left its prompt. So the list
errs towards too much, as the trace does.
"""

from collections.abc import Collection
from typing import Literal, NamedTuple, get_args

from storage.sources import Source
from storage.tables import bans, ledger, notes, reads, replies
from storage.tables.ledger import Entry
from storage.transaction import Tx

# In the order of the list. The conversation is last, since it is usually the longest.
Role = Literal["question", "file", "note", "post", "other thread", "other channel", "conversation"]
NoSources = Literal["unknown", "notice", "unfinished", "erased", "unchecked"]


class Cited(NamedTuple):
    """A message to link to. For a file it is the post that carries it, and for an answer its first reply."""

    role: Role
    channel: str
    ts: str
    root: str
    author: str  # for an answer, the asker
    is_answer: bool = False


class Sources(NamedTuple):
    cited: list[Cited]  # by role, and newest first within one
    is_trimmed: bool  # memory no longer holds the answer's own text


def answer_shown_in(tx: Tx, channel: str, ts: str) -> Entry | NoSources:
    reply = replies.find(tx, channel, ts)
    if reply is None:
        return "unknown"
    answer = ledger.find(tx, channel, reply.question, "answer")
    if reply.is_notice or answer is None:
        return "notice"
    # A withdrawn reply that Slack still shows is not the answer that the ledger now describes.
    if reply.withdrawn or answer.state == "erased":
        return "erased"
    return "unfinished" if answer.state == "waiting" else answer


def sources_of(tx: Tx, answer: Entry) -> Sources:
    turn = answer.turn or 0
    earlier = [entry for entry in ledger.up_to_turn(tx, answer.conversation, turn) if entry != answer]
    own = {_key(e.source): e.source for e in earlier if e.state != "erased" and _is_in_slack(e)}
    read = {_key(r.source): r.source for r in reads.by(tx, answer.conversation) if r.turn <= turn}
    found = (read | own).values()
    forgotten = bans.banned(tx, found) | {source for source in read.values() if _is_erased(tx, source)}
    sources = set(found) - forgotten
    noted = {_key(note.source) for note in notes.in_channel(tx, answer.channel)} & read.keys()
    own_threads = {entry.thread for entry in earlier}

    def role_of(source: Source) -> Role:
        if source.channel != answer.channel:
            return "other channel"
        if source.kind == "post" and source.id == answer.ts:
            return "question"
        if _key(source) in noted:
            return "note"
        if _key(source) in own:
            return "conversation"
        return "post" if source.thread in own_threads else "other thread"

    posts = [source for source in sources if source.kind == "post"]
    with_files = {source.root for source in sources if source.kind == "file"}
    first_reply = _first_replies(tx, [source for source in sources if source.kind == "answer"])
    cited = [
        *(Cited(role_of(s), s.channel, s.id, s.root, s.author) for s in posts),
        *(Cited("file", s.channel, s.id, s.root, s.author) for s in posts if s.id in with_files),
        *(Cited(role_of(s), s.channel, ts, s.root, s.author, True) for s, ts in first_reply.items()),
    ]
    cited.sort(key=lambda each: (get_args(Role).index(each.role), -float(each.ts)))
    return Sources(cited, answer.state == "trimmed")


def _key(source: Source) -> tuple[str, str, str]:
    return source.kind, source.channel, source.id


def _is_in_slack(entry: Entry) -> bool:
    """Nobody posted a schedule's question, so there is nothing to link to."""
    return entry.kind == "answer" or entry.origin == "slack"


def _is_erased(tx: Tx, source: Source) -> bool:
    """An answer can be erased without a ban, as by an edit."""
    answer = ledger.find(tx, source.channel, source.id, "answer") if source.kind == "answer" else None
    return answer is not None and answer.state == "erased"


def _first_replies(tx: Tx, answers: Collection[Source]) -> dict[Source, str]:
    """An answer that never reached Slack has none."""
    posted = replies.in_threads(tx, {answer.thread for answer in answers})
    showing = sorted((r for r in posted if not (r.withdrawn or r.is_notice)), reverse=True)
    first = {(reply.channel, reply.question): reply.ts for reply in showing}
    return {a: first[a.channel, a.id] for a in answers if (a.channel, a.id) in first}
