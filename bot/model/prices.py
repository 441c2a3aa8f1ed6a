"""What a request to each configured model costs, where that is known."""

import asyncio
import json
import os
import pickle
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from yarl import URL

from bot.model.providers import Endpoint, configured_models, endpoint_of
from bot.model.tokens import Tokens
from bot.money.dollars import exactly
from bot.money.stated_prices import Rates, SameAs, parse_price
from bot.settings import Settings
from storage.errors import SetupError

if TYPE_CHECKING:
    from genai_prices.types import Provider

STAND_IN = "stand-in"  # the playground's model
LOOKUP_SECONDS = 120


@dataclass(frozen=True)
class StatedPrice:
    rates: Rates
    is_made_up: bool

    def cost(self, tokens: Tokens) -> Decimal:
        uncached = tokens.input - tokens.cache_read - tokens.cache_write
        counts = (uncached, tokens.output, tokens.cache_read, tokens.cache_write)
        return sum((rate * count for rate, count in zip(self.rates, counts, strict=True)), Decimal()) / 10**6

    def __str__(self) -> str:
        rates = f"{exactly(self.rates.input)} in and {exactly(self.rates.output)} out for a million tokens"
        source = "made up for the playground, where nothing is charged"
        return (
            f"{rates if any(self.rates) else 'free'}, {source if self.is_made_up else 'by WIPEBOARD_PRICES'}"
        )


@dataclass(frozen=True)
class ListPrice:
    provider: "Provider"  # with just the one model

    def cost(self, tokens: Tokens) -> Decimal:
        """By the date, the time of day and the request's size, where the provider's prices depend on them."""
        from genai_prices import Usage

        usage = Usage(
            input_tokens=tokens.input,
            output_tokens=tokens.output,
            cache_read_tokens=tokens.cache_read,
            cache_write_tokens=tokens.cache_write,
        )
        context = {"service_tier": tokens.service_tier} if tokens.service_tier else None
        return self.provider.models[0].calc_price(usage, self.provider, price_context=context).total_price

    def __str__(self) -> str:
        return f"{self.provider.name}'s list price for {self.provider.models[0].id}"


Prices = Mapping[str, StatedPrice | ListPrice]  # by the model's configured name; an unknown price is missing


class _Wanted(NamedTuple):
    model: str
    provider: str = ""
    url: str = ""


async def load_prices(settings: Settings) -> Prices:
    """Raises SetupError."""
    stated = dict(map(parse_price, settings.prices))
    prices: dict[str, StatedPrice | ListPrice] = {}
    wanted: dict[str, _Wanted] = {}
    for name in configured_models(settings):
        price = stated.get(name.lower())
        if isinstance(price, Rates):
            prices[name] = StatedPrice(price, is_made_up=name == STAND_IN)
        elif entry := _entry_for(endpoint_of(name, settings), price):
            wanted[name] = entry
    found = await asyncio.to_thread(_look_up, list(wanted.values())) if wanted else []
    return prices | {name: ListPrice(each) for name, each in zip(wanted, found, strict=True) if each}


def _entry_for(endpoint: Endpoint, same_as: SameAs | None) -> _Wanted | None:
    """The address decides whose list applies, since any server can call its model by a famous name."""
    if same_as:
        return _Wanted(same_as.model or endpoint.model, same_as.provider)
    if not endpoint.url:
        return _Wanted(endpoint.model, "aws")
    url = URL(endpoint.url)
    if url.scheme != "https":  # no provider's
        return None
    return _Wanted(endpoint.model.removeprefix("models/"), url=str(url.with_user(None).with_query(None)))


def _look_up(wanted: Sequence[_Wanted]) -> list["Provider | None"]:
    try:
        child = subprocess.run(
            # By its path, since importing its package would load LangChain.
            [sys.executable, "-P", Path(__file__).with_name("price_lookup.py")],
            input=json.dumps(wanted).encode(),
            capture_output=True,
            check=True,
            timeout=LOOKUP_SECONDS,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
    except (OSError, subprocess.SubprocessError) as error:
        raise SetupError(
            f"Cannot read the list of prices ({type(error).__name__}). Check that genai-prices is installed, "
            "or state each model's price in WIPEBOARD_PRICES."
        ) from None
    found: list[Provider | None] = pickle.loads(child.stdout)
    return found
