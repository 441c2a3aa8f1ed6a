"""The one routine that forgets, for the shortcuts, Slack's deletions, commands and the command line.

Each function is one transaction. From its commit on, nothing that it names can be read or written;
`Eraser` then makes the text leave the files, after a crash too.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from bot.agent.messages import all_text, enclosed
from bot.forgetting import trace
from bot.forgetting.changeset import Cause, Changeset, Erased
from bot.memory import checkpoint, waiting
from bot.memory.gate import TurnKey
from bot.words import distinctive
from storage.tables import bans, channels, conversations, dormant, inbox, ledger, notes, reads, replies
from storage.tables.bans import Ban
from storage.tables.ledger import Entry
from storage.transaction import Tx


@dataclass(frozen=True)
class Target:
    bans: Sequence[Ban] = ()  # a message ban may name a question, one of the bot's replies or any other post
    answers: Sequence[tuple[str, str]] = ()  # by channel and the question's ts
    until: float | None = None  # "now" by Slack's clock, where it is known
    narrow: bool = False  # only the message, its own answer and the answers that quote it
    text: str = ""  # for the narrow rule: the message as Slack shows it


def forget(tx: Tx, target: Target, cause: Cause) -> Erased:
    erasure = Changeset(tx)
    erasure.scrub_anyway()
    for ban in target.bans:
        if ban.scope == "channel":
            dormant.retire(tx, ban.channel)
    questions = {entry for ban in target.bans for entry in ledger.under(tx, ban)}
    answers = _named_answers(tx, target)
    direct = [read for ban in target.bans for read in reads.under(tx, ban)]
    reach = trace.follow(
        tx, [*trace.own_readers(questions | answers), *(TurnKey(read.reader, read.turn) for read in direct)]
    )
    _count_copies(tx, erasure, direct)
    quoted = (
        [target.text, *map(all_text, checkpoint.load(tx, questions | answers).values())]
        if target.narrow
        else []
    )

    known = [entry.at for entry in questions] + [
        float(r.source.id) for r in direct if r.source.kind == "post"
    ]
    for ban in target.bans:
        bans.add(tx, ban, max([target.until or cause.at or tx.now, *known]))
        erasure.notes(notes.under(tx, ban))

    narrow = any(quoted)  # with no text to compare, erase more rather than less
    if narrow:
        asked = {(entry.channel, entry.ts) for entry in questions}
        own = answers | {answer for answer in reach.answers if (answer.channel, answer.ts) in asked}
        erasure.quoting(reach, distinctive(" ".join(quoted)), also=own)
    else:
        erasure.all_of(reach)
        reads.drop(tx, {read.source for read in direct})
    erasure.entries(questions, traced=not narrow)
    _clear_inbox(tx, erasure, questions, answers)
    return erasure.queue(cause)


def preview(tx: Tx, target: Target) -> Counter[str]:
    """What `forget` would erase. It needs a write transaction, and changes nothing."""
    with tx.rehearsal() as trial:
        return forget(trial, target, Cause("", "", "")).counts


def forget_channel(tx: Tx, channel: str, until: float, reason: str) -> Erased:
    """For a channel that the bot has lost, or for all of them: its settings go too."""
    channels.drop_choices(tx, channel)
    return forget(tx, Target([Ban("channel", channel)], until=until), Cause("workspace", channel, reason))


def strip_tools(tx: Tx, answers: Collection[Entry], cause: Cause) -> Erased:
    """Removes tool calls and results, and keeps the answers' text."""
    erasure = Changeset(tx)
    for answer, messages in checkpoint.load(tx, answers).items():
        if uses := sum(len(getattr(message, "tool_calls", ())) for message in messages):
            erasure.count(answer.channel, "tool_uses", uses)
            erasure.seize([answer.thread])
            ledger.change(tx, [answer], keeps_tools=False)
    return erasure.queue(cause)


def remove_notes(tx: Tx, removed: Collection[notes.Note], cause: Cause) -> Erased:
    """The messages that the notes came from are not banned."""
    erasure = Changeset(tx)
    erasure.notes(removed)
    return erasure.queue(cause)


def _named_answers(tx: Tx, target: Target) -> set[Entry]:
    posted = [replies.find(tx, ban.channel, ban.id) for ban in target.bans if ban.scope == "message"]
    keys = [
        *target.answers,
        *((reply.channel, reply.question) for reply in posted if reply and not reply.withdrawn),
    ]
    found = (ledger.find(tx, channel, ts, "answer") for channel, ts in keys)
    return {entry for entry in found if entry and not entry.traced}


def _count_copies(tx: Tx, erasure: Changeset, direct: Sequence[reads.Read]) -> None:
    sources = {(read.source.kind, read.source.id) for read in direct}
    for conversation in conversations.holding_text(tx, {read.reader for read in direct}):
        held = (message for unit in checkpoint.held(tx, conversation).values() for message in unit)
        erasure.count(conversation.channel, "copies", sum(enclosed(message) in sources for message in held))


def _clear_inbox(
    tx: Tx, erasure: Changeset, questions: Collection[Entry], answers: Collection[Entry]
) -> None:
    for question in questions:
        if question.state == "waiting":
            for job in waiting.jobs_for(tx, question.thread, question.ts):
                inbox.change(tx, job.id, text=None)
    for answer in answers:  # someone wants this very answer gone, so it is not written again
        for job in waiting.jobs_for(tx, answer.thread, answer.ts):
            inbox.change(tx, job.id, stopped=True)
    for job in waiting.drop_copies(tx):
        erasure.count(job.channel, "copies")
