import json
from contextlib import asynccontextmanager

import httpx2
import pytest
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool

from bot.model.client import Models
from bot.model.errors import ModelFailure
from bot.model.fallbacks import Fallbacks
from bot.settings import Settings

LUNA = Settings.model_fields["model"].default
HELLO = [HumanMessage("Ada: hello")]


@tool
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


class Screen:
    def __init__(self, write):
        self.write = write

    def retract(self):
        self.write(None)


class Client:
    """Asks one model as a turn does, with retries."""

    def __init__(self, models):
        self.models = models

    async def ask(self, name, messages, tools=(), *, on_text=None, **options):
        screen = on_text and Screen(on_text)
        return await Fallbacks(self.models, [name]).ask(messages, tools, screen=screen, **options)


@asynccontextmanager
async def connect(url, *, transport=None, key=None, **settings):
    settings = Settings(_env_file=None, OPENAI_BASE_URL=url, OPENAI_API_KEY=key, **settings)
    models = Models(settings, transport=transport)
    try:
        yield Client(models)
    finally:
        await models.aclose()


async def failure_of(models, **options):
    with pytest.raises(ModelFailure) as caught:
        await models.ask(LUNA, HELLO, [add], **options)
    return caught.value


def events(*payloads):
    body = "".join(f"data: {json.dumps(payload)}\n\n" for payload in payloads)
    return httpx2.Response(200, text=body, headers={"content-type": "text/event-stream"})


def delta(finish_reason=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": finish_reason}]}


def replaying(*responses):
    """A transport that never opens a socket, and the requests that it was given."""
    seen = []

    def answer(request):
        seen.append((str(request.url), json.loads(request.content)))
        return responses[len(seen) - 1]

    return httpx2.MockTransport(answer), seen
