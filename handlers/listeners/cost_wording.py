"""Budgets, usage and the operator's defaults in words, for Slack's markup."""

from bot.channels.budget import reaches
from bot.channels.overview import Overview
from bot.channels.policy import Policy
from bot.channels.spending import has_no_price
from bot.money.dollars import rounded
from bot.settings import Settings
from handlers.listeners.wording import counted
from handlers.slack import blocks
from storage.tables.usage import Usage

DEFAULT_PROMPT = "*Standing instructions for every channel and DM,* from whoever runs Wipeboard"


def cost(used: Usage) -> str:
    if has_no_price(used):
        return "cost unknown"
    if used.unpriced_tokens:
        return f"{rounded(used.dollars)} plus {counted(used.unpriced_tokens, 'token')} at an unknown price"
    return rounded(used.dollars)


def in_full(used: Usage) -> str:
    """As in "2 answers, 1,300 tokens (1,200 in, 100 out), $0.0042"."""
    cached = {"read from": used.cache_read_tokens, "written to": used.cache_write_tokens}
    of_input = " and ".join(f"{count:,} {how} the cache" for how, count in cached.items() if count)
    tokens = f"{used.input_tokens:,} in{of_input and f', of which {of_input}'}{';' if of_input else ','}"
    return (
        f"{counted(used.turns, 'answer')}, {counted(used.tokens, 'token')} "
        f"({tokens} {used.output_tokens:,} out), {cost(used)}"
    )


def spending(channel: Overview) -> str:
    """Today's usage, against the budget if there is one."""
    used, policy, budget = channel.today, channel.policy, channel.policy.budget
    if budget and budget.in_dollars:
        words = f"{rounded(used.dollars)} of {budget} used"
        if used.unpriced_tokens:
            words += f", not counting {counted(used.unpriced_tokens, 'token')} at an unknown price"
    else:
        words = f"{used.tokens:,} of {budget} used" if budget else f"{counted(used.tokens, 'token')} used"
        words += f", {cost(used)}" if used.tokens else ""
    if source := budget_source(policy):
        words += f" ({source})"
    if budget and reaches(used, budget):
        words += ", so *the budget is used up* until 00:00 UTC"
    return words


def budget_source(policy: Policy) -> str:
    """Empty if nobody has chosen anything."""
    if policy.has_own_budget:
        return f"a workspace admin {'set this budget' if policy.budget else 'turned the budget off'} here"
    return "the default budget, from whoever runs Wipeboard" if policy.budget else ""


def default_prompt(settings: Settings) -> list[blocks.Block]:
    return [blocks.section(DEFAULT_PROMPT), blocks.plain(settings.prompt)] if settings.prompt else []


def defaults(settings: Settings) -> list[blocks.Block]:
    """For the Home tab."""
    budget = (
        f"*Default budget,* from whoever runs Wipeboard: {settings.budget} a day for each channel and DM, "
        "unless a workspace admin sets another there."
    )
    return [*([blocks.section(budget)] if settings.budget else []), *default_prompt(settings)]


def model_name(name: str) -> str:
    return f"`{blocks.escape(name)}`"
