"""What memory holds of a person, a channel or one message, as plain data."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from bot.agent.messages import enclosed, shown_text
from bot.memory import checkpoint, waiting
from storage.tables import channels, inbox, ledger, notes, replies
from storage.tables.bans import ANYWHERE, Ban
from storage.tables.ledger import Entry
from storage.transaction import Tx

Json = dict[str, Any]


def export(
    tx: Tx, *, user: str | None = None, channel: str | None = None, ts: str | None = None
) -> dict[str, Any]:
    """A person's part is their questions, the answers to those, and their notes. `ts` needs `channel`."""
    if channel and ts and (reply := replies.find(tx, channel, ts)):
        ts = reply.question
    place = channel or ANYWHERE
    ban = Ban("message", place, ts) if ts else Ban("author", place, user) if user else Ban("channel", place)
    entries = [e for e in ledger.stored(tx, channel=channel, author=user) if ts in (None, e.ts)]
    messages = [_message(entry, unit) for entry, unit in checkpoint.load(tx, entries).items()]
    result: Json = {
        "exported_at": _time(tx.now),
        "of": {"user": user, "channel": channel, "ts": ts},
        "messages": messages + _still_waiting(tx, ban),
        "notes": [
            {"channel": n.channel, "ts": n.ts, "time": _time(n.at), "author": n.author, "text": n.text}
            for n in notes.under(tx, ban)
        ],
    }
    if channel and ban.scope == "channel":
        result["settings"] = channels.choices(tx, channel)._asdict()
    return result


def tool_uses(answer: Sequence[BaseMessage]) -> list[Json]:
    uses: list[Json] = []
    unanswered: dict[str | None, Json] = {}  # some servers use the same ids in every step
    for message in answer:
        if isinstance(message, AIMessage):
            for call in message.tool_calls:
                uses.append({"tool": call["name"], "arguments": call["args"], "result": None})
                unanswered[call["id"]] = uses[-1]
        elif isinstance(message, ToolMessage) and message.tool_call_id in unanswered:
            unanswered.pop(message.tool_call_id)["result"] = str(message.text)
    return uses


def _message(entry: Entry, unit: Sequence[BaseMessage]) -> Json:
    message = _heading(entry) | {"text": shown_text(unit)}
    if entry.kind == "answer":
        return message | {"tool_uses": tool_uses(unit)}
    return message | {"enclosures": [str(part.text) for part in unit if enclosed(part)]}


def _still_waiting(tx: Tx, ban: Ban) -> list[Json]:
    """Questions whose turn has not ended lie in the inbox."""
    return [
        _heading(entry) | {"text": post.text, "enclosures": [copy.text for copy in post.copies]}
        for entry in ledger.under(tx, ban)
        if entry.state == "waiting"
        for job in inbox.in_lane(tx, entry.thread.lane)
        if job.ts == entry.ts and (post := waiting.post_of(job))
    ]


def _heading(entry: Entry) -> Json:
    return {
        "kind": entry.kind,
        "channel": entry.channel,
        "thread": entry.root,
        "ts": entry.ts,
        "time": _time(entry.at),
        "asker": entry.author,
    }


def _time(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds")
