"""Asking a message again: by editing it, or with Retry or Regenerate. Each function is one transaction.

They only queue a job. Its turn takes the old answer away when it begins, since only then is it certain
that nothing is still writing that answer.
"""

from dataclasses import dataclass, replace
from typing import Literal

from bot.forgetting.edits import apply_edit
from bot.memory import waiting
from bot.settings import Settings
from bot.turns import credential_warning, intake
from bot.turns.intake import Arrival
from bot.turns.plans import Result
from storage.tables import approvals, edits, gaps, inbox, ledger, repeats, replies, threads
from storage.tables.ledger import Entry
from storage.transaction import Tx

EDIT_SECONDS = 15 * 60

PressRefusal = Literal["not_asker", "not_newest", "erased", "unknown"]


@dataclass(frozen=True)
class Change:
    """What Slack reports of an edit."""

    after: Arrival
    before: Arrival | None
    at: float
    is_typed: bool  # its author changed the words, which a link preview never does


@dataclass(frozen=True)
class Press:
    channel: str
    reply: str  # the message that holds the button
    user: str
    user_team: str
    needs_newest: bool
    is_for_app: bool = False  # an app asked the question, and this person may stand in for it


def edited(tx: Tx, change: Change, settings: Settings, team: str) -> None:
    after, before, post = change.after, change.before, change.after.post
    is_repeated = change.at <= edits.last_at(tx, post.channel, post.ts)
    is_news = apply_edit(tx, post, before.post if before else None, change.at, settings)
    if not change.is_typed:
        return
    question = ledger.find(tx, post.channel, post.ts, "question")
    if question is None:
        if after.mentions_bot and before and not before.mentions_bot:
            intake.accept(tx, replace(after, edited_at=change.at), settings, team)
    elif is_news and _wants_new_answer(tx, change, question, settings) and not _is_under_way(tx, question):
        refusal = intake.refusal(tx, post.channel, post.author, change.at, settings, is_repeat=True)
        _queue(tx, question, post.author, after.author_team, refusal)
    if question and not is_repeated:
        credential_warning.queue_for_text(tx, post, before.post if before else None)


def pressed(tx: Tx, press: Press, settings: Settings) -> PressRefusal | Result | None:
    """None if a new answer is coming, be it from an earlier press."""
    reply = replies.find(tx, press.channel, press.reply)
    question = ledger.find(tx, press.channel, reply.question, "question") if reply else None
    if reply is None or question is None:
        return "unknown"
    if press.user != question.author and not press.is_for_app:
        return "not_asker"
    if question.state == "erased" or (question.origin, question.state) == ("schedule", "trimmed"):
        return "erased"
    if reply.withdrawn or _is_under_way(tx, question):
        return None
    if press.needs_newest and not ledger.is_newest(tx, question):
        return "not_newest"
    refusal = intake.refusal(tx, press.channel, press.user, gaps.slack_time(tx), settings, is_repeat=True)
    if refusal is None:
        _queue(tx, question, press.user, press.user_team)
    return refusal


def _wants_new_answer(tx: Tx, change: Change, question: Entry, settings: Settings) -> bool:
    after = change.after
    has_lost_mention = change.before and change.before.mentions_bot and not after.mentions_bot
    known = threads.find(tx, question.thread) if question.ts != question.root else None
    known = known._replace(crowded=False) if known else None  # others may have joined in since it was asked
    return (
        not after.post.from_bot  # an app may update its post every few seconds
        and change.at - question.at <= EDIT_SECONDS
        and tx.now - change.at <= settings.stale_seconds
        and not has_lost_mention
        and intake.is_question(tx, after.post, known, settings, mentions_bot=after.mentions_bot)
        and ledger.is_newest(tx, question)
    )


def _is_under_way(tx: Tx, question: Entry) -> bool:
    """A turn has yet to think about it, or is making an approved call and must say what came of that."""
    jobs = waiting.jobs_for(tx, question)
    requests = approvals.for_question(tx, question.conversation, question.ts)
    return any(job.kind == "question" and not (job.outcome or job.stopped) for job in jobs) or (
        bool(jobs) and any(request.state == "started" for request in requests)
    )


def _queue(tx: Tx, question: Entry, asker: str, asker_team: str, refusal: Result | None = None) -> None:
    """Without text: the turn finds the question in memory, or else in Slack."""
    details: dict[str, object] = {"asker": asker, "asker_team": asker_team, "again": True}
    if question.origin == "schedule":
        details["is_run"] = True
    if refusal:
        details["facts"] = refusal.facts
    else:
        repeats.add(tx, asker)
    outcome = refusal.outcome if refusal else None
    lane = question.conversation
    inbox.add(tx, "question", lane, question.thread, question.ts, details, at=question.at, outcome=outcome)
