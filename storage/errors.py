class SetupError(Exception):
    """The bot cannot start. The message is one line that names the cause and the remedy."""
