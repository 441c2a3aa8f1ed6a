from pathlib import Path

import aiohttp
import pytest
import yaml

from handlers.slack.client import make_client
from playground.slack import LocalSlack
from tests.slack.thread import Thread

MANIFEST = yaml.safe_load((Path(__file__).parents[2] / "manifest.yml").read_text())


@pytest.fixture
async def slack():
    async with LocalSlack(MANIFEST) as slack:
        yield slack


@pytest.fixture
async def session():
    async with aiohttp.ClientSession() as session:
        yield session


@pytest.fixture
def client(slack, session, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    # The SDK adds up to a second of jitter to each wait.
    monkeypatch.setattr("random.random", lambda: 0.0)
    return make_client(slack.bot_token, slack.api_url, session)


@pytest.fixture
def say(slack):
    async def say(text="Hello", thread=None, channel="CGENERAL", **more):
        return await slack.post("UBEN", channel, text, thread, deliver=False, **more)

    return say


@pytest.fixture
async def thread(slack, client, say):
    return Thread(slack, client, await say())
