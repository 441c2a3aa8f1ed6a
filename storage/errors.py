from collections.abc import Collection, Iterable


class SetupError(Exception):
    """The bot cannot start. The message is one line that names the cause and the remedy."""


class OlderBotRunning(SetupError):
    """Migrating now would leave that bot taking Slack's events, and unable to store them."""

    def __init__(self) -> None:
        super().__init__(
            "This version must migrate the database, and an older Wipeboard is still using it. "
            "Stop that one first, with all its replicas."
        )


class StorageFailure(Exception):
    """The database refused a transaction. The message is the database's reason, never a row's content."""


class ConnectionLost(StorageFailure):
    """The database is out of reach. If that happened during the commit, the change may have been made."""


class Replaced(StorageFailure):
    """Another replica has taken over the lane or the chore that this transaction was for."""


class MissingKey(StorageFailure):
    """Stored text is sealed with a key that this process lacks. That is no damage, so nothing is dropped."""

    def __init__(self, key_ids: Iterable[str]) -> None:
        self.names = " and ".join(sorted(key_id[:8] for key_id in key_ids))
        super().__init__(f"WIPEBOARD_ENCRYPTION_KEY lacks the key with the id {self.names}")

    def explained(self, *, has_keys: bool) -> SetupError:
        if not has_keys:
            return SetupError(
                "The data is encrypted, and WIPEBOARD_ENCRYPTION_KEY is not set. Set it to the key with "
                f"the id {self.names}. Nothing was changed."
            )
        return SetupError(
            f"WIPEBOARD_ENCRYPTION_KEY lacks a key that the data is encrypted with (id {self.names}). Add "
            "it: an old key must stay on the list until `wipeboard rotate-key` ends. Nothing was changed."
        )


class Unreadable(Exception):
    """A conversation's checkpoint is damaged. The transaction can go on without it."""


class Fenced(Exception):
    """A large erasure is under way. The store runs the transaction again after it."""

    def __init__(self, channels: Collection[str] | None) -> None:
        super().__init__()
        self.channels = channels  # those that it needs; None for all


class DamageFound(Exception):
    """A checkpoint lies in a damaged part of the database, which has spoilt the transaction.

    The store runs the transaction again, and that checkpoint then raises Unreadable without being touched.
    """

    def __init__(self, thread_id: str) -> None:
        super().__init__(thread_id)
        self.thread_id = thread_id


class NeedsToWrite(Exception):
    """A read has met rows that must be unpacked first. The store runs it again as a write."""


class BotRunning(SetupError):
    def __init__(self) -> None:
        super().__init__("A Wipeboard is running on this data. Stop it first, with all its replicas.")


class NotABackup(SetupError):
    def __init__(self, path: object) -> None:
        super().__init__(f"{path} is not a backup of Wipeboard's. Nothing was changed.")


class DamagedBackup(SetupError):
    def __init__(self, path: object) -> None:
        super().__init__(f"{path} is damaged or incomplete. Nothing was changed; try an earlier backup.")
