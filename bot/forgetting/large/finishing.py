"""Runs the steps of the large erasures that are under way. Two processes may do this at once."""

from bot.forgetting.large import plan as plans
from bot.forgetting.large import steps
from bot.forgetting.large.tally import tally
from bot.memory import checkpoint
from storage.store import Store
from storage.transaction import Tx


async def take_all(store: Store) -> None:
    """Returns once none is under way. Each has then left an ordinary erasure's job, for its last scrub."""
    async with store.erasing:  # or an ack would wait for two steps
        job = await store.read(steps.under_way)
        if job and (plan := plans.Plan.model_validate(job.details)).reached is None:
            await store.write(_note_reach, job.id, set(await tally(store, plan)))
        while await store.write(steps.step):
            await tidy(store)


async def tidy(store: Store) -> None:
    """After each step, or a deletion in Slack would have to wait for all of this at the end."""
    await checkpoint.clean_all(store)
    await store.try_to_scrub()
    await store.journal.save(retry=False)


def _note_reach(tx: Tx, job_id: int, channels: set[str]) -> None:
    if (plan := plans.find(tx, job_id)) and plan.began_at is None:
        plans.save(tx, job_id, plan.model_copy(update={"reached": channels}))
