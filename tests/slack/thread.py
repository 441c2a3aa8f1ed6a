"""A thread in the local Slack, and a writer that replies in it."""

import asyncio
from dataclasses import replace

from bot.ports.writing import Address
from handlers.slack.streaming.reply import Pace
from handlers.slack.writer import WebApiWriter
from playground.slack import elements_of

QUICK = Pace(status=60, append=0, update=0, spread=0, retry=0, release=20)


class TurnOver(Exception):
    pass


class Thread:
    def __init__(self, slack, client, root, question=None):
        self.slack, self.client, self.root = slack, client, root
        self.to = Address("CGENERAL", root.ts, "UBEN", slack.team_id, after=(question or root).ts)
        self.writer = WebApiWriter(client, self.before_delete, QUICK)
        self.posted = []
        self.announced = []  # what `before_delete` was told while the message was still there
        self.over = False

    async def before_delete(self, channel, ts):
        await asyncio.sleep(0)
        if ts in self.slack.channels[channel].messages:
            self.announced.append(ts)

    def reply(self, **pace):
        async def on_posted(ts):
            self.posted.append(ts)

        async def guard():
            if self.over:
                raise TurnOver

        writer = (
            WebApiWriter(self.client, self.before_delete, replace(QUICK, **pace)) if pace else self.writer
        )
        return writer.reply(self.to, on_posted, guard)

    async def begin(self, text, **pace):
        reply = self.reply(**pace)
        reply.write(text)
        await self.slack.until(lambda: self.posted)
        return reply

    @property
    def messages(self):
        return self.slack.replies(self.root)

    @property
    def texts(self):
        return [message.text for message in self.messages]

    @property
    def methods(self):
        return [call.method.removeprefix("chat.") for call in self.slack.calls]

    def check_ended(self, *, feedback=True):
        assert not any(message.streaming for message in self.messages)
        assert self.slack.status("CGENERAL", self.root) != "processing"
        assert {message.ts for message in self.messages} <= set(self.posted)
        rated = [message for message in self.messages if elements_of(message.blocks)]
        assert rated == (self.messages[-1:] if feedback else [])
        assert self.slack.pings == self.slack.unfurled == []
