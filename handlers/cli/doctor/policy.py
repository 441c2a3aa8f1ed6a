"""States the operator's policy, and checks that the daily recheck keeps up."""

from bot.channels.policy import default_policy
from bot.memory.recheck_times import count_overdue
from bot.settings import Settings
from handlers.listeners.wording import counted, limits, most_allowed
from handlers.stores import has_current_store, open_configured
from storage.errors import SetupError
from storage.tables import gaps, rechecks
from storage.transaction import Tx


async def check_policy(settings: Settings, *, has_storage: bool) -> str:
    days = settings.forget_leavers_days
    when = "never" if days is None else f"after {counted(days, 'day')}" if days else "at once"
    stated = (
        f"By default a channel keeps {limits(default_policy(settings))}. "
        f"Ceiling: {most_allowed(settings) or 'none'}. DMs: {'on' if settings.allow_dms else 'off'}. "
        f"Leavers are forgotten: {when}."
    )
    if not (has_storage and has_current_store(settings)):
        return stated
    async with open_configured(settings, owner=False) as store:
        return f"{stated} {await store.read(_recheck)}"


def _recheck(tx: Tx) -> str:
    overdue, refused = count_overdue(tx), rechecks.count_refused(tx)
    state = f"Daily recheck: {counted(rechecks.count(tx), 'thread')}, {overdue:,} overdue"
    state += f", {refused:,} in channels that the bot cannot read." if refused else "."
    is_running = tx.now - gaps.state(tx).listening_at < gaps.RETRIED_SECONDS
    if overdue and is_running:
        raise SetupError(
            f"{state} After downtime it catches up by itself. If not, look for `could not recheck` in the "
            "log, or store less with WIPEBOARD_KEEP_LIMIT or WIPEBOARD_AGE_LIMIT_DAYS."
        )
    return state
