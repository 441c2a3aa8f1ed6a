"""What schedules need from Slack, besides what a question does."""

from dataclasses import dataclass
from typing import Literal, Protocol

# Why a schedule has ended, or why its runs are skipped for now.
News = Literal[
    "forgotten", "edited", "aged", "removed", "owner left", "bot left", "not allowed", "cannot post"
]
# "hidden" is a channel that Slack does not show the bot: it is lost, or its id has just changed.
Standing = Literal["present", "deactivated", "owner left", "bot left", "hidden"]


@dataclass(frozen=True)
class Heading:
    """The top-level message with which a run begins. The answer goes in its thread."""

    key: str  # by which it can be found again
    channel: str
    owner: str
    due: float
    repeats: str  # in words; empty if it runs once
    asked_in: str  # a link to the message that asked for the schedule
    prompt: str = ""  # empty if the run is skipped
    is_late: bool = False


class ScheduleSlack(Protocol):
    """A failed call raises SlackFailure."""

    async def standing(self, channel: str, owner: str) -> Standing:
        """Whether the owner and the bot are still there. Slack is asked afresh."""

    async def post(self, heading: Heading) -> str:
        """Returns its ts."""

    async def find(self, channel: str, key: str, since: float) -> str | None:
        """The ts of the heading with this key, if it has been posted."""

    async def tell(self, owner: str, news: News, channel: str, asked_in: str) -> None:
        """By DM, since the owner may not be looking, or no longer be in the channel."""
