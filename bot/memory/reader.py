"""The one way by which Slack content and stored memory reach a prompt, an export or a screen.

It compares memory with Slack when events may have been missed, and leaves out what is forgotten or could not
be compared. A turn reads through `for_turn`, which also records each read, so that a forget can follow it.
"""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple, TypeVar

from bot.agent.read_elsewhere import WITHHELD
from bot.channel_access import ChannelAccess, ChannelRule
from bot.memory import about_me, export
from bot.memory.filters import Filters
from bot.memory.gate import TurnKey
from bot.memory.history import HistoryPage, page_of_history
from bot.memory.own_words import without_others
from bot.memory.reconcile import Reconciler
from bot.memory.search import RecallIndex
from bot.memory.sources import NoSources, Sources, answer_shown_in, sources_of
from bot.memory.trust import Trust, read_checked
from bot.memory.turn_reader import TurnReader
from bot.ports.reading import SlackReader
from storage.sources import ANYWHERE
from storage.store import Store
from storage.tables import fence, inbox, notes, schedules
from storage.tables.notes import Note
from storage.tables.schedules import Schedule
from storage.transaction import Tx

T = TypeVar("T")


class ChannelNotes(NamedTuple):
    kept: list[Note]
    withheld: int  # left out, since they could not be compared with Slack


class Reader:
    def __init__(
        self, store: Store, slack: SlackReader, reconciler: Reconciler, index: RecallIndex, rule: ChannelRule
    ) -> None:
        self._rule = rule
        self._store = store
        self._slack = slack
        self._reconciler = reconciler
        self._index = index

    def for_turn(self, turn: TurnKey, job: inbox.Job) -> TurnReader:
        access = ChannelAccess(self._rule, job.channel, job.details["asker"])
        return TurnReader(self._store, self._slack, self._reconciler, self._index, turn, job, access)

    async def history(
        self, viewer: str, channel: str, filters: Filters, number: int, size: int
    ) -> HistoryPage:
        def read(tx: Tx, trust: Trust) -> HistoryPage:
            return page_of_history(tx, trust, channel, filters, number, size)

        page = await self._checked(read, is_long=True)
        closed = await self._rule.closed_in_private(
            viewer, {c for each in page.shown for c in each.read_from}
        )
        return page._replace(
            shown=[s._replace(text=WITHHELD) if s.read_from & closed else s for s in page.shown]
        )

    async def notes(self, channel: str) -> ChannelNotes:
        def read(tx: Tx, trust: Trust) -> ChannelNotes:
            held = notes.in_channel(tx, channel)
            usable = trust.among(tx, {note.conversation for note in held})
            kept = [note for note in held if note.conversation in usable]
            return ChannelNotes(kept, len(held) - len(kept))

        return await self._checked(read)

    async def about(self, person: str) -> str:
        """Their `about me`, which is for their own eyes alone."""
        return await self._checked(lambda tx, _: about_me.text_of(tx, person))

    async def schedules(self, user: str, channel: str, *, with_others: bool) -> list[Schedule]:
        """The person's, and everyone's in this channel. Those elsewhere, or unchecked, lack their text."""

        def read(tx: Tx, trust: Trust) -> list[Schedule]:
            here = [s for s in schedules.of(tx, channel=channel) if with_others or s.owner == user]
            usable = trust.among(tx, {schedule.conversation for schedule in here})
            elsewhere = [s for s in schedules.of(tx, owner=user) if s.channel != channel]
            return [s if s.conversation in usable else s._replace(text="") for s in (*elsewhere, *here)]

        return await self._checked(read)

    async def sources(self, channel: str, reply: str) -> Sources | NoSources:
        """What the answer in that reply could have read. The caller must hide other people's channels."""

        def read(tx: Tx, trust: Trust) -> Sources | NoSources:
            answer = answer_shown_in(tx, channel, reply)
            if isinstance(answer, str):
                return answer
            return sources_of(tx, answer) if trust.among(tx, {answer.conversation}) else "unchecked"

        return await self._checked(read)

    async def export_own(self, user: str, channels: Collection[str]) -> dict[str, Any]:
        """A person's data in these channels. `left_out` counts the rest, and `withheld` the unchecked.

        `of_others` counts the tool results, reasoning and attachments that were emptied.
        """

        def read(tx: Tx, trust: Trust) -> dict[str, Any]:
            held = export.collect(tx, user=user)
            theirs = [item for item in held.items if item.channel in channels or item.channel == ANYWHERE]
            usable = {None, *trust.among(tx, {item.conversation for item in theirs if item.conversation})}
            shown = [item for item in theirs if item.conversation in usable]
            counts = {"left_out": len(held.items) - len(theirs), "withheld": len(theirs) - len(shown)}
            own = [without_others(tx, item, user) for item in shown]
            counts["of_others"] = sum(left_out for _, left_out in own)
            return held.as_json(item for item, _ in own) | counts

        document = await self._checked(read, is_long=True)
        uses = [
            (m, use) for m in document["messages"] for use in m.get("tool_uses", ()) if "read_from" in use
        ]
        closed = await self._rule.closed_in_private(user, {c for _, use in uses for c in use["read_from"]})
        for answer, use in uses:
            if closed.intersection(use.pop("read_from")):
                use.update(arguments={}, result=WITHHELD)
                answer.pop("reasoning", None)
        return document

    async def _checked(self, read: Callable[[Tx, Trust], T], *, is_long: bool = False) -> T:
        def past_the_fence(tx: Tx, trust: Trust) -> T:
            fence.wait(tx)
            return read(tx, trust)

        run = self._store.read_apart if is_long else self._store.read
        return await read_checked(run, self._reconciler.usable, past_the_fence)
