"""The private notice to the author of what was deleted in Slack.

It is one inbox job for each person. Every deletion adds to it and puts it off, so it comes once they pause.
"""

import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol
from uuid import uuid4

from bot.forgetting.aftermath import OTHERS, Aftermath
from bot.forgetting.finish import damaged_channels
from storage.sources import Thread
from storage.store import Store
from storage.tables import inbox, leftover_replies
from storage.tables.leftover_replies import Leftover
from storage.tables.packs import unpacking
from storage.transaction import Tx

QUIET_SECONDS = 8.0  # deleting by hand takes a menu and a confirmation each time
LATE_SECONDS = 300  # Slack shows an ephemeral message only to someone who is still there


@dataclass(frozen=True)
class Notice:
    """Its numbers cover only the channels that the person may read."""

    id: str
    person: str
    channel: str  # empty if it comes late, and so goes by DM
    concerns: Collection[str]  # the channels
    erasures: Sequence[str]  # their ids, oldest first
    counts: Counter[str]
    replies: int  # of the erased answers, and still in Slack
    left_the_files: bool
    met_damage: bool


class Notifier(Protocol):
    """Its methods raise SlackFailure."""

    async def readable(self, person: str, channels: Collection[str]) -> set[str]:
        """Those of the channels that the person may read."""

    async def send(self, notice: Notice) -> None: ...

    async def report(self, person: str, channel: str, deleted: int, refused: int) -> None:
        """Says what the notice's button did."""


def queue(
    tx: Tx, aftermaths: Mapping[str, Aftermath], erasure: int | None, erasure_id: str, *, is_late: bool
) -> None:
    for person, aftermath in aftermaths.items():
        lane, due = f"notice:{person}", tx.now + QUIET_SECONDS
        job = next((job for job in inbox.in_lane(tx, lane) if not job.begun), None)
        if not (aftermath.counts or aftermath.replies or aftermath.packed):
            if job:  # the bot never read this one, but the person is still deleting
                inbox.change(tx, job.id, at=due)
            continue
        details: dict[str, Any] = job.details if job else {"id": uuid4().hex, "person": person, "counts": {}}
        details |= {"erasure": erasure, "is_late": is_late}
        for (channel, what), amount in aftermath.counts.items():
            here = details["counts"].setdefault(channel, {})
            here[what] = here.get(what, 0) + amount
        if erasure_id:
            places = {*(channel for channel, _ in aftermath.counts), *(r.channel for r in aftermath.replies)}
            details.setdefault("erasures", []).append([erasure_id, sorted(places)])
        leftover_replies.add(tx, details["id"], person, aftermath.replies)
        if aftermath.packed:
            unpacking.offer_when_unpacked(tx, aftermath.packed, details["id"], person)
            details["has_packs"] = True
        if job:
            inbox.change(tx, job.id, at=due, channel=aftermath.channel, details=details)
        else:
            inbox.add(tx, "notice", lane, Thread(aftermath.channel, ""), "", details, at=due)


def close(tx: Tx, job_id: int) -> bool:
    """Ends the gathering, so that a further deletion starts a new notice. False if it is too early."""
    job = inbox.find(tx, job_id)
    if job is None or job.is_put_off(tx.now):
        return False
    if inbox.find(tx, job.details["erasure"]):  # the text may still be in the files
        inbox.change(tx, job.id, at=tx.now + QUIET_SECONDS)
        return False
    inbox.change(tx, job.id, phase="delivering")
    return True


async def deliver(store: Store, notifier: Notifier, job_id: int) -> None:
    job = await store.read(inbox.find, job_id)
    if job is None:
        return
    notice_id, person, counts = (job.details[key] for key in ("id", "person", "counts"))
    if job.details.get("has_packs"):
        await unpack_offered(store, notice_id)
    left = await store.read(leftover_replies.in_slack, notice_id, person)
    channels = {*counts, *(reply.channel for reply in left)}
    if _is_worth_telling(counts, left, channels):
        # Even that a notice comes must not betray a channel that is closed to the person.
        channels = await notifier.readable(person, channels)
    if not _is_worth_telling(counts, left, channels):
        await store.write(leftover_replies.remove, notice_id, person)
        return
    is_late = job.details["is_late"] or time.time() - job.at > LATE_SECONDS
    notice = Notice(
        notice_id,
        person,
        channel="" if is_late else job.channel,
        concerns=channels,
        erasures=[each for each, places in job.details.get("erasures", ()) if channels & set(places)],
        counts=sum((Counter(counts.get(channel)) for channel in channels), Counter[str]()),
        replies=sum(reply.channel in channels for reply in left),
        left_the_files=store.database.scrubs_files,
        met_damage=not channels.isdisjoint(await store.read(damaged_channels)),
    )
    await notifier.send(notice)


async def unpack_offered(store: Store, offer: str) -> None:
    """Adds the packed replies to those that are listed under this id."""
    for pack in await store.read_apart(lambda tx: unpacking.with_offers(tx, offer)):
        await store.write(unpacking.unpack_one, pack)  # a commit for each, so that no ack waits long


def _is_worth_telling(
    counts: Mapping[str, Mapping[str, int]], left: Collection[Leftover], channels: Collection[str]
) -> bool:
    went_further = any(OTHERS in counts.get(channel, ()) for channel in channels)
    return went_further or any(reply.quotes and reply.channel in channels for reply in left)
