"""Decides, without the network, whether a post is a question, and commits it to the inbox."""

from dataclasses import dataclass

from bot.agent.prompt import MENTION
from bot.channels.policy import is_dm, policy_of
from bot.memory import gate, waiting
from bot.ports import Post
from bot.settings import Settings
from bot.turns import notices
from storage.tables import bans, conversations, inbox, ledger
from storage.tables.conversations import Conversation, Thread
from storage.transaction import Tx


@dataclass(frozen=True)
class Arrival:
    post: Post
    author_team: str
    mentions_bot: bool


def accept(tx: Tx, arrival: Arrival, settings: Settings, team: str) -> None:
    """Safe to repeat: the ledger's row marks a question for good."""
    post, source = arrival.post, gate.source_of(arrival.post)
    thread = Thread(post.channel, post.thread)
    if ledger.find(tx, post.channel, post.ts, "question") or bans.banned(tx, [source]):
        return
    known = conversations.find(tx, thread)
    asks = _asks(tx, arrival, known, settings)
    if asks or post.ts != post.thread:
        _note_speaker(tx, known, post, team, asks=asks)
    if not asks:
        return
    refusal = _refusal(tx, post, settings)
    state: ledger.State = "trimmed" if refusal else "waiting"
    entry = ledger.Entry(post.channel, post.ts, "question", post.thread, post.author, float(post.ts))
    ledger.add(tx, entry._replace(state=state, revision=post.revision))
    # If its edit came first, this text is out of date, and the turn asks Slack for the new one.
    text = {} if refusal or bans.outdated(tx, [source]) else waiting.columns(tx, post)
    details = {"asker": post.author, "asker_team": arrival.author_team}
    inbox.add(tx, "question", thread.lane, thread, post.ts, details, at=entry.at, closing=refusal, **text)


def stop(tx: Tx, thread: Thread) -> None:
    """The Stop button: ends the turn that is running, if there is one."""
    job = inbox.first(tx, thread.lane)
    if job and job.begun:
        inbox.change(tx, job.id, stopped=True)
        tx.interrupts = True


def is_allowed(channel: str, settings: Settings) -> bool:
    return not settings.channels or is_dm(channel) or channel in map(str.upper, settings.channels)


def _asks(tx: Tx, arrival: Arrival, known: Conversation | None, settings: Settings) -> bool:
    post = arrival.post
    if post.from_bot or not post.author:
        return False
    if arrival.mentions_bot or is_dm(post.channel):
        return True
    if MENTION.search(post.text) or not is_allowed(post.channel, settings):
        return False
    mode = policy_of(tx, post.channel, settings).answer
    alone = known is not None and known.engaged and not known.crowded and known.speaker == post.author
    return mode == "all" or (mode == "auto" and alone)


def _note_speaker(tx: Tx, known: Conversation | None, post: Post, team: str, *, asks: bool) -> None:
    person = "" if post.from_bot else post.author
    if known is None:
        begun_earlier = post.ts != post.thread
        conversations.add(
            tx,
            Conversation(
                post.channel,
                post.thread,
                team,
                turn=0,
                running=None,
                speaker=person,
                crowded=False,
                has_chatter=begun_earlier,
                engaged=asks,
                dirty=False,
                checked_at=tx.now,
            ),
        )
        return
    speaker = known.speaker or person
    now = {
        "speaker": speaker,
        "crowded": known.crowded or person not in ("", speaker),
        "has_chatter": known.has_chatter or not asks,
        "engaged": known.engaged or asks,
    }
    if known._replace(**now) != known:  # type: ignore[arg-type]
        conversations.change(tx, known.thread, **now)


def _refusal(tx: Tx, post: Post, settings: Settings) -> str | None:
    at = float(post.ts)
    if not is_allowed(post.channel, settings):
        return notices.CHANNEL_NOT_ALLOWED
    if tx.now - at > settings.stale_seconds:  # Slack can deliver an event up to a day late
        return notices.STALE
    if ledger.count_questions(tx, post.author, at - 60, at) >= settings.questions_per_minute:
        return notices.too_fast(settings.questions_per_minute)
    if inbox.count_waiting(tx) >= settings.max_queued:
        return notices.queue_full(settings.max_queued)
    return None
