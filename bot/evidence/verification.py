"""Checks afresh that an erasure has held. It changes no fact, though a look-up may unpack a pack."""

from dataclasses import dataclass

from bot.evidence.coverage import Coverage
from bot.evidence.pieces import examine
from bot.forgetting.record import Erasure
from storage.damage import damaged_pages
from storage.store import Store
from storage.tables import audit, erasures, fence, inbox
from storage.transaction import Tx


@dataclass(frozen=True)
class Verification:
    pieces: int  # how many were examined
    bans: int
    leaks: list[str]
    broken_bans: list[str]
    unfinished: list[str]
    damage: list[str]

    @property
    def has_held(self) -> bool:
        return not (self.leaks or self.broken_bans or self.unfinished or self.damage)


async def verify(store: Store, erasure: Erasure) -> Verification:
    # First, so that an erasure which ends meanwhile is called unfinished, and not just leaky.
    unfinished = await store.read(_unfinished, erasure.id)
    coverage = await store.read(Coverage, erasure)
    examined = await examine(store, coverage.leaks)
    return Verification(
        examined.pieces,
        bans=len(coverage.bans) + sum(bool(post.revision) for post in coverage.edited),
        leaks=list(dict.fromkeys(examined.findings)),
        broken_bans=await store.read(lambda tx: list(coverage.broken_bans(tx))),
        unfinished=unfinished,
        damage=examined.damage + await damaged_pages(store),
    )


def _unfinished(tx: Tx, erasure_id: str) -> list[str]:
    if any(job.details["id"] == erasure_id for job in inbox.in_lane(tx, fence.LANE)):
        return ["it is a large one, and still under way; a running bot finishes it"]
    if erasures.find(tx, erasure_id) is None:
        return ["only the journal knows it, so the database was restored; the bot's next start replays it"]
    if any(job.details.get("id") == erasure_id for job in inbox.in_lane(tx, inbox.ERASURES)):
        return ["its scrub is pending; a running bot finishes it, once no other program reads the database"]
    return [] if audit.matching(tx, erasure=erasure_id) else ["it has no audit row, which is its last step"]
