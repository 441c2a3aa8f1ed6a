"""Features that a workspace, an app or one channel may lack."""

import time

from bot.ports.failures import SlackFailure

_EVERYWHERE = ""
_UNAVAILABLE = {
    "feature_disabled",
    "feature_not_enabled",
    "method_deprecated",
    "missing_scope",
    "not_allowed_token_type",
    "unknown_method",
}
_UNAVAILABLE_SECONDS = 600


class OptionalFeature:
    """After Slack refuses it, no reply tries it for a while."""

    def __init__(self) -> None:
        self._back_at: dict[str, float] = {}  # by channel

    def available(self, channel: str) -> bool:
        return all(time.monotonic() >= self._back_at.get(where, 0) for where in (_EVERYWHERE, channel))

    def refused(self, channel: str, failure: SlackFailure) -> None:
        if failure.code in _UNAVAILABLE:
            self._back_at[_EVERYWHERE] = time.monotonic() + _UNAVAILABLE_SECONDS
        elif failure.code == "not_authorized":  # an app that is no agent gets it, and so does one channel
            self._back_at[channel] = time.monotonic() + _UNAVAILABLE_SECONDS
