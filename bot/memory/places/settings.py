"""A channel's own prompt, among its other settings. An admin typed it, so it came from no Slack message."""

from collections import Counter

from bot.memory.places.place import Counts, Edit, Exported, Forgotten, Limits, Place, Trimmed
from bot.ports.reading import Post
from storage.sources import ANYWHERE, Source, Thread
from storage.tables import audit, channels, gaps, ledger, notes
from storage.tables.bans import Ban
from storage.transaction import Tx


class ChannelSettings(Place):
    columns = ("prompts.text",)

    def forget(self, tx: Tx, forgotten: Forgotten) -> Counts:
        """Settings go only with their channel."""
        if lost := forgotten.lost_channel:
            lost_at = forgotten.until - gaps.state(tx).clock_offset  # by our clock, as in the audit log
            for channel in channels.known(tx) if lost == ANYWHERE else [lost]:
                _reset(tx, channel, lost_at)
        return Counts()

    def wordings(self, tx: Tx, post: Post) -> list[str]:
        return []

    def edit(self, tx: Tx, edit: Edit) -> Counts:
        return Counts()

    def sources(self, tx: Tx, thread: Thread) -> set[Source]:
        return set()

    def export(self, tx: Tx, whose: Ban) -> list[Exported]:
        if whose.scope != "channel" or whose.channel == ANYWHERE:
            return []
        chosen = channels.choices(tx, whose.channel)
        shown = chosen._replace(budget=chosen.budget or None)  # "off" is stored as 0
        return [Exported("settings", whose.channel, None, shown._asdict())]

    def trim(self, tx: Tx, channel: str, limits: Limits) -> Trimmed:
        return Trimmed(Counter())

    def count(self, tx: Tx, channel: str | None, author: str | None) -> Counts:
        return Counts()


def _reset(tx: Tx, channel: str, lost_at: float) -> None:
    """The event may be late, so what was set after the bot came back stays."""
    since = audit.reasons_since(tx, channel, lost_at)
    chosen = channels.choices(tx, channel)._asdict()
    newer = {name: value for name, value in chosen.items() if f"set {name.partition('_')[0]}" in since}
    channels.remove(tx, channel)
    # Choosing also makes the channel due for a trim, which newer messages and notes still need.
    if newer or ledger.count_stored(tx, channel=channel, author=None) or notes.in_channel(tx, channel):
        channels.choose(tx, channel, **newer)
