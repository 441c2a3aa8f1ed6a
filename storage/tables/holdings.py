"""How much text memory holds, counted without reading any."""

from collections import Counter, defaultdict

from sqlalchemy import func, literal, select

from storage.schema import messages, notes
from storage.transaction import Tx


def by_channel(
    tx: Tx, *, channel: str | None = None, author: str | None = None
) -> defaultdict[str, Counter[str]]:
    """Questions, answers and notes. An answer counts as its asker's."""
    m, n = messages.c, notes.c
    queries = (
        (m, select(m.channel, m.kind, func.count()).where(m.state == "stored").group_by(m.channel, m.kind)),
        (n, select(n.channel, literal("note"), func.count()).group_by(n.channel)),
    )
    held = defaultdict[str, Counter[str]](Counter)
    for columns, query in queries:
        wanted = ((columns.channel, channel), (columns.author, author))
        where = [column == value for column, value in wanted if value is not None]
        for place, kind, count in tx.connection.execute(query.where(*where)):
            held[place][f"{kind}s"] = count
    return held
