"""The next model answers when one is out of order, and the operator can see that it is."""

import aiohttp
import pytest

from bot.model.errors import ModelFailure
from playground.model import Call, Fail, Say, failures
from tests.acting import command, home
from tests.model.harness import LUNA
from tests.model.providers import MODELS, every_provider_at
from tests.outcomes import scrape
from tests.turns.test_attachments import PNG
from tests.world import ADA, BEN

pytestmark = pytest.mark.settings(fallback_models=["second", "third"])


def asked(world):
    return [request.model for request in world.model.requests]


async def test_the_next_model_is_asked_at_once_and_the_first_again_later(world):
    for outage in (Fail(503, retry=True), Fail(401), failures.out_of_credit("chat"), Fail(200), Fail(404)):
        world.model.requests.clear()
        world.model.queue(outage, outage, "From the third")
        assert world.answers(await world.ask("Hello")) == ["From the third"]
        assert asked(world) == [LUNA, "second", "third"]


async def test_a_model_that_asks_for_a_pause_is_asked_last_meanwhile(world):
    world.model.queue(failures.rate_limited("chat", 55))
    await world.ask("Hello")
    await world.ask("Hello again")
    assert asked(world) == [LUNA, "second", "second"]


@pytest.mark.settings()
async def test_without_a_fallback_a_long_pause_is_told_and_a_short_one_is_waited_for(world):
    world.model.queue(failures.rate_limited("chat", 55), failures.rate_limited("chat", 0.01))
    assert world.answers(await world.ask("Hello")) == [ModelFailure("rate_limit").sentence]
    assert world.answers(await world.ask("Hello")) == ["OK."]


@pytest.mark.parametrize("response", [Say("Half an", finish_reason=None), Fail(400, code="content_filter")])
async def test_no_other_model_is_asked_once_text_is_shown_or_the_question_is_refused(world, response):
    world.model.queue(response)
    await world.ask("Hello")
    assert asked(world) == [LUNA]


async def test_if_all_fail_the_cause_is_that_of_the_channels_model(world):
    world.model.queue(failures.out_of_credit("chat"), Fail(503), Fail(404))
    assert world.answers(await world.ask("Hello")) == [ModelFailure("quota").sentence]


async def test_another_provider_takes_over_in_the_middle_of_a_turn_and_finishes_it(stopped_world):
    world, model = stopped_world, stopped_world.model
    await world.start(model_api="responses", fallback_models=[MODELS["gemini"]], **every_provider_at(model))
    add = Call("calculate", {"expression": "6*7"}, reasoning="Hm")
    model.queue(add, Fail(503), add, "42")
    assert world.answers(await world.ask("What is 6 times 7?")) == ["42"]
    assert [request.api for request in model.requests] == ["responses", "responses", "gemini", "gemini"]
    assert "> 42" in model.requests[-1].text and model.requests[-1].tool_results == ["42"]


async def test_a_fallback_that_may_not_take_images_is_told_of_the_image(world):
    image = await world.slack.upload("cat.png", PNG)
    world.model.queue(Fail(503))
    await world.ask("What is this?", files=[image])
    assert [request.has_images for request in world.model.requests] == [True, False]
    assert "An image is left out" in world.prompt


async def test_status_names_every_provider_that_may_get_text(stopped_world):
    world = stopped_world
    await world.start(fallback_models=[MODELS["anthropic"], "second"], anthropic_api_key="unused")
    told = (await command(world, "status")).text
    assert f"`{LUNA}` at 127.0.0.1" in told
    assert f"`{MODELS['anthropic']}` at Anthropic, then `second` at 127.0.0.1" in told


async def test_a_model_that_keeps_failing_shows_without_failing_the_health_check(world):
    async def healthz():
        async with aiohttp.ClientSession() as http, http.get(f"{world.bot.url}/healthz") as response:
            return response.status, (await response.json()).get("warnings")

    world.model.script = lambda request: Fail(401) if request.model == LUNA else "OK."
    for _ in range(3):
        assert await healthz() == (200, None)
        await world.ask("Hello")
    assert await healthz() == (200, [f"the model {LUNA} keeps failing (auth)"])
    assert f'wipeboard_model_failing{{model="{LUNA}"}} 1.0' in await scrape(world.bot.url)
    assert "Check OPENAI_API_KEY" in (await home(world, ADA)).text
    assert LUNA not in (await home(world, BEN)).text

    world.model.script = None
    await world.ask("Hello")
    assert await healthz() == (200, None)
    assert f'wipeboard_model_failing{{model="{LUNA}"}} 0.0' in await scrape(world.bot.url)


async def test_a_model_that_refuses_every_request_shows_too(world):
    world.model.script = lambda _: Fail(400, "Unrecognized request argument supplied: stream_options")
    for _ in range(3):
        await world.ask("Hello")
    assert asked(world) == [LUNA] * 3 and "(rejected)" in (await home(world, ADA)).text


async def test_a_fallback_that_refuses_the_request_is_passed_over(world):
    world.model.queue(Fail(503), Fail(400), "From the third")
    assert world.answers(await world.ask("Hello")) == ["From the third"]
