"""The dialog of Forget this message and Forget this thread, and what comes back when it is submitted."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel

from bot.forgetting.forget import Target
from handlers.listeners.clock import Opened
from handlers.listeners.interaction import Json
from handlers.listeners.receipts import UNCOUNTED
from handlers.listeners.wording import COUNTS_GREW, counted, in_words
from handlers.slack import blocks
from storage.tables.bans import Ban

DIALOG = "forget"


class Choices(NamedTuple):
    narrow: bool
    withdraw: bool

    @classmethod
    def of(cls, view: Json) -> Self:
        values = view["state"]["values"]
        return cls(
            narrow=values["rule"]["rule"]["selected_option"]["value"] == "narrow",
            withdraw=bool(values["withdraw"]["withdraw"].get("selected_options")),
        )


class Counts(BaseModel):
    """What each of the two rules would erase."""

    full: dict[str, int]
    narrow: dict[str, int]
    has_older_replies: bool = False  # in too many packs to count before the dialog must open

    def shown_for(self, choices: Choices) -> dict[str, int]:
        # The checkbox gives one number of replies for both rules.
        return self.narrow | {"replies": self.full.get("replies", 0)} if choices.narrow else self.full


class Subject(BaseModel):
    """What the dialog is about. It travels through Slack with the dialog, and holds no text."""

    scope: Literal["message", "thread"]
    channel: str
    ts: str
    root: str
    author: str
    # The dialogs of earlier versions lack these two.
    counts: Counts | None = None
    opened: Opened | None = None

    def target(self, *, narrow: bool = False, text: str = "") -> Target:
        ban = Ban(self.scope, self.channel, self.ts if self.scope == "message" else self.root)
        return Target([ban], narrow=narrow, text=text)


def dialog(subject: Subject, counts: Counts, earlier: Choices | None = None) -> Json:
    """With `earlier`, it asks again because the counts grew, and keeps what the person had chosen."""
    if erased := in_words(counts.full):
        effect = (
            f"This erases *{erased}* from my memory, including every answer that I wrote after reading "
            f"the {subject.scope}. It cannot be undone."
        )
    else:
        effect = f"My memory holds nothing of this {subject.scope}. Forgetting it keeps me from reading it."
    full = blocks.option("Everything that came from it (safest)", "full", _erases(counts.full))
    narrow = blocks.option("Only its own answer, and answers that quote it", "narrow", _erases(counts.narrow))
    withdraw = blocks.option("Also delete Wipeboard's affected replies", "withdraw", _deletes(counts))
    rule = blocks.choice("What should go with it?", "rule", full, narrow)
    checkbox = blocks.checkbox("In Slack", "withdraw", withdraw)
    if earlier and earlier.narrow:
        rule["element"]["initial_option"] = narrow
    if earlier and earlier.withdraw:
        checkbox["element"]["initial_options"] = [withdraw]
    return blocks.dialog(
        f"Forget this {subject.scope}",
        *([blocks.section(f"*{COUNTS_GREW}*")] if earlier else []),
        blocks.section(effect),
        rule,
        blocks.context("The second choice can leave an answer that says the same in other words."),
        checkbox,
        blocks.context(f"The {subject.scope} itself stays in Slack until it is deleted there. {UNCOUNTED}"),
        submit="Forget",
        callback_id=DIALOG,
        metadata=subject.model_copy(update={"counts": counts}).model_dump_json(),
    )


def _erases(counts: Mapping[str, int]) -> str:
    return f"Erases {in_words(counts) or 'nothing'}"


def _deletes(counts: Counts) -> str:
    replies = counted(counts.full.get("replies", 0), "reply", "replies")
    limit = ", and maybe many older ones" if counts.has_older_replies else " at most"
    return f"{replies}{limit}. People's messages stay."
