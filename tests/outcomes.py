"""Reading what a command or an endpoint gave."""

import aiohttp
from prometheus_client.parser import text_string_to_metric_families


def refusal(result):
    """The one line with which a command failed."""
    assert result.exit_code == 1, result.output
    (line,) = result.stderr.splitlines()
    return line


async def health(world):
    """The problems that /healthz names."""
    async with aiohttp.request("GET", f"{world.bot.url}/healthz") as response:
        body = await response.json()
    assert (response.status, body["ok"]) == ((503, False) if body["problems"] else (200, True))
    return body["problems"]


async def scrape(url):
    async with aiohttp.request("GET", f"{url}/metrics", raise_for_status=True) as response:
        return await response.text()


async def samples(world):
    """The values of /metrics, by name and label values: `turns_total answered`."""
    return {
        " ".join([sample.name.removeprefix("wipeboard_"), *sample.labels.values()]): sample.value
        for family in text_string_to_metric_families(await scrape(world.bot.url))
        for sample in family.samples
    }
