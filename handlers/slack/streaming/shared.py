"""What all replies of one writer share."""

import asyncio
from collections import deque

from slack_sdk.web.async_client import AsyncWebClient

from bot.ports.writing import BeforeDelete
from handlers.slack.call_budget import CallBudget
from handlers.slack.client import impatient
from handlers.slack.deletion import Deleter
from handlers.slack.rate_limits import RateLimits
from handlers.slack.streaming.features import OptionalFeature
from handlers.slack.streaming.pacing import Pacing
from handlers.slack.streaming.status import Statuses


class SharedReplyState:
    def __init__(self, client: AsyncWebClient, before_delete: BeforeDelete, budget: CallBudget) -> None:
        self.reading_client = client
        # Writing goes by a client that does not wait out a 429. Another method may do instead, and the text
        # may be forgotten meanwhile.
        self.client = impatient(client)
        self.limits = RateLimits()
        self.pacing = Pacing(budget)
        self.deleter = Deleter(client, self.limits, before_delete)
        self.streams = OptionalFeature()
        self.statuses = Statuses(self.client, self.limits, self.pacing)
        self.posted: deque[tuple[str, str]] = deque(maxlen=2000)  # the channel and ts of recent replies
        self.tasks: set[asyncio.Task[None]] = set()  # the event loop holds tasks only weakly
