"""Picks messages out of a channel's memory. Different filters narrow each other."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage, filter_messages
from pydantic import BaseModel

from bot.memory import checkpoint
from storage.tables import ledger, replies
from storage.tables.ledger import Entry
from storage.transaction import Tx

Type = Literal["human", "ai", "tool"]
TYPES: tuple[Type, ...] = ("human", "ai", "tool")
THE_BOT = "bot"  # the bot's name in `authors`

Position = tuple[float, bool]  # in a channel's order: the question's time, and whether this is its answer


class Filters(BaseModel, frozen=True):
    """An empty `authors` or `ids` filters nothing. An id is the ts of a question or of one of our replies."""

    authors: frozenset[str] = frozenset()
    not_authors: frozenset[str] = frozenset()
    ids: frozenset[str] = frozenset()
    not_ids: frozenset[str] = frozenset()
    types: frozenset[Type] = frozenset(TYPES)
    last: int | None = None
    between: tuple[Position, Position] | None = None


class Match(NamedTuple):
    entry: Entry
    type: Type  # "tool" stands for an answer's tool calls and results without the answer


def matching(tx: Tx, channel: str, filters: Filters) -> list[Match]:
    """Oldest first."""
    if not filters.types:  # to `filter_messages`, an empty list means everything
        return []
    candidates = {_id(match.entry.ts, match.entry.kind): match for match in _candidates(tx, channel, filters)}
    messages = filter_messages(
        [_stand_in(name, match) for name, match in candidates.items()],
        include_types=list(filters.types),
        exclude_names=list(filters.not_authors),
        exclude_ids=_resolved(tx, channel, filters.not_ids, filters),
    )
    # `filter_messages` keeps what matches any include, and we want all, so each gets its own call.
    messages = filter_messages(messages, include_names=list(filters.authors))
    messages = filter_messages(messages, include_ids=_resolved(tx, channel, filters.ids, filters))
    matches = [candidates[str(message.id)] for message in messages]
    if filters.between:
        first, last = filters.between
        matches = [match for match in matches if first <= _position(match) <= last]
    return matches[-filters.last :] if filters.last else matches


def pinned(filters: Filters, matches: Sequence[Match]) -> Filters:
    """Filters that match nothing beyond these matches, whatever is asked or erased in the meantime."""
    return filters.model_copy(
        update={"last": None, "between": (_position(matches[0]), _position(matches[-1]))}
    )


def _candidates(tx: Tx, channel: str, filters: Filters) -> list[Match]:
    stored = ledger.stored(tx, channel=channel)
    if "ai" in filters.types or "tool" not in filters.types:
        return [Match(entry, "ai" if entry.kind == "answer" else "human") for entry in stored]
    return [
        Match(entry, "tool" if entry.kind == "answer" else "human")
        for entry, unit in checkpoint.load(tx, stored).items()
        if entry.kind == "question" or any(getattr(message, "tool_calls", ()) for message in unit)
    ]


def _stand_in(name: str, match: Match) -> BaseMessage:
    """One text-free message for a whole question or answer, so that no filter can split one."""
    if match.type == "human":
        return HumanMessage("", id=name, name=match.entry.author)
    if match.type == "ai":
        return AIMessage("", id=name, name=THE_BOT)
    return ToolMessage("", id=name, name=THE_BOT, tool_call_id=name)


def _resolved(tx: Tx, channel: str, ids: Collection[str], filters: Filters) -> list[str]:
    """The stand-ins' ids. If the filters leave questions out, a question's ts names its answer."""
    found = {ts: replies.find(tx, channel, ts) for ts in ids}
    otherwise = "question" if "human" in filters.types else "answer"
    return [_id(reply.question, "answer") if reply else _id(ts, otherwise) for ts, reply in found.items()]


def _id(ts: str, kind: str) -> str:
    return f"{ts}/{kind}"


def _position(match: Match) -> Position:
    return match.entry.at, match.entry.kind == "answer"
