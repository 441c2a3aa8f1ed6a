"""Says which price each model has, and checks that the default budget can be kept."""

import os

from bot.model.prices import load_prices
from bot.model.providers import configured_models
from bot.settings import Settings, variable_of
from storage.errors import SetupError


async def check_cost(settings: Settings) -> str:
    prices, names, budget = await load_prices(settings), configured_models(settings), settings.budget
    unknown = ", ".join(name for name in names if name not in prices)
    remedy = "State prices in WIPEBOARD_PRICES (docs/cost.md)."
    if unknown and budget and budget.in_dollars:
        effect = "so it is not used" if settings.model in prices else "so questions are declined"
        raise SetupError(
            f"WIPEBOARD_BUDGET is {budget} a day, but the price of {unknown} is unknown, {effect}. "
            f"{remedy} Or give the budget in tokens."
        )
    sentences = [f"{name}: {prices[name]}." for name in names if name in prices]
    if unknown:
        sentences.append(f"The price of {unknown} is unknown, so a budget in dollars rules it out. {remedy}")
    if budget:
        sentences.append(f"Each channel and DM may use {budget} a day by default.")
    elif os.environ.get(variable_of("budget")) == "":
        sentences.append("WIPEBOARD_BUDGET is empty, so it sets no limit. If it said $5, write 5USD.")
    else:
        sentences.append("There is no default budget.")
    return " ".join(sentences)
