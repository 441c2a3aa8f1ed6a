"""Learns which messages a channel stores, whichever process changed them, by reading only what changed."""

from collections.abc import Hashable, Sequence

from storage.store import Store
from storage.tables import ledger_spans
from storage.tables.ledger_spans import END_OF_TIME, Span
from storage.transaction import Tx

SPAN_MESSAGES = 250  # read in one transaction, for which an ack may have to wait


class LedgerCopy:
    def __init__(self, store: Store, channel: str, most: int) -> None:
        """It begins with the newest `most` messages."""
        self._store = store
        self._channel = channel
        self._most = most
        self._mark: Hashable = None
        self._spans: list[Span] = []

    async def current(self, since: float) -> Sequence[Span]:
        """Oldest first. A span that has not changed is the same object as before."""
        store, channel = self._store, self._channel
        known = [span for span in self._spans if span.end > since]
        start = (
            known[0].start if known else await store.read(ledger_spans.start_of_newest, channel, self._most)
        )
        mark, unchanged = await store.read(self._compare, known)
        spans = []
        for following in (*unchanged, None):
            end = following.start if following else END_OF_TIME
            while start < end:
                spans.append(await store.read(ledger_spans.read, channel, start, end, SPAN_MESSAGES))
                start = spans[-1].end
            if following:
                spans.append(following)
                start = following.end
        self._mark, self._spans = mark, spans
        return spans

    def _compare(self, tx: Tx, spans: Sequence[Span]) -> tuple[Hashable, list[Span]]:
        mark = ledger_spans.rewrite_mark(tx, self._channel)

        def unchanged(some: Sequence[Span]) -> list[Span]:
            """Few spans change at a time, so halving finds them with few queries."""
            if ledger_spans.are_unchanged(tx, self._channel, some, with_stamps=mark != self._mark):
                return list(some)
            half = len(some) // 2
            return unchanged(some[:half]) + unchanged(some[half:]) if half else []

        # An empty span is read again, and so merges with the next, or trimming would leave ever more.
        kept = [span for span in spans if span.versions]
        return mark, unchanged(kept[:-1]) + unchanged(kept[-1:])  # the last has nearly always changed
