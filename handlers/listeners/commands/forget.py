"""The commands that may destroy something: forget, keep, age and trim."""

from bot.channels.policy import policy_of
from bot.forgetting import requests
from bot.forgetting.requests import ForgetAll, ForgetMe, Trim
from bot.memory.filters import Filters
from handlers.listeners.commands.arguments import is_off, is_reset, number, quoted
from handlers.listeners.commands.filters import read_filters
from handlers.listeners.confirmation import ask, would_erase
from handlers.listeners.interaction import Refusal, Visit
from handlers.listeners.wording import limits

MAX_KEEP = 100_000
MAX_DAYS = 36_500

_MESSAGES = dict.fromkeys(("message", "messages", "msgs"), 1) | {"k": 1000}
_DAYS = dict.fromkeys(("d", "day", "days"), 1) | dict.fromkeys(("w", "week", "weeks"), 7)
_DAYS |= dict.fromkeys(("month", "months"), 30) | dict.fromkeys(("y", "year", "years"), 365)


async def forget_me(visit: Visit, _: str) -> None:
    await ask(visit, ForgetMe())


async def forget_all(visit: Visit, _: str) -> None:
    await ask(visit, ForgetAll())


async def forget(visit: Visit, text: str) -> None:
    filters = await read_filters(visit, "forget", text)
    if filters == Filters():
        raise Refusal(
            f"Say what to forget: {visit.typed('forget last:2')}, {visit.typed('forget from:@name')}, "
            f"{visit.typed('forget me')} or {visit.typed('forget all')}."
        )
    if filters.types == {"human", "tool"}:
        raise Refusal(
            "Forgetting a question erases its answer too, while `type:tool` keeps the answer. Choose "
            f"{visit.typed('forget type:human')} or {visit.typed('forget type:tool')}."
        )
    removal = await visit.desk.store.read(requests.by_filters, visit.channel, filters)
    if removal is None:
        raise Refusal(f"Nothing that I hold here matches. {visit.typed('history')} shows what I hold.")
    await ask(visit, removal)


async def keep(visit: Visit, text: str) -> None:
    amount = number(text, _MESSAGES, MAX_KEEP)
    if amount is None and not is_reset(text):
        await _explain(visit, text, f"a number of messages from 1 to {MAX_KEEP:,}", "keep 100", "keep reset")
    else:
        await _limit(visit, Trim(limits={"keep": amount}))


async def age(visit: Visit, text: str) -> None:
    days = 0 if is_off(text) else number(text, _DAYS, MAX_DAYS)
    if days is None and not is_reset(text):
        await _explain(visit, text, f"a number of days from 1 to {MAX_DAYS:,}", "age 30", "age off")
    else:
        await _limit(visit, Trim(limits={"age_days": days}))


async def trim(visit: Visit, _: str) -> None:
    if await would_erase(visit, Trim()):
        await ask(visit, Trim())
    else:
        await visit.tell(f"There is nothing to trim. {await _in_force(visit)}")


async def _limit(visit: Visit, change: Trim) -> None:
    if await would_erase(visit, change):
        await ask(visit, change)
        return
    for name, value in change.limits.items():
        await visit.desk.store.write(requests.choose, visit.user, visit.channel, name, value)
    await visit.tell(f"Done. {await _in_force(visit)} Nothing had to go.")


async def _explain(visit: Visit, text: str, needed: str, *examples: str) -> None:
    cause = f"I need {needed}, not {quoted(text)}. " if text else ""
    await visit.tell(
        f"{cause}{await _in_force(visit)} To change that: {' or '.join(map(visit.typed, examples))}"
    )


async def _in_force(visit: Visit) -> str:
    policy = await visit.desk.store.read(policy_of, visit.channel, visit.desk.settings)
    return f"Here I keep {limits(policy)}."
