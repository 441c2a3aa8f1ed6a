"""Shares the budget among the open replies, so that the calls which finish them are not refused."""

from typing import Protocol

from handlers.slack.call_budget import APPEND, CALLS_PER_MINUTE, START, STATUS, STOP, UPDATE, CallBudget

# An update also finishes a posted answer, so growing text gets only half of them.
_FINISHING_UPDATES = CALLS_PER_MINUTE[UPDATE] // 2


class OpenMessage(Protocol):
    ts: str
    streaming: bool


class Pacing:
    def __init__(self, budget: CallBudget) -> None:
        self.messages: set[OpenMessage] = set()  # the current one of each open reply
        self._budget = budget

    def pause(self, message: OpenMessage, spread: float) -> float:
        """Before its text may grow again, if the calls that are left are to last for `spread` seconds."""
        if message.streaming:
            return spread * self._streams() / max(self._budget.spare(APPEND), 1)
        posted = sum(bool(each.ts) for each in self.messages) - self._streams()
        return spread * posted / max(self._budget.spare(UPDATE) - _FINISHING_UPDATES, 1)

    def may_start_stream(self) -> bool:
        """Not if its end would be refused. Slack may allow more streams, so it has to refuse one first."""
        budget = self._budget
        if not (budget.is_enforced(START) or budget.is_enforced(STOP)):
            return True
        return budget.spare(START) > 0 and budget.spare(STOP) > self._streams()

    def may_show_status(self) -> bool:
        """Only if calls are left to clear it, and those of the others. A stream's end clears its own."""
        return self._budget.spare(STATUS) > len(self.messages) - self._streams()

    def _streams(self) -> int:
        return sum(message.streaming for message in self.messages)
