"""What a large erasure is to take, and how far it has come. It lies in its job, as JSON without text."""

from collections import Counter
from collections.abc import Mapping, Sequence

from pydantic import BaseModel

from bot.forgetting.changeset import Cause, Erased
from storage.sources import ANYWHERE, Source, Thread
from storage.tables import erasures, fence, gaps, inbox, ledger_portions
from storage.tables.bans import FOREVER, Ban
from storage.transaction import Tx


class Plan(BaseModel):
    """An upgrade may find one unfinished, so a field is never renamed, and a new one needs a default."""

    id: str  # the erasure's
    actor: str
    channel: str
    reason: str
    receipt_to: dict[str, str]
    bans: list[Ban]  # each names an author or a channel
    until: float  # what came later stays
    lost_at: float | None
    shown: dict[str, int] | None = None  # the counts that a person confirmed

    reached: set[str] | None = None  # the channels in which the recount found something to take
    unpacked: set[str] = set()  # and those in which a pack has been opened since it was queued
    fenced: set[str] | None = None  # read by `storage.tables.fence`
    began_at: float | None = None  # set by the first step, which bans
    unsearched: list[Ban] = []  # one for each channel that may still have questions; the last comes first
    before: str | None = None  # the ts down to which that last one has been searched
    unfollowed: dict[str, int] = {}  # conversations whose answers must go, from that turn on
    counts: dict[str, dict[str, int]] = {}  # by channel
    subjects: set[str] = set()

    @property
    def cause(self) -> Cause:
        return Cause(self.actor, self.channel, self.reason, self.receipt_to)

    @property
    def reads_until(self) -> float:
        """Every post that has been read is banned, unless it came after the bot had lost the channel."""
        return self.lost_at or FOREVER

    def names(self, post: Source, until: float) -> bool:
        return post.kind == "post" and any(
            ban.channel in (ANYWHERE, post.channel)
            and (ban.scope == "channel" or ban.id == post.author)
            and float(post.id) <= until
            for ban in self.bans
        )


def queue(tx: Tx, bans: Sequence[Ban], lost_at: float | None, cause: Cause) -> Erased:
    """Raises the fence. The counts are not known yet."""
    # The time of asking is a little early or a guess, so the ban also covers every question that is known.
    known = (ledger_portions.newest_question(tx, ban) for ban in bans)
    plan = Plan(
        id=erasures.new_id(),
        actor=cause.actor,
        channel=cause.channel,
        reason=cause.reason,
        receipt_to=dict(cause.receipt_to),
        bans=list(bans),
        until=lost_at or max([cause.at or gaps.slack_time(tx), *known]),
        lost_at=lost_at,
    )
    job = inbox.add(tx, "erasure", fence.LANE, Thread(cause.channel, ""), "", plan.model_dump(mode="json"))
    tx.interrupts = True  # answers that are being written pause
    return Erased(Counter(), job, {}, plan.id, is_large=True)


def hold_to(tx: Tx, job_id: int, shown: Mapping[str, int]) -> None:
    """It then begins only if a recount finds no more than that."""
    if plan := find(tx, job_id):
        save(tx, job_id, plan.model_copy(update={"shown": dict(shown)}))


def find(tx: Tx, job_id: int) -> Plan | None:
    job = inbox.find(tx, job_id)
    return Plan.model_validate(job.details) if job else None


def save(tx: Tx, job_id: int, plan: Plan) -> None:
    kind = "erasure" if plan.shown is None else "recount"
    inbox.change(tx, job_id, kind=kind, details=plan.model_dump(mode="json"))
