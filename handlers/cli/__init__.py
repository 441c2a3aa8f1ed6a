"""The `wipeboard` command."""
