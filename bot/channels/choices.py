"""Changes a channel's settings, each with an audit row."""

from storage.tables import audit, channels
from storage.transaction import Tx


def choose(tx: Tx, actor: str, channel: str, name: str, value: int | str | None) -> None:
    """Changes a channel's setting, or resets it with None. The value is audited only if it is a number."""
    channels.choose(tx, channel, **{name: value})
    reason = f"{'reset' if value is None else 'set'} {name.removesuffix('_days')}"
    audit.add(tx, actor, channel, reason, {"to": value} if isinstance(value, int) else {})
