"""Runs the steps of the large erasures that are under way. Two processes may do this at once."""

import time
from functools import partial

from bot.forgetting.large import plan as plans
from bot.forgetting.large import steps
from bot.forgetting.large.tally import tally
from bot.memory import checkpoint
from storage.store import Store

TIDY_SECONDS = 0.5


async def take_all(store: Store) -> None:
    """Returns once none is under way. Each has then left an ordinary erasure's job, for its last scrub."""
    async with store.erasing:  # or an ack would wait for two steps
        while job := await store.read(steps.under_way):
            await begin(store, job.id)
            await tidy(store)
            tidied_at = time.monotonic()
            while portion := await store.write(steps.step, job.id):
                if portion.live or time.monotonic() - tidied_at > TIDY_SECONDS:
                    await tidy(store)
                    tidied_at = time.monotonic()


async def begin(store: Store, job_id: int) -> None:
    """Unless it has begun. No turn changes what it looks up: the fence is still around every channel."""
    plan = await store.read(plans.find, job_id)
    if plan and plan.began_at is None:
        reached = set(await tally(store, plan)) if plan.reached is None else plan.reached
        until = await store.read_apart(partial(steps.banned_until, plan=plan))
        await store.write(steps.begin, job_id, reached, until)


async def tidy(store: Store) -> None:
    """Along the way, or a deletion in Slack would have to wait for all of this at the end."""
    await checkpoint.clean_all(store)
    await store.try_to_scrub()
    await store.journal.save(retry=False)
