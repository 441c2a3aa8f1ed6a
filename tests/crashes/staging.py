"""Pins a real process at a stage of its work from the outside, and waits until it has recovered."""

import asyncio
import sqlite3
from collections import Counter, defaultdict
from contextlib import closing, contextmanager

from playground.model import Say
from storage.sqlite.database import FILE_NAME


class Actor:
    """A model script. It answers "Re: QUESTION.", unless responses are planned for that question."""

    def __init__(self):
        self.plans = defaultdict(list)
        self.asked = Counter()

    def __call__(self, request):
        question = request.question.partition(": ")[2]
        self.asked[question] += 1
        return self.plans[question].pop(0) if self.plans[question] else answer_to(question)


def answer_to(question):
    return f"Re: {question}."


def stalling(text="Never said.", after=0, until=None):
    return Say(text, hold=until or asyncio.Event(), hold_after=after)


async def ask(world, text, *responses, **where):
    """Returns once the model has been asked for each of the responses."""
    plan = world.model.script.plans[text]
    plan += responses
    question = await world.mention(text, **where)
    await world.slack.until(lambda: not plan)
    return question


async def half_written(world, text, until=None, **where):
    """Returns once the first words of the answer are in Slack."""
    question = await ask(world, text, stalling(answer_to(text), after=1, until=until), **where)
    await world.slack.until(lambda: any(reply.streaming for reply in world.slack.replies(question)))
    return question


def connect(world, mode="ro"):
    """Read-only by default: the last writable connection to close would scrub on the bot's behalf."""
    uri = f"{(world.folder / FILE_NAME).as_uri()}?mode={mode}"
    return closing(sqlite3.connect(uri, uri=True, isolation_level=None, timeout=20))


def rows(world, query, *parameters):
    with connect(world) as database:
        return database.execute(query, parameters).fetchall()


@contextmanager
def scrubs_blocked(world):
    """A reader keeps the WAL from being truncated. Reading the files meanwhile would drop its lock."""
    with connect(world) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM inbox").fetchall()
        yield


@contextmanager
def commits_blocked(world):
    with scrubs_blocked(world), connect(world, "rw") as writer:
        writer.execute("BEGIN IMMEDIATE")
        yield


def backdate(world, question, hours):
    """As if the bot had been down that long since it took this question's job."""
    with connect(world, "rw") as database:
        update = "UPDATE inbox SET received_at = received_at - ? WHERE ts = ?"
        assert database.execute(update, (hours * 3600, question.ts)).rowcount


async def idle(world):
    """Returns when every event is acked and the inbox is empty, but for notices that bide their time."""

    async def is_empty():
        await world.slack.settled()
        return not rows(world, "SELECT 1 FROM inbox WHERE kind != 'notice'")

    await world.slack.until(is_empty, timeout=60)
    await world.slack.until(is_empty, timeout=60)  # the last job may have raised events


def unfinished(world):
    """Open streams, and threads that still show the bot at work."""
    slack = world.slack
    streams = [m for place in slack.channels.values() for m in place.messages.values() if m.streaming]
    return streams + [thread for thread, status in slack.statuses.items() if status == "processing"]
