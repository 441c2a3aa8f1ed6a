"""The notice's button: an inbox job that deletes the erased answers' replies from Slack."""

from bot.forgetting.notice import Notifier
from bot.ports.writing import SlackWriter
from storage.sources import Thread
from storage.store import Store
from storage.tables import inbox, leftover_replies
from storage.transaction import Tx

PORTION = 20  # so many deletions are repeated at most, after a crash or a failed call


def request(tx: Tx, notice: str, person: str, channel: str) -> bool:
    """False if the notice is someone else's, has expired or was used before."""
    left = [(reply.channel, reply.ts) for reply in leftover_replies.in_slack(tx, notice, person)]
    if not leftover_replies.remove(tx, notice, person):
        return False
    details = {"person": person, "left": left, "done": {}}
    inbox.add(tx, "withdrawal", f"withdrawal:{notice}", Thread(channel, ""), "", details)
    return True


async def carry_out(store: Store, writer: SlackWriter, notifier: Notifier, job_id: int) -> None:
    """Slack allows about 50 deletions a minute, so the job records how far it has got."""
    job = await store.read(inbox.find, job_id)
    while job and (left := job.details["left"]):
        channel = left[0][0]
        portion = [ts for place, ts in left[:PORTION] if place == channel]  # they are sorted by channel
        refused = await writer.withdraw(channel, portion)
        job = await store.write(_advance, job_id, len(portion), refused)
    if job:
        person, done = job.details["person"], job.details["done"]
        seen = [done[channel] for channel in await notifier.readable(person, done)]
        await notifier.report(person, job.channel, sum(d for d, _ in seen), sum(r for _, r in seen))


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
