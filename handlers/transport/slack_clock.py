"""How far Slack's clock is from ours, as its events show."""

import math
import time
from collections import deque

from storage.tables.gaps import CLOCK_PRECISION_SECONDS


class SlackClock:
    def __init__(self) -> None:
        # Against the monotonic clock, so that they still hold after someone has corrected ours.
        self._readings: deque[float] = deque(maxlen=10)

    def observe(self, event_time: int) -> None:
        self._readings.append(event_time - time.monotonic())

    @property
    def offset(self) -> float | None:
        """Slack's time minus ours, to the second. None before the first event."""
        if not self._readings:
            return None
        offset = max(self._readings) + time.monotonic() - time.time()  # the least delayed event says most
        return 0 if abs(offset) < CLOCK_PRECISION_SECONDS else math.ceil(offset)
