"""One page of a channel's memory, for people to read."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from langchain_core.messages import BaseMessage

from bot.agent.messages import attached, shown_text, tool_uses
from bot.agent.read_elsewhere import channels_in
from bot.memory import checkpoint
from bot.memory.filters import Filters, Match, Type, matching
from bot.memory.trust import Trust
from storage.tables import replies
from storage.tables.ledger import Entry
from storage.transaction import Tx

T = TypeVar("T")


class Shown(NamedTuple):
    entry: Entry
    type: Type
    ts: str  # of the Slack message to link to
    text: str
    extras: Counter[str]  # tool calls and attachments, which are held with it but not shown
    read_from: frozenset[str] = frozenset()  # other channels whose messages the text may hold


class HistoryPage(NamedTuple):
    shown: list[Shown]
    number: int
    first: int  # how many older messages match
    total: int
    withheld: int  # of this page's, left out since they could not be compared with Slack


def paged(oldest_first: Sequence[T], number: int, size: int) -> tuple[int, int, Sequence[T]]:
    """The page's number, its start and its items. Page 0 is the newest; one past the end is the oldest."""
    number = min(number, max(len(oldest_first) - 1, 0) // size)
    end = len(oldest_first) - number * size
    start = max(end - size, 0)
    return number, start, oldest_first[start:end]


def page_of_history(
    tx: Tx, trust: Trust, channel: str, filters: Filters, number: int, size: int
) -> HistoryPage:
    matches = matching(tx, channel, filters)
    number, first, on_page = paged(matches, number, size)
    usable = trust.among(tx, {match.entry.conversation for match in on_page})
    showable = [match for match in on_page if match.entry.conversation in usable]
    units = checkpoint.load(tx, [match.entry for match in showable])
    shown = [_shown(tx, match, units.get(match.entry, [])) for match in showable]
    return HistoryPage(shown, number, first, len(matches), len(on_page) - len(shown))


def _shown(tx: Tx, match: Match, unit: Sequence[BaseMessage]) -> Shown:
    entry, uses = match.entry, tool_uses(unit)
    posted = replies.showing(tx, entry.thread, entry.ts) if entry.kind == "answer" else []
    ts = posted[0] if posted else entry.ts
    if match.type != "tool":
        extras = Counter(tool_uses=len(uses), copies=sum(bool(attached(message)) for message in unit))
        return Shown(entry, match.type, ts, shown_text(unit), extras)
    lines = (
        f"{use['tool']} {json.dumps(use['arguments'], ensure_ascii=False)}\n→ {use['result'] or 'none'}"
        for use in uses
    )
    return Shown(entry, match.type, ts, "\n".join(lines), Counter(), frozenset(channels_in(unit)))
