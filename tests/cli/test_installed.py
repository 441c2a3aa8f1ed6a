"""The command as `uv tool install` leaves it: away from the checkout, and without extras or test tools."""

import asyncio
import os
import re
import subprocess

import aiohttp
import pytest
import yaml
from yarl import URL

from tests.process import bot_process
from tests.world import CLOSED_PORT, MANIFEST

INSTALLED = os.environ.get("INSTALLED_WIPEBOARD")
RUN = (INSTALLED, "run")

pytestmark = pytest.mark.skipif(not INSTALLED, reason="INSTALLED_WIPEBOARD names no command; see .ci/run")


def test_manifest():
    printed = subprocess.run([INSTALLED, "manifest"], check=True, capture_output=True).stdout
    assert yaml.safe_load(printed) == MANIFEST


async def test_run_answers_and_reads_a_file(stopped_world):
    world = stopped_world
    async with bot_process(world, RUN, drain_seconds=20) as bot:
        await bot.start()
        attached = world.slack.add_file("plan.txt", b"The launch is in May.")
        question = await world.mention("When is it?", files=[attached])
        await bot.until(lambda: world.answers(question) == ["OK."], timeout=60)
        assert "The launch is in May." in world.prompt
        assert await bot.terminate() == 0


async def test_run_says_how_to_get_the_postgres_extra(stopped_world):
    async with bot_process(stopped_world, RUN, database_url="postgresql://127.0.0.1:9/none") as bot:
        await bot.spawn()
        assert await bot.ended() == 1
        assert "needs the postgres extra" in bot.output


async def test_try_serves_the_page_and_all_that_it_links():
    offline = {f"WIPEBOARD_{service}_URL": CLOSED_PORT for service in ("SEARXNG", "WEATHER", "GEOCODING")}
    child = await asyncio.create_subprocess_exec(
        INSTALLED, "try", "--no-browser", stdout=subprocess.PIPE, env=os.environ | offline
    )
    try:
        address = re.search(r"http://\S+", (await child.stdout.readline()).decode())[0]
        async with aiohttp.ClientSession(raise_for_status=True) as session:
            page = await session.get(address)
            linked = re.findall(r'(?:src|href)="([^"#]+)"', await page.text())
            assert any(name.endswith(".js") for name in linked)
            for name in linked:
                assert await (await session.get(page.url.join(URL(name)))).read()
    finally:
        child.terminate()
        assert await child.wait() == 0
