"""Notes: spans of people's messages, kept word for word."""

from collections import Counter
from collections.abc import Collection

from bot.memory import gate
from bot.memory.places.place import Counts, Edit, Exported, Forgotten, Limits, Place, Trimmed, iso_time
from bot.ports.reading import Post
from storage.sources import Source, Thread
from storage.tables import notes
from storage.tables.bans import Ban
from storage.transaction import Tx


class Notes(Place):
    columns = ("notes.text",)

    def forget(self, tx: Tx, forgotten: Forgotten) -> Counts:
        named = {note for ban in forgotten.bans for note in notes.under(tx, ban)}
        return remove(tx, [note for note in named if note.at <= forgotten.until])

    def wordings(self, tx: Tx, post: Post) -> list[str]:
        return []  # a note is only a part of its message

    def edit(self, tx: Tx, edit: Edit) -> Counts:
        if not edit.is_newest:
            return Counts()
        post = edit.post
        notes.revise(tx, gate.source_of(post))
        taken = notes.under(tx, Ban("message", post.channel, post.ts))
        return remove(tx, [note for note in taken if note.text not in post.text])

    def sources(self, tx: Tx, thread: Thread) -> set[Source]:
        return {note.source for note in notes.under(tx, Ban("thread", *thread))}

    def export(self, tx: Tx, whose: Ban) -> list[Exported]:
        return [
            Exported(
                "notes",
                n.channel,
                n.conversation,
                {
                    "channel": n.channel,
                    "ts": n.ts,
                    "time": iso_time(n.at),
                    "author": n.author,
                    "text": n.text,
                },
            )
            for n in notes.under(tx, whose)
        ]

    def trim(self, tx: Tx, channel: str, limits: Limits) -> Trimmed:
        """Notes outlive the limit on messages, and not that on age."""
        kept = notes.in_channel(tx, channel)
        old = [note for note in kept if note.at < limits.oldest]
        notes.remove(tx, old)
        return Trimmed(Counter(notes=len(old)), min((n.at for n in kept if n not in old), default=None))

    def count(self, tx: Tx, channel: str | None, author: str | None) -> Counts:
        found = notes.count(tx, channel=channel, author=author)
        return Counts({(place, "notes"): amount for place, amount in found.items()})


def remove(tx: Tx, removed: Collection[notes.Note]) -> Counts:
    notes.remove(tx, removed)
    return Counts((note.channel, "notes") for note in removed)
