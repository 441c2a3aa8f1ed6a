"""Holds a large erasure to the counts that were confirmed. That takes too long to come before the ack."""

from collections import Counter

from bot.forgetting.disclosure import Readable, closed_to, grew, told
from bot.forgetting.large import plan as plans
from bot.forgetting.large.tally import tally
from storage.store import Store
from storage.tables import inbox
from storage.transaction import Tx

LOOK_UP_SECONDS = 2  # answers wait meanwhile


async def recount(store: Store, job_id: int, readable: Readable | None = None) -> None:
    """Lets it begin, or drops it and queues the news. Two processes may do this at once."""
    plan = await store.read(plans.find, job_id)
    if plan is None or plan.shown is None:
        return
    counts, shown = await tally(store, plan), Counter(plan.shown)
    has_grown = grew(shown, told(counts, (), plan.reason))
    if has_grown and readable and plan.receipt_to:  # they were shown only what they may read
        closed = await closed_to(readable, plan.actor, plan.channel, counts, LOOK_UP_SECONDS)
        has_grown = grew(shown, told(counts, closed, plan.reason))
    await store.write(_decide, job_id, set(counts), has_grown=has_grown)


def _decide(tx: Tx, job_id: int, reached: set[str], *, has_grown: bool) -> None:
    job = inbox.find(tx, job_id)
    if job is None or job.kind != "recount":
        return
    plan = plans.Plan.model_validate(job.details)
    if not has_grown:
        plans.save(tx, job_id, plan.model_copy(update={"shown": None, "reached": reached}))
        return
    inbox.remove(tx, job_id)
    if plan.receipt_to:
        details = {"reason": plan.reason, "receipt_to": plan.receipt_to, "counts": {}, "withdraw": []}
        inbox.add(tx, "receipt", f"{inbox.RECEIPTS}{job_id}", job.thread, "", details | {"had_grown": True})
