"""Removes all that a run has posted, however it ended."""

import asyncio
from contextlib import suppress

from bot.ports.failures import SlackFailure
from handlers.cli.doctor.finding import Finding
from handlers.cli.doctor.live.events import part
from handlers.cli.doctor.live.probe import Probe, Unmet, eventually, expect, type_names, until
from handlers.slack.client import call
from handlers.slack.markup import Node

ATTEMPTS = 3
PAUSE_SECONDS = 1.0  # times the attempts so far
TOTAL_SECONDS = 180
SETTLE_SECONDS = 10  # for the calls that were under way
ACK_SECONDS = 10  # for the events of the last deletions


class Cleanup:
    def __init__(self, probe: Probe) -> None:
        self._probe = probe
        self._record = probe.record
        self._can_list = f"{probe.place.family}:history" in probe.scopes
        self._searched = False

    async def run(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(TOTAL_SECONDS):
                await self._run()

    async def _run(self) -> None:
        probe = self._probe
        with suppress(TimeoutError):
            async with asyncio.timeout(SETTLE_SECONDS):
                await asyncio.gather(*(reply.close() for reply in probe.replies))
                await until(lambda: not self._record.in_flight, SETTLE_SECONDS)
        if probe.root and probe.root not in self._record.removed:
            await probe.writer.clear_status(probe.address)
        if self._can_list and (self._record.in_doubt or self._record.in_flight or self._record.unseen_shares):
            with suppress(SlackFailure, Unmet):
                await eventually(self._search)
        for attempt in range(ATTEMPTS):
            if self._left():
                await asyncio.sleep(attempt * PAUSE_SECONDS)
                await self._remove()
        await self._ack_last_events()

    def finding(self) -> Finding:
        """It also holds if `run` was cut short."""
        record, problems = self._record, []
        if left := self._left():
            errors = (each.error for each in record.calls if each.method.endswith(".delete") and each.error)
            reasons = type_names(error for error in errors if not error.endswith("_not_found"))
            problems.append(f"Could not remove {', '.join(left)} (Slack's errors: {reasons}).")
        if record.in_flight or record.unseen_shares > 0 or (record.in_doubt and not self._searched):
            problems.append("A post that Slack did not confirm may be left, or may yet appear.")
        if problems:
            advice = f"Search Slack for {self._probe.mark}; an admin can delete what it finds."
            return Finding("FAIL", "clean-up", " ".join([*problems, advice]))
        counts = f"Messages: {len(record.messages)}. Files: {len(record.files)}."
        return Finding("ok", "clean-up", f"All that was posted is removed. {counts}")

    def _left(self) -> list[str]:
        """Files first, and then the newest message, so that the parent goes last and leaves no tombstone."""
        return sorted((self._record.messages | self._record.files) - self._record.removed, reverse=True)

    async def _search(self) -> None:
        """Listing is enough: the probe records each post that it sees with its mark."""
        await self._probe.history()
        if self._probe.root:
            await self._probe.thread()
        self._searched = True
        expect(self._record.unseen_shares <= 0, "A file's message has not appeared yet.")

    async def _remove(self) -> None:
        probe = self._probe
        for each in self._left():
            try:
                if each in self._record.files:
                    await call(probe.client.files_delete(file=each))
                elif await probe.writer.withdraw(probe.channel, [each]):
                    continue
            except SlackFailure as failure:
                if failure.code not in ("file_not_found", "file_deleted"):
                    continue
            self._record.removed.add(each)

    async def _ack_last_events(self) -> None:
        """Or Slack would keep them for the bot, which has no use for them."""
        if (events := self._probe.events) and events.ours:
            await until(lambda: self._record.removed <= set(map(_reported_gone, events.ours)), ACK_SECONDS)


def _reported_gone(event: Node) -> str | None:
    if (message := part(event, "message")).get("subtype") == "tombstone":
        return message.get("ts")
    return event.get("deleted_ts") or event.get("file_id")
