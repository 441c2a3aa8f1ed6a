"""An inbox job that deletes erased answers' replies from Slack, however many there are.

It serves the notice's button, and the shortcut's checkbox for the replies that are in packs.
"""

from uuid import uuid4

from bot.forgetting.notice import Notifier, unpack_offered
from bot.ports.writing import SlackWriter
from storage.sources import Thread
from storage.store import Store
from storage.tables import inbox, leftover_replies
from storage.tables.packs import unpacking
from storage.transaction import Tx

PORTION = 20  # so many deletions are repeated at most, after a crash or a failed call


def request(tx: Tx, notice: str, person: str, channel: str) -> bool:
    """False if the notice is someone else's, has expired or was used before."""
    left = _in_slack(tx, notice, person)
    if not leftover_replies.remove(tx, notice, person):
        return False
    _queue(tx, notice, channel, {"person": person, "left": left})
    return True


def request_packed(tx: Tx, packed: unpacking.PacksByKey, person: str, channel: str) -> None:
    """Call it before the erasure opens any of these packs, since opening one is what lists its replies."""
    offer = uuid4().hex
    unpacking.offer_when_unpacked(tx, packed, offer, person)
    _queue(tx, offer, channel, {"person": person, "left": None, "offer": offer})


async def carry_out(store: Store, writer: SlackWriter, notifier: Notifier, job_id: int) -> None:
    """Slack allows about 50 deletions a minute, so the job records how far it has got."""
    job = await store.read(inbox.find, job_id)
    if job and job.details["left"] is None:
        await unpack_offered(store, job.details["offer"])
        job = await store.write(_list_unpacked, job_id)
    while job and (left := job.details["left"]):
        channel = left[0][0]
        portion = [ts for place, ts in left[:PORTION] if place == channel]  # they are sorted by channel
        refused = await writer.withdraw(channel, portion)
        job = await store.write(_advance, job_id, len(portion), refused)
    if job:
        person, done = job.details["person"], job.details["done"]
        seen = [done[channel] for channel in await notifier.readable(person, done)]
        # Only the button has promised a report. Any other would betray replies in a closed channel.
        if seen or "offer" not in job.details:
            await notifier.report(person, job.channel, sum(d for d, _ in seen), sum(r for _, r in seen))


def _in_slack(tx: Tx, offer: str, person: str) -> list[tuple[str, str]]:
    return [(reply.channel, reply.ts) for reply in leftover_replies.in_slack(tx, offer, person)]


def _queue(tx: Tx, offer: str, channel: str, details: dict[str, object]) -> None:
    inbox.add(tx, "withdrawal", f"withdrawal:{offer}", Thread(channel, ""), "", details | {"done": {}})


def _list_unpacked(tx: Tx, job_id: int) -> inbox.Job | None:
    if job := inbox.find(tx, job_id):
        offer, person = job.details["offer"], job.details["person"]
        job.details["left"] = _in_slack(tx, offer, person)
        leftover_replies.remove(tx, offer, person)
        inbox.change(tx, job_id, details=job.details)
    return job


def _advance(tx: Tx, job_id: int, tried: int, refused: int) -> inbox.Job | None:
    """Reads the job again, since a channel's id may have changed meanwhile."""
    if job := inbox.find(tx, job_id):
        left, done = job.details["left"], job.details["done"]
        channel = left[0][0]
        before = done.get(channel, (0, 0))
        done[channel] = (before[0] + tried - refused, before[1] + refused)
        del left[:tried]
        inbox.change(tx, job_id, details=job.details)
    return job
