"""Which price a model has. No request is made, so the providers' addresses are only names here."""

import subprocess
import sys
from decimal import Decimal

import pytest

from bot.model.prices import load_prices
from bot.model.tokens import Tokens
from bot.settings import Settings
from tests.model.harness import HELLO, LUNA, connect, delta, events, replaying
from tests.model.providers import MODELS


async def test_each_providers_list_applies_by_cache_size_and_service_tier():
    names = (*MODELS.values(), "gpt-99", "google_genai:gemma-3", "ours", "typo")
    prices = await load_prices(Settings(models=names, prices="ours=openai:gpt-6-luna, typo=opnai:gpt-6-luna"))
    assert prices.keys() == {*MODELS.values(), "ours"}
    assert str(prices["ours"]) == "OpenAI's list price for gpt-6-luna"
    for name, tokens, dollars in [
        (LUNA, Tokens(1000, 10), "0.000105"),
        (LUNA, Tokens(272_000, 0), "0.0272"),
        (LUNA, Tokens(272_001, 0), "0.0544002"),
        (LUNA, Tokens(1000, 10, service_tier="priority"), "0.00021"),
        (MODELS["anthropic"], Tokens(10_000, 100, cache_read=6000, cache_write=3000), "0.0117"),
        (MODELS["bedrock"], Tokens(10_000, 100, cache_read=6000, cache_write=3000), "0.0117"),
    ]:
        assert prices[name].cost(tokens) == Decimal(dollars), (name, tokens)


async def test_a_famous_name_on_another_server_has_no_price():
    for url in ("http://127.0.0.1:9/v1", "https://127.0.0.1:9/v1"):
        assert await load_prices(Settings(openai_base_url=url)) == {}


async def test_a_stated_price_wins_and_cached_tokens_cost_as_input_unless_stated():
    stated = f"{LUNA}=1/2, B=1/2/0.1/1.25, c=free"
    prices = await load_prices(Settings(models=("b", "c"), prices=stated))
    tokens = Tokens(1000, 100, cache_read=600, cache_write=300)
    costs = {name: price.cost(tokens) for name, price in prices.items()}
    assert costs == {LUNA: Decimal("0.0012"), "b": Decimal("0.000735"), "c": 0}


@pytest.mark.long
def test_the_bot_never_holds_the_whole_list():
    program = """
import asyncio, sys
from bot.model.prices import Settings, Tokens, load_prices
assert "genai_prices" not in sys.modules
[price] = asyncio.run(load_prices(Settings())).values()
assert price.cost(Tokens(1, 1)) and "genai_prices.data" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


async def test_cached_tokens_are_read_from_openais_figures_and_never_exceed_the_input():
    for details, cached in [
        ({"cached_tokens": 60, "cache_write_tokens": 30}, (60, 30)),
        ({"cached_tokens": 500, "cache_write_tokens": 30}, (100, 0)),
        ({"cached_tokens": -5, "cache_write_tokens": None}, (0, 0)),
    ]:
        usage = {"prompt_tokens": 100, "completion_tokens": 7, "prompt_tokens_details": details}
        transport, _ = replaying(events(delta("stop", content="Hi"), {"choices": [], "usage": usage}))
        used = {}
        async with connect("http://127.0.0.1/v1", transport=transport) as models:
            await models.ask(LUNA, HELLO, on_usage=used.__setitem__)
        assert used == {LUNA: Tokens(100, 7, *cached)}
