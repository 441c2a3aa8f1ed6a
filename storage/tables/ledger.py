"""A text-free row for every question and answer. The rows outlive the text."""

from collections.abc import Collection, Mapping
from typing import Any, Literal, NamedTuple

from sqlalchemy import Executable, bindparam, delete, exists, func, or_, select, union, update

from storage import batches, rows
from storage.schema import conversations, messages, reads, replies
from storage.sources import ANYWHERE, Source, Thread
from storage.tables.bans import Ban
from storage.tables.packs.unpacking import HAS_NEWER, find_or_unpack, questions_since, unpack, unpack_since
from storage.transaction import Tx

Kind = Literal["question", "answer"]
State = Literal["waiting", "stored", "trimmed", "erased"]  # "trimmed" covers the never stored too
Origin = Literal["slack", "schedule"]  # only a question from Slack can be compared with a post there

m = messages.c
OLDEST_FIRST = (m.at, m.kind.desc())  # a question comes before its answer

_IS_TAKEN = or_(m.state == "waiting", m.turn.is_not(None))  # the question was not refused
_NEWEST = (
    select(messages).where(m.state == bindparam("state")).order_by(m.at.desc()).limit(bindparam("limit"))
)
_NEWEST_IN_CONVERSATION = _NEWEST.where(m.conversation == bindparam("conversation"))
_TOP_LEVEL_QUESTIONS = select(messages).where(
    m.channel == bindparam("channel"),
    or_(m.state == "stored", m.state == "waiting"),
    m.at >= bindparam("since"),
    m.at < bindparam("before"),
    m.kind == "question",
    m.ts == m.thread,
    m.origin == "slack",
)
_COUNT_QUESTIONS = select(func.count(), HAS_NEWER).where(
    m.author == bindparam("author"),
    m.at > bindparam("since"),
    m.at <= bindparam("until"),
    m.kind == "question",
    m.origin == "slack",
    _IS_TAKEN,
)
_HAS_TRIMMED_TURNS = select(
    exists().where(
        m.conversation == bindparam("conversation"),
        m.state == "trimmed",
        m.kind == "question",
        replies.c.channel == m.channel,
        replies.c.thread == m.thread,
        replies.c.question == m.ts,
        ~replies.c.is_notice,
    )
)
_CHANGE = update(messages).where(batches.among(m.ts, channel=m.channel), m.kind == bindparam("of_kind"))


class Entry(NamedTuple):
    channel: str
    ts: str  # the question's, for its answer too
    kind: Kind
    root: str
    conversation: str
    author: str  # the asker, for an answer too
    at: float
    turn: int | None = None  # the first turn that read a question, or the one that wrote an answer
    state: State = "waiting"
    traced: bool = False  # all that came from it has been erased
    keeps_tools: bool = True
    revision: str = ""
    origin: Origin = "slack"
    may_quote: bool = False  # the narrow rule reached this answer after its trim, and had no text to search

    @property
    def thread(self) -> Thread:
        return Thread(self.channel, self.root)

    @property
    def source(self) -> Source:
        if self.kind == "answer":
            return Source("answer", self.channel, self.ts, self.root, self.author)
        return Source("post", self.channel, self.ts, self.root, self.author, self.revision)


def _all(tx: Tx, query: Executable, **parameters: Any) -> list[Entry]:
    return [Entry(*row) for row in tx.connection.execute(query, parameters)]


def add(tx: Tx, entry: Entry) -> None:
    rows.add(tx, messages, entry)


def find(tx: Tx, channel: str, ts: str, kind: Kind) -> Entry | None:
    return turn_of(tx, channel, ts).get(kind)


def turn_of(tx: Tx, channel: str, ts: str) -> dict[Kind, Entry]:
    """A question and its answer, as far as they exist."""
    found = find_or_unpack(tx, messages, "own", channel=channel, ts=ts)
    return {row.kind: Entry(*row) for row in found}


def asked(tx: Tx, channel: str, posts: Collection[str], *, with_refused: bool = True) -> set[str]:
    """Those of the posts that are questions to the bot. A refused one was never read by a turn."""
    unpack(tx, "own", [(channel, ts) for ts in posts])
    query = select(m.ts).where(m.channel == channel, m.ts.in_(posts), m.kind == "question")
    return set(tx.connection.scalars(query if with_refused else query.where(_IS_TAKEN)))


def change(tx: Tx, entries: Collection[Entry], **values: Any) -> None:
    for kind in {entry.kind for entry in entries}:
        keys = [(entry.channel, entry.ts) for entry in entries if entry.kind == kind]
        batches.run(tx, _CHANGE, keys, of_kind=kind, **values)


def in_thread(tx: Tx, thread: Thread) -> list[Entry]:
    return [Entry(*row) for row in find_or_unpack(tx, messages, "own", **thread.key)]


def in_conversation(tx: Tx, conversation: str, state: State) -> list[Entry]:
    return [Entry(*row) for row in rows.find(tx, messages, conversation=conversation, state=state)]


def newest_in(tx: Tx, conversation: str, state: State, limit: int) -> list[Entry]:
    return _all(tx, _NEWEST_IN_CONVERSATION, conversation=conversation, state=state, limit=limit)


def is_newest(tx: Tx, question: Entry) -> bool:
    """Whether its conversation has no later question, other than erased ones."""
    not_erased = m.state.in_(("waiting", "stored", "trimmed"))
    later = (m.conversation == question.conversation, not_erased, m.at > question.at, m.kind == "question")
    return not tx.connection.scalar(select(exists().where(*later)))


def has_trimmed_turns(tx: Tx, conversation: str) -> bool:
    """Whether memory has dropped a question that was answered. A refused one is "trimmed" too."""
    return bool(tx.connection.scalar(_HAS_TRIMMED_TURNS, {"conversation": conversation}))


def up_to_turn(tx: Tx, conversation: str, turn: int) -> list[Entry]:
    """The questions that the conversation had read by that turn, and the answers that it had written."""
    return _all(tx, select(messages).where(m.conversation == conversation, m.turn <= turn))


def answers_since(tx: Tx, turns: Mapping[str, int], *, with_traced: bool = False) -> list[Entry]:
    """Each conversation's answers from its turn on. The model wrote a run's question too, so it counts."""
    is_written = or_(m.kind == "answer", m.origin == "schedule")
    query = select(messages).where(is_written, m.turn >= min(turns.values(), default=0))
    query = query if with_traced else query.where(~m.traced)
    found = (Entry(*row) for row in batches.fetch(tx, query.where(batches.among(m.conversation)), turns))
    return [entry for entry in found if (entry.turn or 0) >= turns[entry.conversation]]


def stored(tx: Tx, *, channel: str | None = None, author: str | None = None) -> list[Entry]:
    """What memory holds, oldest first."""
    wanted = rows.given(messages, channel=channel, author=author)
    return _all(tx, select(messages).where(m.state == "stored", *wanted).order_by(*OLDEST_FIRST))


def stored_under(tx: Tx, ban: Ban) -> list[Entry]:
    conditions = ban.conditions(channel=m.channel, ts=m.ts, thread=m.thread, author=m.author)
    return _all(tx, select(messages).where(*conditions, m.state == "stored").order_by(*OLDEST_FIRST))


def count_stored(tx: Tx, *, channel: str | None, author: str | None) -> list[tuple[str, Kind, int]]:
    """By channel and kind."""
    wanted = rows.given(messages, channel=channel, author=author)
    query = select(m.channel, m.kind, func.count()).where(m.state == "stored", *wanted)
    return [(row[0], row[1], row[2]) for row in tx.connection.execute(query.group_by(m.channel, m.kind))]


def asked_before(tx: Tx, question: Entry, *, seconds: float, limit: int) -> list[Entry]:
    """Its author's last top-level questions in that channel which hold text, oldest first."""
    if question.origin != "slack":
        return []
    # Given the author, SQLite would go through that person's messages in every channel.
    span = {"since": question.at - seconds, "before": question.at}
    found = _all(tx, _TOP_LEVEL_QUESTIONS, channel=question.channel, **span)
    return sorted((e for e in found if e.author == question.author), key=lambda entry: entry.at)[-limit:]


def last_question_in(tx: Tx, channel: str, *, since: float, before: float) -> Entry | None:
    unpack_since(tx, channel, since)
    span = (m.channel == channel, m.kind == "question", m.origin == "slack", m.at >= since, m.at < before)
    return next(iter(_all(tx, select(messages).where(*span).order_by(m.at.desc()).limit(1))), None)


def count_questions(tx: Tx, author: str, since: float, until: float) -> int:
    """Refused ones do not count, or someone who keeps trying would never be let in again."""
    span = {"author": author, "since": since, "until": until}
    count, has_packs = tx.connection.execute(_COUNT_QUESTIONS, span).one()
    packed = _packed_questions(tx, author, since) if has_packs else []
    return count + sum(entry.at <= until and entry.turn is not None for entry in packed)


def asked_by(tx: Tx, author: str, *, since: float, limit: int) -> list[Entry]:
    """Their newest questions, refused ones too."""
    theirs = select(messages).where(
        m.author == author, m.at > since, m.kind == "question", m.origin == "slack"
    )
    found = _all(tx, theirs.order_by(m.at.desc()).limit(limit)) + _packed_questions(tx, author, since)
    return sorted(found, key=lambda entry: -entry.at)[:limit]


def _packed_questions(tx: Tx, author: str, since: float) -> list[Entry]:
    return [Entry(*(row[column.name] for column in m)) for row in questions_since(tx, author, since)]


def under(tx: Tx, ban: Ban) -> list[Entry]:
    """The questions that a ban names and whose trace is still to be followed."""
    if ban.scope == "file":
        return []
    if ban.scope in ("message", "thread"):
        unpack(tx, "own", [(ban.channel, ban.id)])
    conditions = ban.conditions(channel=m.channel, ts=m.ts, thread=m.thread, author=m.author)
    return _all(tx, select(messages).where(*conditions, m.kind == "question", ~m.traced))


def retire_dormant(tx: Tx, channel: str, until: float) -> None:
    """For a channel that is being forgotten whole: marks as erased, in bulk, the rows that lead to no text.

    Most of an old channel is such rows. The conversations that this leaves must still be traced.
    """
    c, r, other = conversations.c, reads.c, messages.alias()
    here = None if channel == ANYWHERE else channel
    is_live = or_(other.c.state.in_(("waiting", "stored")), other.c.at > until)
    live = union(
        select(other.c.conversation).where(*rows.given(other, channel=here), is_live),
        select(c.id).where(c.running > 0),
    )
    dormant = select(c.id).where(*rows.given(conversations, channel=here), c.id.not_in(live))
    tx.connection.execute(delete(reads).where(r.conversation.in_(dormant)))
    is_read = exists().where(r.source_channel == m.channel, r.source_thread == m.thread)
    unread = (m.conversation.in_(dormant), ~m.traced, ~is_read)
    tx.connection.execute(update(messages).where(*unread).values(state="erased", traced=True))
