"""How a call to Slack fails."""


class SlackFailure(Exception):
    """A call to Slack failed. `code` is Slack's error code or the kind of failure, never text."""

    def __init__(self, code: str, *, lasting: bool = False) -> None:
        super().__init__(code)
        self.code = code
        self.lasting = lasting  # trying again will not help


class RateLimited(SlackFailure):
    def __init__(self, seconds: float) -> None:
        super().__init__("ratelimited")
        self.seconds = seconds


class FileRefused(Exception):
    """A file cannot be read. The message tells the person why, as in "it is encrypted"."""


class NoText(FileRefused):
    """The file was read to its end, and holds no text."""
