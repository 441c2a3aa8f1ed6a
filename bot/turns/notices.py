"""What the bot says in a thread when the model has not. Only here do outcome codes become sentences."""

from collections.abc import Mapping
from typing import Any

from bot.channels.policy import is_dm
from bot.model.errors import ModelFailure
from bot.turns.plans import Remark, Result
from storage.outcomes import Outcome

CHANNEL_NOT_ALLOWED = "I am not enabled in this channel. Whoever runs Wipeboard can allow it."
DMS_NOT_ALLOWED = "Whoever runs Wipeboard has turned DMs off, so please mention me in a channel instead."
LATE = "_I wrote this when you asked, but could not deliver it until now._"
STOP_CONFIRMED = "Stopped. Nothing more is running here."
CALL_MADE = "The approved call was made, so check what it did before you go on."

_NOT_RUN = "Nothing on this card was run."

# What happened, and what to do about it. The advice is left out once an approved call has been made.
_SENTENCES = {
    Outcome.ANSWERED: ("", ""),
    Outcome.PAUSED: ("", ""),
    Outcome.WORDED: ("{words}", ""),
    Outcome.STOPPED: ("_Stopped._", ""),
    Outcome.MODEL_FAILED: ("The model failed before it could tell you the result.", ""),
    Outcome.STEP_LIMIT: (
        "I could not finish within my limit of {limit} steps.",
        "Please ask for one part at a time.",
    ),
    Outcome.OVER_BUDGET: (
        "This channel has used its budget of {budget} for today. It resets at 00:00 UTC. "
        "{who} change it with the `set budget` command.",
        "",
    ),
    Outcome.UNPRICED: (
        "This channel has a budget of {budget} a day, which I cannot keep to, since I do not know the price "
        "of `{model}`. Whoever runs Wipeboard can state it in `WIPEBOARD_PRICES`, or a workspace admin can "
        "give a number of tokens to the `set budget` command.",
        "",
    ),
    Outcome.CALL_INTERRUPTED: (
        "I was interrupted while running the approved call, so I do not know whether it took effect.",
        "",
    ),
    Outcome.CHANNEL_NOT_ENABLED: (CHANNEL_NOT_ALLOWED, ""),
    Outcome.DMS_NOT_ENABLED: (DMS_NOT_ALLOWED, ""),
    Outcome.GUEST: ("I am not enabled for guests in this workspace.", ""),
    Outcome.OUTSIDER: ("I am not enabled for people from other organizations.", ""),
    Outcome.UNKNOWN_PERSON: (
        "Slack did not tell me whether you may use me.",
        "Please try again in a moment.",
    ),
    Outcome.TOO_FAST: (
        "I take at most {limit} questions a minute from one person.",
        "Please ask again in a minute.",
    ),
    Outcome.QUEUE_FULL: (
        "I already have {limit:,} questions waiting and cannot take this one.",
        "Please ask again shortly.",
    ),
    Outcome.STALE: (
        "I was offline when you asked this, and it may be out of date.",
        "Please ask again if you still need it.",
    ),
    Outcome.STALE_DECISION: (
        "I was offline too long after this was decided, so nothing on the card was run.",
        "Please ask again.",
    ),
    Outcome.UNCHECKED_DECISION: (
        "Slack did not let me check this thread for deletions, so nothing on the card was run.",
        "Please ask again.",
    ),
    Outcome.GAVE_UP: (
        "I failed several times on this question and gave up.",
        "Please rephrase it, or ask something else.",
    ),
    Outcome.KEPT_CHANGING: (
        "What I was reading kept being edited or deleted, so I could not finish an answer.",
        "Please ask again in a moment.",
    ),
    Outcome.QUESTION_ERASED: (
        "An admin erased this question from my memory before I had answered it.",
        "Please ask again if you still need it.",
    ),
    Outcome.ANSWER_ERASED: (
        "My answer was erased before I could deliver it.",
        "Please ask again if you still need it.",
    ),
    Outcome.WITHHELD: (
        "I was interrupted, and Slack did not let me check this thread for deletions since.",
        "Please ask again.",
    ),
    Outcome.UNDELIVERED: (
        "Slack refused my answer, or part of it.",
        "Please ask again, perhaps for a shorter or plainer one.",
    ),
    Outcome.CARD_REFUSED: (
        "I wanted to use a tool that needs approval, but could not show you the request, so it was not run.",
        "",
    ),
    Outcome.APPROVED: ("Approved {by}", ""),
    Outcome.DENIED: (f"Denied {{by}} {_NOT_RUN}", ""),
    Outcome.SUPERSEDED: (f"Cancelled, because a new question came first. {_NOT_RUN}", ""),
    Outcome.MEMORY_CHANGED: (
        f"Cancelled, because part of this thread was forgotten, edited or trimmed. {_NOT_RUN}",
        "",
    ),
    Outcome.INTERRUPTED: (f"Cancelled, because I was interrupted. {_NOT_RUN}", ""),
    Outcome.EXPIRED: (f"This request expired. {_NOT_RUN}", ""),
}
_SAYS_ENOUGH_OF_THE_CALL = (Outcome.ANSWERED, Outcome.PAUSED, Outcome.WORDED, Outcome.CALL_INTERRUPTED)

_REMARKS = {
    Remark.UNCHECKED: (
        "_Slack did not let me check this thread for deletions, so I answered without my memory of it._"
    ),
    Remark.DAMAGED: (
        "_My memory of this conversation is damaged, so I answered without it and will not remember this._"
    ),
    Remark.COPY_UNCONFIRMED: "_I left out a forwarded message, since I could not check it with Slack._",
    Remark.QUESTION_CUT: (
        "_Your message and its files were too long for the model, so I read only the first part._"
    ),
    Remark.TOO_LONG: (
        "_Some older messages or files of this conversation are now out of my view. "
        "Remind me of what still matters._"
    ),
    Remark.CALL_NOT_REPEATED: "_I did not repeat the call that was approved for this message earlier._",
    Remark.OLD_REPLY_STAYS: "_Slack did not let me delete my earlier reply, which this one replaces._",
    Remark.ANSWER_CUT: "_The model reached its limit on length here._",
}


def closing(result: Result, *, call_made: bool = False, way_to_start_afresh: str = "") -> str:
    """Our own words after the answer. Often there are none."""
    parts = [_REMARKS[remark] for remark in result.remarks]
    parts.append(sentence(result.outcome, result.facts, call_made=call_made))
    failure = ModelFailure(result.facts["failure"]) if "failure" in result.facts else None
    if not call_made and (Remark.DAMAGED in result.remarks or (failure and failure.may_be_due_to_history)):
        parts.append(way_to_start_afresh)
    return " ".join(filter(None, parts))


def way_to_start_afresh(channel: str, command: str) -> str:
    return f"To start afresh, {f'type `{command} new`' if is_dm(channel) else 'ask in a new thread'}."


def sentence(outcome: Outcome, facts: Mapping[str, Any] | None = None, *, call_made: bool = False) -> str:
    facts = facts or {}
    happened, advice = _SENTENCES[outcome]
    happened = happened.format(
        **facts, budget=_budget(facts), who=_who_sets_budget(facts), by=_who_decided(facts)
    )
    if call_made and outcome not in _SAYS_ENOUGH_OF_THE_CALL:
        return f"{happened} {CALL_MADE}"
    if outcome == Outcome.MODEL_FAILED:
        return ModelFailure(facts["failure"], facts.get("provider", "")).sentence
    return f"{happened} {advice}".rstrip()


def _budget(facts: Mapping[str, Any]) -> str:
    limit = facts.get("limit", "")
    return limit if isinstance(limit, str) else f"{limit:,} tokens"  # as a job from schema 0003 has it


def _who_sets_budget(facts: Mapping[str, Any]) -> str:
    return f"<@{facts['admin']}> set this budget, and can" if facts.get("admin") else "A workspace admin can"


def _who_decided(facts: Mapping[str, Any]) -> str:
    tools = ", ".join(f"`{name}`" for name in facts.get("tools", ()))
    return f"by <@{facts.get('actor')}>{tools and f': {tools}'}."
