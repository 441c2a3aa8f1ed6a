"""Takes other people's messages out of the export that a person gets for themselves.

What Slack showed of an answer stays. A tool's result or the model's reasoning is not split by author, so it
goes whole if the ledger says that its conversation had seen anything of somebody else's by then.
"""

from typing import Any

from bot.memory.places import Exported
from storage.sources import Source
from storage.tables import ledger, reads
from storage.transaction import Tx

LEFT_OUT = "[Left out: this may hold other people's messages or files.]"

# Only names that no plugin may take (bot/tools/plugins.py), since a plugin may have used the reader.
_STORE_NO_MESSAGES = {"calculate", "fetch_page", "get_weather", "search_knowledge_base", "web_search"}


def without_others(tx: Tx, item: Exported, user: str) -> tuple[Exported, int]:
    """The item, and how many of its parts were left out."""
    data = dict(item.data)
    foreign = [place for place, enclosed in enumerate(item.enclosed) if enclosed.author != user]
    if foreign:
        data["enclosures"] = [
            LEFT_OUT if at in foreign else text for at, text in enumerate(data["enclosures"])
        ]
    doubtful = [use for use in data.get("tool_uses", ()) if _may_hold_messages(use)]
    if not ((doubtful or "reasoning" in data) and _had_seen_others(tx, item, user)):
        return item._replace(data=data), len(foreign)
    data["tool_uses"] = [_emptied(use) if use in doubtful else use for use in data["tool_uses"]]
    data.pop("reasoning", None)  # it may repeat them
    return item._replace(data=data), len(doubtful) or 1


def _may_hold_messages(use: dict[str, Any]) -> bool:
    is_from_a_server = "__" in use["tool"]  # an MCP server gets no reader
    return use["tool"] not in _STORE_NO_MESSAGES and not is_from_a_server


def _emptied(use: dict[str, Any]) -> dict[str, Any]:
    quotes_a_message = use["tool"] == "remember"
    return use | {"result": LEFT_OUT} | ({"arguments": {}} if quotes_a_message else {})


def _had_seen_others(tx: Tx, item: Exported, user: str) -> bool:
    answer = ledger.find(tx, item.channel, item.data["ts"], "answer")
    if answer is None or answer.turn is None:
        return True
    seen = [entry.source for entry in ledger.up_to_turn(tx, answer.conversation, answer.turn)]
    seen += [read.source for read in reads.by(tx, answer.conversation) if read.turn <= answer.turn]
    own_posts = {source.id for source in seen if source.kind == "post" and source.author == user}

    def is_own(source: Source) -> bool:
        return source.root in own_posts if source.kind == "file" else source.author == user

    return not all(map(is_own, seen))
