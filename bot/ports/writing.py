"""What the bot writes into Slack."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from bot.ports.charts import Chart, ShownChart


@dataclass(frozen=True)
class Address:
    """Where an answer goes."""

    channel: str
    thread: str
    asker: str
    asker_team: str
    after: str = ""  # the question's ts: by Slack's clock, no part of the answer is older


@dataclass(frozen=True)
class ToolRequest:
    name: str
    arguments: dict[str, Any]
    preview: str = ""  # shown in place of the name and the arguments
    asker_approves: bool = False  # and no admin


@dataclass(frozen=True)
class Citation:
    """A source on a task card."""

    label: str
    url: str = ""


RestingStatus = Literal["active", "suspended"]  # of a thread in which no turn runs
Again = Literal["retry", "regenerate"]  # the button that asks for a new answer
TaskStatus = Literal["in_progress", "complete", "error"]
OnPosted = Callable[[str], Awaitable[None]]  # awaited with each new message's ts as soon as it exists
# Awaited with the channel and ts of our own message. It gives the id of the file that goes with it, if any.
BeforeDelete = Callable[[str, str], Awaitable[str | None]]
Guard = Callable[[], Awaitable[None]]  # awaited before each post or update; raises if the turn is over


class Reply(Protocol):
    """One answer on its way into a thread. Only `finish` and `close` wait for Slack."""

    def write(self, markdown: str) -> None: ...

    def retract(self, characters: int) -> None:
        """Take back the last so many characters given to `write`, whether or not Slack shows them yet."""

    def remark(self, sentence: str) -> None:
        """Our own words, in a paragraph of their own and outside any code block that the model left open."""

    def progress(
        self, task_id: str, title: str, status: TaskStatus, sources: Sequence[Citation] = ()
    ) -> None:
        """Show a task card. Give its sources only with its last status, since Slack adds them up."""

    @property
    def has_tasks(self) -> bool: ...

    def halt(self) -> None:
        """Someone pressed Stop. Text that Slack does not show yet is dropped, and only remarks follow."""

    async def finish(self, *, feedback: bool, again: Again | None = None) -> None:
        """Return once all that was written is in Slack. Raises SlackFailure, or what the guard raised."""

    async def close(self) -> None:
        """Send no more text, end an open stream and clear the status. Safe after `finish`; never raises."""


class SlackWriter(Protocol):
    """Writing into threads. A failed call raises SlackFailure."""

    def reply(self, to: Address, on_posted: OnPosted, guard: Guard) -> Reply: ...

    async def withdraw(self, channel: str, replies: Sequence[str]) -> int:
        """Delete the bot's own messages, with open streams and files. Returns how many Slack refused."""

    async def withdraw_misplaced(self, to: Address) -> None:
        """Delete the replies that landed outside this thread, since its root had been deleted."""

    async def send_file(
        self, to: Address, name: str, data: bytes, on_created: Callable[[str], Awaitable[None]], guard: Guard
    ) -> str:
        """Returns the file's id, which `on_created` gets before any byte is sent. Slack shares it later."""

    async def message_of_file(self, channel: str, file_id: str) -> str:
        """The ts of the message that shares it there. Empty if there is none yet, or Slack will not say."""

    async def delete_file(self, file_id: str) -> bool:
        """For one that has no message. False if Slack refuses."""

    async def post_chart(self, to: Address, chart: Chart, on_posted: OnPosted, guard: Guard) -> ShownChart:
        """As a table, if it does not fit or Slack refuses it."""

    async def clear_status(self, to: Address) -> None:
        """End the thread's "working" status, which a run that died has left on. Never raises."""

    async def set_status(self, channel: str, thread: str, status: RestingStatus) -> None:
        """Does nothing where Slack shows no status."""

    async def tell(self, channel: str, thread: str, person: str, sentence: str) -> None:
        """Our own words, which only that person sees. `thread` may be empty."""

    async def ask_approval(
        self,
        to: Address,
        approval_id: str,
        calls: Sequence[ToolRequest],
        expires_at: float,
        guard: Guard | None = None,
    ) -> str:
        """Post a card with the exact arguments, Approve and Deny. Returns its ts."""

    async def settle_approval(self, channel: str, card: str, outcome: str) -> None:
        """Replace the whole card, arguments and buttons, with one sentence."""
