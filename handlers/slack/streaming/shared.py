"""What all replies of one writer share."""

import asyncio
import time
from collections import deque

from slack_sdk.web.async_client import AsyncWebClient

from bot.ports.failures import RateLimited, SlackFailure
from handlers.slack.client import impatient
from handlers.slack.deletion import Deleter

_UNAVAILABLE = {
    "feature_disabled",
    "feature_not_enabled",
    "method_deprecated",
    "missing_scope",
    "not_allowed_token_type",
    "not_authorized",
    "unknown_method",
}
_UNAVAILABLE_SECONDS = 600


class OptionalFeature:
    """A feature that a workspace may lack. After Slack refuses it, no reply tries it for a while."""

    def __init__(self) -> None:
        self._back_at = 0.0

    @property
    def available(self) -> bool:
        return time.monotonic() >= self._back_at

    def refused(self, failure: SlackFailure) -> None:
        if isinstance(failure, RateLimited):
            self._back_at = time.monotonic() + failure.seconds
        elif failure.code in _UNAVAILABLE:
            self._back_at = time.monotonic() + _UNAVAILABLE_SECONDS


class SharedReplyState:
    def __init__(self, client: AsyncWebClient, deleter: Deleter) -> None:
        self.patient_client = client
        # New text goes by this client, which does not wait out a 429: the text may be forgotten meanwhile.
        self.impatient_client = impatient(client)
        self.deleter = deleter
        self.streams = OptionalFeature()
        self.statuses = OptionalFeature()
        self.posted: deque[tuple[str, str]] = deque(maxlen=2000)  # the channel and ts of recent replies
        self.tasks: set[asyncio.Task[None]] = set()  # the event loop holds tasks only weakly
