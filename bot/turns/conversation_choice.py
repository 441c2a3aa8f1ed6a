"""Which conversation a question belongs to: its thread's, or in a DM the one that is going on."""

from bot.channels.policy import is_dm
from storage.sources import Thread
from storage.tables import conversations, dms, gaps, ledger, threads
from storage.tables.dms import Dm
from storage.tables.threads import KnownThread
from storage.transaction import Tx


def conversation_for(tx: Tx, known: KnownThread, at: float, team: str, idle_seconds: float) -> str:
    """A thread never leaves its conversation, so a reply in an old one resumes that."""
    if not is_dm(known.channel):
        return known.conversation or _start(tx, known.thread, team)
    dm = dms.find(tx, known.channel) or Dm(known.channel, conversation="")
    if not known.conversation and at < dm.since - gaps.CLOCK_PRECISION_SECONDS:
        # Its event is late: it was sent before the conversation that is going on began.
        before = ledger.last_question_in(tx, known.channel, since=at - idle_seconds, before=at)
        return before.conversation if before else _start(tx, known.thread, team)
    is_going_on = bool(dm.conversation) and at - dm.active_at <= idle_seconds
    chosen = known.conversation or (is_going_on and dm.conversation) or _start(tx, known.thread, team)
    if is_going_on and chosen == dm.conversation:
        dms.put(tx, dm._replace(active_at=max(at, dm.active_at)))
    # The main box follows a resumed thread only if it has no conversation, and none was ended on purpose.
    elif not known.conversation or not (is_going_on or dm.conversation is None):
        since = dm.since if chosen == dm.conversation else max(dm.since, dm.active_at, at - idle_seconds)
        dms.put(tx, dm._replace(conversation=chosen, since=since, active_at=at))
    return chosen


def start_afresh(tx: Tx, channel: str) -> None:
    """The DM's next message in the main box begins a conversation. Nothing is erased."""
    dm = dms.find(tx, channel) or Dm(channel)
    dms.put(tx, dm._replace(conversation=None, since=gaps.slack_time(tx)))


def note_unread(tx: Tx, thread: Thread, ts: str) -> None:
    """For a DM's question that was refused. The conversation's next prompt then reads it from Slack."""
    if ts == thread.root:
        dms.change(tx, thread.channel, heard=0)
    else:
        threads.change(tx, thread, has_chatter=True)


def _start(tx: Tx, thread: Thread, team: str) -> str:
    return conversations.start(tx, team, thread, gaps.state(tx).last)
