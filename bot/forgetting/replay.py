"""Brings a restored database up to its journal: the erasures, the audit log and the limits that it lacks."""

import json
import logging
from collections.abc import Sequence

from pydantic import ValidationError

from bot.forgetting.record import Erasure
from storage.channel_id_change import ID_CHANGED, move_memory
from storage.errors import SetupError
from storage.journal import Line
from storage.journal.lines import missing
from storage.sources import ANYWHERE
from storage.store import Store
from storage.tables import audit, channels, erasures, gaps, identity
from storage.transaction import Tx

RESTORED = "restored"
TICK_SECONDS = 1
MARK_SECONDS = 3600

_LIMITS = {"keep": "keep", "age": "age_days"}  # as the audit log names them, and as the settings do

log = logging.getLogger(__name__)


async def keep_up(store: Store) -> None:
    """Each way. Returns once what was replayed has left the files."""
    journal = store.journal
    await journal.save(retry=False)
    async with journal.replaying:
        if not (lines := journal.unmatched()):
            return
        replayed = await store.write(_replay, lines)
        if replayed is not None:
            from bot.forgetting.finish import finish_erasures

            log.warning("the database is older than its journal; replayed", extra={"erasures": replayed})
            await finish_erasures(store)
        await journal.save(retry=False)
        journal.dismiss(lines)


async def before_a_turn(store: Store) -> None:
    """A database server can go back under a running bot, by a failover to a standby that lagged."""
    if store.database.is_a_server and await store.read(store.journal.is_ahead):
        await keep_up(store)


async def mark(store: Store) -> None:
    """Notes that the journal is complete up to now. It also gives away a restore that lost no erasure."""
    await keep_up(store)
    await store.write(lambda tx: identity.change(tx, marks=identity.state(tx).marks + 1))
    await store.journal.save(retry=False)


def for_the_operator(tx: Tx, lines: Sequence[Line]) -> list[Line]:
    """For `wipeboard restore`, which is audited even if the backup lacks nothing. Returns what it lacked."""
    _apply(tx, lacking := missing(tx, list(lines)))
    _note_restore(tx, "operator", lacking)
    return lacking


def count_erasures(lines: Sequence[Line]) -> int:
    """A large one has several lines."""
    return len({line.data["id"] for line in lines if line.kind == "erasure"})


def _replay(tx: Tx, lines: Sequence[Line]) -> int | None:
    """Returns the number of erasures, or None if the database turns out to lack nothing."""
    if not (lacking := missing(tx, list(lines))):
        return None
    _apply(tx, lacking)
    if all(line.data.get("reason") == RESTORED for line in lacking):
        return None  # another copy's news of its own replay, which must not be answered for ever
    return _note_restore(tx, "wipeboard", lacking)


def _apply(tx: Tx, lacking: Sequence[Line]) -> None:
    from bot.forgetting.replay_erasure import replay_erasure  # it loads the graph, which few commands need

    for line in lacking:  # first, so that the start of a large erasure can tell whether it ever ended
        if line.kind == "erasure":
            erasures.add(tx, line.key, line.at, json.dumps(line.data))
    for line in lacking:
        if line.kind == "erasure":
            replay_erasure(tx, _erasure_in(line))
        elif line.kind == "audit":
            audit.add_row(tx, line.data | {"key": line.key, "at": line.at})
            _follow_audit_row(tx, line)
        else:
            identity.change(tx, marks=max(line.data["number"], identity.state(tx).marks))


def _note_restore(tx: Tx, actor: str, lacking: Sequence[Line]) -> int:
    count = count_erasures(lacking)
    gaps.note(tx, lossy=True)  # Slack repeats none of the events that the database has lost
    audit.add(tx, actor, ANYWHERE, RESTORED, {"erasures": count})
    return count


def _erasure_in(line: Line) -> Erasure:
    try:
        return Erasure.model_validate(line.data)
    except ValidationError:
        raise SetupError(
            f"The journal's record of the erasure {line.key} is damaged, so it cannot be replayed. "
            "Remove that line from the journal, and repeat the erasure that its audit row names."
        ) from None


def _follow_audit_row(tx: Tx, line: Line) -> None:
    """Later erasures name a channel by its new id, and a restore must not lift a limit."""
    channel, reason = line.data["channel"], line.data["reason"]
    if reason == ID_CHANGED:
        move_memory(tx, line.data["scope"].removeprefix("channel:"), channel)
    name = reason.partition(" ")[2]
    changes = {f"set {name}", f"reset {name}"}
    if (
        name in _LIMITS
        and reason in changes
        and changes.isdisjoint(audit.reasons_since(tx, channel, line.at))
    ):
        channels.choose(tx, channel, **{_LIMITS[name]: json.loads(line.data["counts"]).get("to")})
