"""Counts what a large erasure would take. A rehearsal would hold up every ack, so this mostly just reads."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import chain

from bot.forgetting import trace
from bot.forgetting.disclosure import UNFINISHED, ByChannel
from bot.forgetting.large.plan import Plan
from bot.forgetting.large.steps import forget_in_places
from bot.memory.places import Counts
from bot.memory.places.conversations import carriers_of_copies
from storage.errors import Unreadable
from storage.sources import Source
from storage.store import Store
from storage.tables import bans, ledger_portions, reads, schedules
from storage.tables.ledger import Entry
from storage.transaction import Tx


async def tally(store: Store, plan: Plan) -> ByChannel:
    """It has an entry for every channel that is reached, even if no text is left there."""
    counts = await store.read_apart(lambda tx: _Tally(tx, plan).counts())
    counts.update(await store.write(_outside_the_ledger, plan))
    by_channel = defaultdict[str, Counter[str]](Counter)
    for (channel, what), amount in counts.items():
        by_channel[channel][what] += amount
    return by_channel


def _outside_the_ledger(tx: Tx, plan: Plan) -> Counts:
    with tx.rehearsal() as trial:
        for ban in plan.bans:
            bans.add(trial, ban, plan.until)
        return forget_in_places(trial, plan)


class _Tally:
    """It keeps one number for each conversation that is reached, and no rows."""

    def __init__(self, tx: Tx, plan: Plan) -> None:
        self._tx, self._plan = tx, plan
        self._first_turn: dict[str, int] = {}
        readers: Iterable[tuple[str, int]] = chain.from_iterable(
            ledger_portions.first_readers(tx, ban, plan.until, plan.reads_until) for ban in plan.bans
        )
        while wave := trace.earlier_than(self._first_turn, readers):
            self._first_turn |= wave
            readers = ledger_portions.next_readers(tx, wave)

    def counts(self) -> Counts:
        tx, plan = self._tx, self._plan
        counts = Counts({(each, "answers"): 0 for each in ledger_portions.channels_of(tx, self._first_turn)})
        for ban in plan.bans:
            held = ledger_portions.count_held_questions(tx, ban, plan.until)
            counts.update({(channel, "questions"): amount for channel, amount in held.items()})
        staying: dict[str, str] = {}  # the channel of each conversation that keeps a question
        for entry in ledger_portions.held_in(tx, self._first_turn):
            if self._is_named(entry):
                continue
            if self._is_reached(entry):
                is_unfinished = (entry.kind, entry.state) == ("answer", "waiting")
                counts[entry.channel, UNFINISHED if is_unfinished else f"{entry.kind}s"] += 1
            elif (entry.kind, entry.state) == ("question", "stored"):
                staying[entry.conversation] = entry.channel
        for conversation, channel in staying.items():
            with suppress(Unreadable):
                counts[channel, "copies"] += self._copies_in(conversation)
        named = {each for ban in plan.bans for each in schedules.under(tx, ban) if each.at <= plan.until}
        counts.update((s.channel, "schedules") for s in set(schedules.of(tx)) - named if self._goes(s.answer))
        return counts

    def _copies_in(self, conversation: str) -> int:
        @cache
        def going() -> set[tuple[str, ...]]:
            read = (each.source for each in reads.by(self._tx, conversation))
            return {(source.kind, source.id) for source in read if self._goes(source)}

        carriers = carriers_of_copies(self._tx, conversation, lambda source: source in going())
        return sum(not (self._is_named(each) or self._is_reached(each)) for each in carriers)

    def _goes(self, source: Source) -> bool:
        if self._plan.names(source, self._plan.reads_until):
            return True
        entry = ledger_portions.entry_for(self._tx, source)
        return entry is not None and self._is_reached(entry)

    def _is_named(self, entry: Entry) -> bool:
        return entry.kind == "question" and self._plan.names(entry.source, self._plan.until)

    def _is_reached(self, entry: Entry) -> bool:
        first = self._first_turn.get(entry.conversation)
        is_written = entry.kind == "answer" or entry.origin == "schedule"
        return is_written and not entry.traced and first is not None and (entry.turn or 0) >= first
