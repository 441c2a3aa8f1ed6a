"""The time of an event, or of a dialog's submission, by Slack's clock.

A forget reaches the messages up to its confirmation. Their times come from Slack's clock, and ours can be
minutes off. Slack gives the time of a press but not of a submission, so that is worked out from the press.
"""

from time import time
from typing import Any, Self

from pydantic import BaseModel


def time_of(body: dict[str, Any]) -> float:
    """Of the event in this request."""
    return float(body["event"].get("event_ts") or body.get("event_time") or time())


class Opened(BaseModel):
    """When a dialog was opened, by both clocks. It travels through Slack with the dialog."""

    by_slack: float
    by_us: float

    @classmethod
    def at(cls, pressed_at: float | None) -> Self | None:
        """Call it as soon as the press arrives, or the delay is missing from `now_by_slack`."""
        return None if pressed_at is None else cls(by_slack=pressed_at, by_us=time())

    def now_by_slack(self) -> float:
        return self.by_slack + max(time() - self.by_us, 0)  # our clock may have been set back since
