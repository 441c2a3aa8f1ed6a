"""The private receipt that ends an erasure."""

import time
from collections.abc import Sequence

from slack_sdk.web.async_client import AsyncWebClient

from bot.backups import clear_by
from bot.forgetting.finish import Receipt
from bot.settings import Settings
from handlers.listeners.interaction import tell_privately
from handlers.listeners.wording import counted, in_words, listed
from handlers.slack import blocks

LEFT_THE_FILES = "That text is out of my memory and out of my files."
LEFT_THE_ROWS = (
    "That text is out of my memory and deleted from the database. The database server's own files "
    "can keep old bytes until it has vacuumed and recycled its logs."
)
MET_DAMAGE = (
    "I will not use that text again, but *part of my database is damaged, and some of it may still be in my "
    "files.* Tell whoever runs Wipeboard to run `wipeboard doctor`."
)
NOT_JOURNALED = (
    "*I could not write this to my journal, so a restore could undo it.* Tell whoever runs Wipeboard to run "
    "`wipeboard doctor`."
)
OUT_OF_REACH = (
    "Out of my reach: what Slack still shows (delete it there too), what the model provider or a tool's "
    "service already received, {backups} and exports, and other people's retyped quotes."
)
# Said whether or not there are any, or the sentence itself would give a conversation away.
UNCOUNTED = (
    "Forgetting also reaches conversations that I cannot confirm you may read, but I do not count those."
)
ROTATE = "*If it held a password or a key, change that now.* Erasing does not undo a leak."
HAD_GROWN = (
    "*Nothing was erased.* I counted once more, and it would now take more than you were shown. "
    "Ask me again to see the new count."
)

MAX_IDS = 10

# After these the messages can be read from Slack again. Every other reason bans what it erases.
_STILL_READABLE = {
    "trim": "The messages are still in Slack, and I read them again only if someone asks me to.",
    "note removed": "The message that it came from is not forgotten.",
    "forget tools": "The text of the answers stays.",
}


async def send_receipt(client: AsyncWebClient, settings: Settings, receipt: Receipt) -> None:
    if receipt.had_grown:
        await tell_privately(client, receipt.to["user"], receipt.to["channel"], {"text": HAD_GROWN})
        return
    summary, *details = _lines(receipt)
    details += evidence(settings, [receipt.id] if receipt.id else [])
    details += [] if receipt.is_journaled else [NOT_JOURNALED]
    message = {
        "text": summary,
        "blocks": [
            blocks.section("\n".join([summary, *details])),
            blocks.context(f"{out_of_reach(settings)} {UNCOUNTED}"),
        ],
    }
    if thread := receipt.to.get("thread"):
        message["thread_ts"] = thread
    await tell_privately(client, receipt.to["user"], receipt.to["channel"], message)


def evidence(settings: Settings, erasure_ids: Sequence[str]) -> list[str]:
    """The lines for someone who may have to show later that it was done."""
    lines = []
    if day := clear_by(settings, time.time()):
        lines.append(f"My daily backups will be clear of it by {day} (UTC).")
    if erasure_ids:
        named = [f"`{each}`" for each in erasure_ids[:MAX_IDS]]
        more = [f"{len(erasure_ids) - MAX_IDS:,} more"] if len(erasure_ids) > MAX_IDS else []
        lines.append(f"Erasure {'id' if len(named) == 1 else 'ids'}: {listed([*named, *more])}.")
    return lines


def out_of_reach(settings: Settings) -> str:
    return OUT_OF_REACH.format(backups="other backups" if settings.backup_dir else "earlier backups")


def how_gone(*, left_the_files: bool, met_damage: bool) -> str:
    return MET_DAMAGE if met_damage else LEFT_THE_FILES if left_the_files else LEFT_THE_ROWS


def refused_by_slack(amount: int) -> str:
    refused = counted(amount, "reply", "replies")
    return f"Slack did not let me delete {refused} of mine. A workspace admin can do that."


def _lines(receipt: Receipt) -> list[str]:
    erased = in_words(receipt.counts)
    gone = how_gone(left_the_files=receipt.left_the_files, met_damage=receipt.met_damage)
    lines = [f"Erased {erased}. {gone}" if erased else "Erased nothing, since my memory held none of it."]
    lines.append(_STILL_READABLE.get(receipt.reason, "I will not read it from Slack again."))
    if receipt.withdrawn:
        lines.append(f"I also deleted {counted(receipt.withdrawn, 'reply', 'replies')} of mine from Slack.")
    if receipt.left_in_slack:
        lines.append(refused_by_slack(receipt.left_in_slack))
    return lines if receipt.reason == "trim" else [*lines, ROTATE]
