"""Every piece of text that the store holds, with what it says of its own origin.

The reader shows what the ledger permits. This goes by the raw rows instead, so it finds what an erasure
has missed. The ledger only fills in an origin that a piece does not carry.
"""

import asyncio
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, Literal, TypeVar

from langchain_core.messages import BaseMessage

from bot.agent import messages, stored_files
from bot.agent.file_results import part_in
from bot.channels.policy import is_dm
from bot.evidence.strings import leaves, strings_in
from bot.memory import checkpoint, gate, waiting
from bot.memory.places import PLACES
from bot.model.provider_data import has_reasoning
from storage import raw
from storage.errors import MissingKey, StorageFailure, Unreadable
from storage.sources import Source
from storage.store import Store
from storage.tables import conversations, ledger, reads, sent_files
from storage.transaction import Row, Tx

T = TypeVar("T")

What = Literal[
    "question",
    "answer",
    "tool traffic",
    "forwarded copy",
    "file text",
    "note",
    "schedule",
    "channel's prompt",
    "about me",
    "other data",
]

UNKNOWN = ""  # in place of a channel, a thread or an author
FORWARDED_FROM = re.compile(r"\A\[Forwarded from <@(\w+)>\]")
_AT_ONCE = 48  # conversations


@dataclass(frozen=True)
class Piece:
    what: What
    column: str
    content: object = field(repr=False)
    part_of: Source | None = None  # the question, answer or post that it goes with
    copy_of: Source | None = None  # the message that was forwarded, or the answer that sent the file
    file: str = ""
    conversation: str = ""
    is_outdated: bool = False  # it is not in its conversation's newest checkpoint
    has_reasoning: bool = False
    key: object = None  # of its row: a note's or a schedule's id, a channel or a person
    saved_at: float = 0  # of an `about me`

    def __str__(self) -> str:
        """By ids alone."""
        if of := self.part_of:
            name = f"{of.id} in {of.channel or 'an unknown channel'}"
            name += f", asked by {of.author}" * bool(of.author) + f", file {self.file}" * bool(self.file)
        else:
            name = str(self.key or self.conversation)
        return f"{self.what}: {name} ({self.column}{', not the newest' * self.is_outdated})"


@dataclass
class Examined(Generic[T]):
    findings: list[T] = field(default_factory=list)
    pieces: int = 0
    damage: list[str] = field(default_factory=list)  # what could not be read


Judge = Callable[[Tx, Piece], Iterable[T]]


async def examine(store: Store, judge: Judge[T]) -> Examined[T]:
    """In short transactions, so that a running bot's scrubs need not wait for all of it."""
    whole = Examined[T]()

    async def visit(name: str, pieces: Callable[[Tx, str, list[str]], Iterable[Piece]], key: str) -> None:
        def read(tx: Tx) -> Examined[T]:
            damage: list[str] = []
            held = list(pieces(tx, key, damage))
            return Examined([found for piece in held for found in judge(tx, piece)], len(held), damage)

        try:
            part = await store.read(read)
        except MissingKey:
            raise
        except StorageFailure:
            part = Examined(damage=[name])
        whole.findings += part.findings
        whole.pieces += part.pieces
        whole.damage += part.damage

    # The inbox comes first, since a question moves from there into its checkpoint.
    for column in sorted({column for place in PLACES for column in place.columns} - raw.CHECKPOINT_COLUMNS):
        await visit(column, _in_rows, column)
    try:
        threads = await store.read(raw.thread_ids)
    except StorageFailure:
        threads = []
        whole.damage.append("the list of conversations")
    for start in range(0, len(threads), _AT_ONCE):
        some = threads[start : start + _AT_ONCE]
        await asyncio.gather(*(visit(f"the conversation {each}", _in_checkpoints, each) for each in some))
    return whole


def _in_rows(tx: Tx, column: str, damage: list[str]) -> Iterator[Piece]:
    table = column.removesuffix(".text")
    for row, text in raw.text_rows(tx, raw.TEXT_TABLES[table]):
        try:
            yield from _ROWS[table](tx, row, Piece("other data", column, text, key=row[0]))
        except (ValueError, TypeError):
            yield Piece("other data", column, text, key=row[0])
            text = None
        if text is None:
            damage.append(f"{column} of {row[0]}")


def _waiting(tx: Tx, row: Row, whole: Piece) -> Iterator[Piece]:
    post = waiting.parsed(str(whole.content), row.channel)
    question = replace(whole, part_of=gate.source_of(post), conversation=row.lane)
    yield replace(question, what="question", content=replace(post, copies=(), files=()))
    for file in post.files:
        yield replace(question, what="file text", content=file, file=file.id)
    for copy in post.copies:
        forwarded = replace(question, copy_of=gate.source_of_copy(tx, copy, post))
        yield replace(forwarded, what="forwarded copy", content=replace(copy, files=()))
        for file in copy.files:
            yield replace(forwarded, what="file text", content=file, file=file.id)


def _note(tx: Tx, row: Row, whole: Piece) -> Iterator[Piece]:
    source = Source("post", row.channel, row.ts, row.thread, row.author, row.revision)
    yield replace(whole, what="note", part_of=source, conversation=row.conversation)


def _schedule(tx: Tx, row: Row, whole: Piece) -> Iterator[Piece]:
    answer = Source("answer", row.channel, row.ts, row.thread, row.owner)
    yield replace(whole, what="schedule", part_of=answer, conversation=row.conversation)


_ROWS: Mapping[str, Callable[[Tx, Row, Piece], Iterable[Piece]]] = {
    "inbox": _waiting,
    "notes": _note,
    "schedules": _schedule,
    "prompts": lambda tx, row, whole: [replace(whole, what="channel's prompt")],
    "preferences": lambda tx, row, whole: [replace(whole, what="about me", saved_at=row.at)],
}


def _in_checkpoints(tx: Tx, conversation: str, damage: list[str]) -> Iterator[Piece]:
    values = raw.checkpoint_values(tx, conversation)
    found = [(value.column, leaf) for value in values for leaf in leaves(value.content, BaseMessage)]
    held = [(column, leaf) for column, leaf in found if isinstance(leaf, BaseMessage)]
    origins = _Origins(tx, conversation, [message for _, message in held if _is_ours(message)])
    if origins.is_damaged or any(v.is_damaged for v in values) or not all(_is_ours(m) for _, m in held):
        damage.append(f"the conversation {conversation}")
    yield from (origins.piece(column, message) for column, message in held if _is_ours(message))
    for column in dict.fromkeys(column for column, _ in found):
        rest = [*strings_in([leaf for of, leaf in found if of == column and not _is_ours(leaf)])]
        yield Piece("other data", column, rest, conversation=conversation)


def _is_ours(message: object) -> bool:
    return isinstance(message, BaseMessage) and bool(re.match(r"\d+\.\d+/\w", str(message.id)))


class _Origins:
    """Of the messages in one conversation's checkpoints."""

    def __init__(self, tx: Tx, conversation: str, held: Sequence[BaseMessage]) -> None:
        self._tx, self._conversation = tx, conversation
        # An orphan has no row, but its id is made of the team, channel and thread that began it.
        began = [*conversation.split(":"), UNKNOWN, UNKNOWN]
        row = conversations.find(tx, conversation)
        self._channel, self._root = row.channel if row else began[1], began[2]
        self._asked = {messages.unit_of(m).ts: m for m in held if str(m.id).endswith("/question")}
        self._read = {(r.source.kind, r.source.id): r.source for r in reads.by(tx, conversation)}
        self._copies = {messages.attached(message): message for message in held}
        try:
            self._newest = {m.id: m for m in messages.messages_in(checkpoint.open_stored(tx, conversation))}
            self.is_damaged = False
        except Unreadable:
            self._newest, self.is_damaged = {}, True

    def piece(self, column: str, message: BaseMessage) -> Piece:
        unit, attached = messages.unit_of(message), messages.attached(message)
        piece = Piece(
            unit.kind,
            column,
            message,
            self._source_of(unit),
            conversation=self._conversation,
            is_outdated=self._newest.get(message.id) != message,
            has_reasoning=has_reasoning(message),
        )
        if message.type == "tool" or getattr(message, "tool_calls", None):
            part = part_in(message)
            return replace(piece, what="tool traffic", file=part.id if part else "")
        if attached[:1] == ("file",):
            return replace(piece, what="file text", file=attached[1], copy_of=self._sender_of(message))
        return replace(piece, what="forwarded copy", copy_of=self._original(attached)) if attached else piece

    def _source_of(self, unit: messages.Unit) -> Source:
        question, entry = self._asked.get(unit.ts), ledger.find(self._tx, self._channel, *unit)
        author = (question and question.name) or (entry.author if entry else UNKNOWN)
        if is_dm(self._channel):
            root = messages.thread_of(question) if question and not entry else unit.ts
        else:
            root = self._root
        kind: Literal["post", "answer"] = "post" if unit.kind == "question" else "answer"
        revision = entry.revision if entry else ""
        return Source(kind, self._channel, unit.ts, entry.root if entry else root, author, revision)

    def _original(self, named: tuple[str, ...]) -> Source:
        """Erasing drops the record of the read, so a copy that has outlived that has only its heading."""
        kind: Literal["post", "answer"] = "answer" if named[0] == "answer" else "post"
        if read := self._read.get((kind, named[1])):
            return read
        heading = kind == "post" and named in self._copies and FORWARDED_FROM.match(self._copies[named].text)
        return Source(kind, UNKNOWN, named[1], UNKNOWN, heading[1] if heading else UNKNOWN)

    def _sender_of(self, file: BaseMessage) -> Source | None:
        if sent := sent_files.find(self._tx, messages.attached(file)[1]):
            return Source("answer", sent.channel, sent.question, sent.root, UNKNOWN)
        return self._original(named) if (named := stored_files.copy_of(file)) else None
