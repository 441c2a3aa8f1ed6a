"""A person's `about me`. It came from no Slack message, and belongs to no channel."""

from collections import Counter

from bot.memory.places.place import Counts, Edit, Exported, Forgotten, Limits, Place, Trimmed, iso_time
from bot.ports.reading import Post
from storage.sources import ANYWHERE, Source, Thread
from storage.tables import preferences
from storage.tables.bans import Ban
from storage.transaction import Tx


class AboutMe(Place):
    columns = ("preferences.text",)

    def forget(self, tx: Tx, forgotten: Forgotten) -> Counts:
        """It is read only with its person's questions, so their trace has reached all that came from it."""
        removed = 0
        for ban in forgotten.bans:
            if ban.channel == ANYWHERE and ban.scope in ("author", "channel"):
                person = ban.id if ban.scope == "author" else None
                removed += preferences.remove(tx, person, until=forgotten.until)
        return _counted(removed)

    def wordings(self, tx: Tx, post: Post) -> list[str]:
        return []

    def edit(self, tx: Tx, edit: Edit) -> Counts:
        return Counts()

    def sources(self, tx: Tx, thread: Thread) -> set[Source]:
        return set()

    def export(self, tx: Tx, whose: Ban) -> list[Exported]:
        held = preferences.find(tx, whose.id) if whose == Ban("author", ANYWHERE, whose.id) else None
        if held is None:
            return []
        return [Exported("about_me", ANYWHERE, None, {"time": iso_time(held.at), "text": held.text})]

    def trim(self, tx: Tx, channel: str, limits: Limits) -> Trimmed:
        return Trimmed(Counter())

    def count(self, tx: Tx, channel: str | None, author: str | None) -> Counts:
        return Counts() if channel else _counted(preferences.count(tx, author))


def _counted(amount: int) -> Counts:
    return +Counts({(ANYWHERE, "about_me"): amount})
