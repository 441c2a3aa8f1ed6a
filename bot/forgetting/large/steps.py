"""Takes a large erasure portion by portion. Each step commits with its plan, so any process can go on."""

from collections import Counter
from typing import Any

from bot.forgetting import record
from bot.forgetting.changeset import Changeset
from bot.forgetting.large import plan as plans
from bot.forgetting.large.plan import Plan
from bot.forgetting.large.portions import Portion, next_portion
from bot.forgetting.record import Erasure, scope_of
from bot.memory.places import PLACES, Counts, Forgotten
from bot.memory.places.about_me import AboutMe
from storage.tables import bans, erasures, fence, inbox, ledger_portions, reads
from storage.transaction import Tx


def under_way(tx: Tx) -> inbox.Job | None:
    """The oldest that needs no recount."""
    return next((job for job in inbox.in_lane(tx, fence.LANE) if job.kind == "erasure"), None)


def banned_until(tx: Tx, plan: Plan) -> float:
    """The time of asking is a little early or a guess, so the ban also covers every post that was read."""
    return plan.lost_at or max(
        [plan.until, *(ledger_portions.newest_post_read(tx, ban) for ban in plan.bans)]
    )


def begin(tx: Tx, job_id: int, reached: set[str], until: float) -> None:
    """Bans, and narrows the fence. Its record is all that a replay needs, should the rest be lost."""
    plan, changes = plans.find(tx, job_id), Changeset(tx)
    if plan is None or plan.began_at is not None:
        return
    plan.began_at, plan.until = tx.now, until
    for ban in plan.bans:
        bans.add(tx, ban, until)
        plan.unsearched += [ban._replace(channel=each) for each in ledger_portions.channels_under(tx, ban)]
    plan.fenced = reached | plan.unpacked | {ban.channel for ban in plan.unsearched}
    record.save_part(tx, _record(plan, about_me=record.about_me_under(tx, plan.bans), **_named(plan)))
    changes.count(AboutMe().forget(tx, _by_name(plan)))  # it is read outside the fence too
    if plan.lost_at:  # first, so that the owners of its schedules are told why those end
        changes.count(forget_in_places(tx, plan))
    _add_counts(plan, changes)
    plans.save(tx, job_id, plan)


def step(tx: Tx, job_id: int) -> Portion | None:
    """Returns what it took. None once the erasure has ended."""
    if (job := inbox.find(tx, job_id)) is None:
        return None
    plan, changes = Plan.model_validate(job.details), Changeset(tx)
    portion = next_portion(tx, plan)
    _take(tx, changes, plan, portion)
    if portion.is_last:
        changes.count(forget_in_places(tx, plan))
    changes.end_schedules(plan.actor)
    _add_counts(plan, changes)
    plan.unfollowed = portion.unfollowed
    if portion.is_last:
        _end(tx, changes, job, plan)
        return None
    plans.save(tx, job.id, plan)
    return portion


def forget_in_places(tx: Tx, plan: Plan) -> Counts:
    """What the bans name outside the ledger: notes, schedules, `about me` and settings."""
    return _in_places(tx, _by_name(plan))


def _by_name(plan: Plan) -> Forgotten:
    lost_channel = plan.channel if plan.lost_at else None
    return Forgotten(plan.bans, plan.until, (), (), (), plan.cause.asked_by, lost_channel)


def _add_counts(plan: Plan, changes: Changeset) -> None:
    for channel, counts in changes.by_channel.items():
        plan.counts[channel] = Counter(plan.counts.get(channel)) + counts


def _take(tx: Tx, changes: Changeset, plan: Plan, portion: Portion) -> None:
    changes.evict(portion.live)
    changes.mark_erased(portion.answers | portion.questions, traced=True)
    plan.subjects |= ({each.author for each in portion.questions} | _drop_reads(tx, plan, portion)) - {""}
    lost = [read for read in portion.reads if read.conversation in portion.live]
    changes.count(
        _in_places(tx, Forgotten((), plan.until, portion.questions, (), lost, plan.cause.asked_by, None))
    )
    if changes.taken.answers:
        record.save_part(tx, _record(plan, at=tx.now, answers=changes.taken.answers))


def _drop_reads(tx: Tx, plan: Plan, portion: Portion) -> set[str]:
    """Those whose readers have been followed, or are noted in the plan. Returns the named posts' authors."""
    reads.drop(tx, {read.source for read in portion.reads if read.source.kind == "answer"})
    reads.remove(tx, posts := [read for read in portion.reads if read.source.kind != "answer"])
    authors = {read.source.author for read in posts if plan.names(read.source, plan.reads_until)}
    for ban in plan.bans:  # in bulk, or each of these conversations would be reached a second time
        for wave, turn in portion.waves:
            authors |= ledger_portions.drop_reads_since(tx, wave, turn, ban, plan.reads_until)
    return authors


def _end(tx: Tx, changes: Changeset, job: inbox.Job, plan: Plan) -> None:
    inbox.remove(tx, job.id)
    # After a restore, the journal may have brought the record of this very end.
    if (ended := erasures.find(tx, plan.id)) is None:
        counts = plan.cause.audited(plan.counts)
        record.save(tx, erasure := _record(plan, at=tx.now, counts=counts, **_named(plan)))
    else:
        erasure = Erasure.model_validate_json(ended)
    inbox.change(tx, changes.queue_scrub(plan.cause, erasure), received_at=job.received_at)


def _in_places(tx: Tx, forgotten: Forgotten) -> Counts:
    counts = Counts()
    for place in PLACES:
        counts.update(place.forget(tx, forgotten))
    return counts


def _named(plan: Plan) -> dict[str, Any]:
    return {
        "bans": [(ban, plan.until) for ban in plan.bans],
        "scope": [scope_of(*ban) for ban in plan.bans],
        "lost_at": plan.lost_at,
        "subjects": plan.subjects | {ban.id for ban in plan.bans if ban.scope == "author"},
    }


def _record(plan: Plan, **fields: Any) -> Erasure:
    cause = {"actor": plan.actor, "channel": plan.channel, "reason": plan.reason}
    return Erasure.model_validate({"id": plan.id, "at": plan.began_at} | cause | fields)
