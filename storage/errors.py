class SetupError(Exception):
    """The bot cannot start. The message is one line that names the cause and the remedy."""


class StorageFailure(Exception):
    """The database refused a transaction. The message is the database's reason, never a row's content."""
