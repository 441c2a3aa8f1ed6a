"""Memory that would take too long to build by real turns, written by each build's own storage code."""

import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langgraph.checkpoint.base import CheckpointTuple
from langgraph.checkpoint.sqlite import SqliteSaver
from sqlalchemy import Table

from benchmarks import baseline
from benchmarks.rig import QUESTION, Rig, words
from bot.agent import messages
from bot.agent.graph import updated
from bot.ports.reading import Post
from bot.turns.context import EARLIER_QUESTIONS, EARLIER_SECONDS
from playground.slack import LocalSlack
from playground.slack.records import Message
from storage import rows, schema
from storage.opening import open_store
from storage.tables import channels, checkpoints, conversations, ledger, reads, rechecks, replies, threads
from storage.tables.conversations import Conversation
from storage.transaction import Tx
from tests.world import BEN, CY

THREADS, TURNS = 10, 10  # in each channel, which makes 200 messages
_BEGAN = int(time.time()) - 24 * 3600
_filled: dict[int, tempfile.TemporaryDirectory[str]] = {}  # removed at exit


def channel_id(number: int) -> str:
    return f"CFULL{number}"


def _ts(thread: int, turn: int, *, reply: bool = False) -> str:
    """Threads begin five minutes apart, so that each reads the questions that began those before it."""
    return f"{_BEGAN + thread * 300 + turn * 20 + reply}.000100"


async def filled(count: int) -> Path:
    """A store of that many full channels, built once for all rows and runs. Work on a copy."""
    if count not in _filled:
        folder = tempfile.TemporaryDirectory(prefix="wipeboard-benchmark-")
        await fill(Path(folder.name), count)
        _filled[count] = folder
    return Path(_filled[count].name)


async def fill(folder: Path, count: int) -> None:
    """A Wipeboard store of that many full channels. They all hold the same words at the same times."""
    held = [_checkpoint(thread) for thread in range(THREADS)]
    async with open_store(folder, None, owner=True) as store:
        for number in range(count):
            await store.write(_add_channel, channel_id(number), held)


def _checkpoint(thread: int) -> CheckpointTuple | None:
    said: list[BaseMessage] = []
    for ts in (_ts(thread, turn) for turn in range(TURNS)):
        said.append(messages.question(Post("", ts, _ts(thread, 0), BEN, QUESTION)))
        said.append(messages.in_answer(AIMessage(words(57)), ts))
    return updated("any", None, said)


def _add_channel(tx: Tx, channel: str, held: list[CheckpointTuple | None]) -> None:
    for thread, checkpoint in enumerate(held):
        root = _ts(thread, 0)
        conversation = f"{LocalSlack.team_id}:{channel}:{root}"
        # Checked for any outage to come, so the local Slack need not hold it all.
        conversations.add(tx, Conversation(conversation, channel, checked=10**9, turn=TURNS))
        threads.add(tx, threads.KnownThread(channel, root, tx.now, conversation, BEN))
        checkpoints.replace(tx, conversation, checkpoint)
        asked = [
            ledger.Entry(channel, ts, "question", root, conversation, BEN, float(ts), turn + 1, "stored")
            for turn, ts in enumerate(_ts(thread, turn) for turn in range(TURNS))
        ]
        rows.add_missing(tx, schema.messages, (e for q in asked for e in (q, q._replace(kind="answer"))))
        posted = (
            replies.PostedReply(channel, _ts(thread, turn, reply=True), root, question.ts, job=0)
            for turn, question in enumerate(asked)
        )
        rows.add_missing(tx, schema.replies, posted)
        earlier = ledger.asked_before(tx, asked[0], seconds=EARLIER_SECONDS, limit=EARLIER_QUESTIONS)
        reads.record(tx, conversation, 1, [entry.source for entry in earlier])
    channels.set_trim_due(tx, channel, None)


async def fill_with_chains(folder: Path, count: int, length: int, kept: int) -> None:
    """Channels of `length` one-turn threads, by Ben and Cy in turn. Only the newest `kept` hold text.

    Each has recalled the turn before it and read its asker's last question, so every row leads to that text.
    """
    held = [_one_turn(thread) for thread in range(length - kept, length)]
    async with open_store(folder, None, owner=True) as store:
        for number in range(count):
            await store.write(_add_chain, channel_id(number), length, held)


def _link(channel: str, thread: int) -> ledger.Entry:
    ts = f"{_BEGAN - 10**6 + thread * 60}.000100"
    asker, conversation = CY if thread % 2 else BEN, f"{LocalSlack.team_id}:{channel}:{ts}"
    return ledger.Entry(channel, ts, "question", ts, conversation, asker, float(ts), 1, "trimmed")


def _one_turn(thread: int) -> CheckpointTuple | None:
    link = _link("", thread)
    question = messages.question(Post("", link.ts, link.ts, link.author, QUESTION))
    return updated("any", None, [question, messages.in_answer(AIMessage(words(57)), link.ts)])


def _add_chain(tx: Tx, channel: str, length: int, held: list[CheckpointTuple | None]) -> None:
    asked = [_link(channel, thread) for thread in range(length)]
    for thread, checkpoint in enumerate(held, length - len(held)):
        asked[thread] = asked[thread]._replace(state="stored")
        checkpoints.replace(tx, asked[thread].conversation, checkpoint)
    answers = [question._replace(kind="answer") for question in asked]
    read = (
        (question.conversation, *earlier.source, 1)
        for thread, question in enumerate(asked[1:], 1)
        for earlier in (*asked[max(thread - 2, 0) : thread], answers[thread - 1])
    )
    new: dict[Table, Iterable[Any]] = {
        schema.messages: asked + answers,
        schema.reads: read,
        schema.conversations: (Conversation(q.conversation, channel, 10**9, turn=1) for q in asked),
        schema.threads: (threads.KnownThread(*q.thread, tx.now, q.conversation, q.author) for q in asked),
        # As if compared with Slack today, so that the local Slack need not hold it all.
        schema.rechecks: (rechecks.Recheck(*q.thread, tx.now, due=tx.now + 3600) for q in asked),
        schema.replies: (replies.PostedReply(channel, f"{q.at + 1:.6f}", q.ts, q.ts, job=0) for q in asked),
    }
    for table, values in new.items():
        rows.add_missing(tx, table, values)
    channels.set_trim_due(tx, channel, None)


async def show_root(rig: Rig, number: int, thread: int) -> Message:
    """Puts the first question of one of `fill`'s threads into Slack, without an event."""
    channel = rig.slack.add_channel(channel_id(number), f"full-{number}", [BEN])
    return await rig.slack.post(BEN, channel, QUESTION, ts=_ts(thread, 0), deliver=False)


def lengthen_baseline(rig: Rig, root: Message, turns: int) -> None:
    """Adds turns to a thread in one snapshot. A thousand real ones would write gigabytes."""
    said = [message for _ in range(turns) for message in (HumanMessage(QUESTION), AIMessage(words(57)))]
    with SqliteSaver.from_conn_string(str(rig.world.folder / baseline.FILE_NAME)) as saver:
        graph = baseline.builder.compile(checkpointer=saver)
        config = checkpoints.config_for(f"{root.channel}:{root.ts}")
        graph.update_state(config, {"messages": said}, "delete_messages")
