"""The newest known edit of each post, so that an older revision is never read again."""

from collections.abc import Collection

from sqlalchemy import select

from storage import batches
from storage.schema import edits
from storage.sources import Source
from storage.transaction import Tx

e = edits.c
_EDITS = select(edits).where(batches.among(e.ts, channel=e.channel))


def outdated(tx: Tx, sources: Collection[Source]) -> set[Source]:
    """The posts that have been edited since this revision of them."""
    posts = [source for source in sources if source.kind == "post"]
    newest = {
        (row.channel, row.ts): float(row.revision or 0)
        for row in batches.fetch(tx, _EDITS, [(post.channel, post.id) for post in posts])
    }
    return {post for post in posts if float(post.revision or 0) < newest.get((post.channel, post.id), 0)}


def last_at(tx: Tx, channel: str, ts: str) -> float:
    """By Slack's clock. 0 if the post was never edited."""
    return tx.connection.scalar(select(e.at).where(e.channel == channel, e.ts == ts)) or 0.0


def revision_of(tx: Tx, channel: str, ts: str) -> str:
    """Empty if the post was never edited."""
    return tx.connection.scalar(select(e.revision).where(e.channel == channel, e.ts == ts)) or ""


def note(tx: Tx, channel: str, ts: str, revision: str, at: float) -> None:
    values = {"revision": revision, "at": at}
    statement = tx.insert(edits).values(channel=channel, ts=ts, **values)
    tx.connection.execute(statement.on_conflict_do_update(index_elements=["channel", "ts"], set_=values))
