class SetupError(Exception):
    """The bot cannot start. The message is one line that names the cause and the remedy."""


class StorageFailure(Exception):
    """The database refused a transaction. The message is the database's reason, never a row's content."""


class ConnectionLost(StorageFailure):
    """The database is out of reach. If that happened during the commit, the change may have been made."""


class Replaced(StorageFailure):
    """Another replica has taken over the lane or the chore that this transaction was for."""
