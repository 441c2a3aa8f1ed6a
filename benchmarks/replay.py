"""Plays a chat log to the real bot, and asks its preview what a forget of each question would erase."""

import tempfile
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from html import escape
from pathlib import Path

from benchmarks.irc import Line
from bot.forgetting import preview
from bot.forgetting.changeset import Cause
from bot.forgetting.forget import Target
from playground.model import Call, Request, Say
from playground.slack import Message
from storage.tables.bans import Ban
from tests.acting import command
from tests.world import ADA, GENERAL, World, open_world

MIDNIGHT = datetime(2026, 1, 5, tzinfo=UTC).timestamp()  # fixed, so that every run has the same times


@asynccontextmanager
async def world_for(lines: Sequence[Line]) -> AsyncIterator[World]:
    """A running bot with an empty memory that is large enough for the whole log."""
    with tempfile.TemporaryDirectory(prefix="wipeboard-benchmark-") as folder:
        async with open_world(Path(folder)) as world:
            _set_clock(world, -60)  # before the first ts is made, since they never run backwards
            await world.start(keep=2 * len(lines) + 1, stale_seconds=10**9, tools=("recall", "summarize"))
            await command(world, "set answer mentions")  # or the bot would take some chatter for follow-ups
            yield world


async def erased_answers(
    world: World, lines: Sequence[Line], questions: Sequence[Line], calls: Mapping[Line, Call]
) -> list[int]:
    """For each question, once the whole log has been played. The other lines are posted as chatter.

    `calls` names the questions at which the model calls a tool before it answers.
    """
    posts: dict[int, Message] = {}
    for line in lines:
        root = None if line.is_top_level else posts[line.root]
        if line in questions:
            posts[line.number] = await _ask(world, line, root, calls.get(line))
        else:
            posts[line.number] = await _post(world, line, root)
    if (held := await _preview(world, Ban("channel", GENERAL))) != len(questions):
        raise RuntimeError(f"Memory holds {held} answers to {len(questions)} questions")
    return [await _preview(world, Ban("message", GENERAL, posts[q.number].ts)) for q in questions]


async def _ask(world: World, line: Line, root: Message | None, call: Call | None) -> Message:
    """One question at a time, so the script knows it without parsing the prompt."""
    # A real answer shares its question's words, which lets `recall` find answers too.
    answer = Say(f"Line {line.number} was about this: {line.text}")

    def respond(request: Request) -> Say | Call:
        if not request.tools:  # `summarize` asking for a part of its summary
            return Say("People asked for help.")
        return call if call and not request.tool_results else answer

    world.model.script = respond
    world.model.requests.clear()
    question = await _post(world, line, root, f"<@{world.slack.bot_user}> ")
    reply = world.slack.replies(question)[-1]
    if not reply.text.startswith(f"Line {line.number} "):
        raise RuntimeError(f"The bot answered line {line.number} with {reply.text!r}")
    # A tool that fails reads nothing, which would make forgetting look cheap.
    if call and [task["status"] for task in reply.tasks.values()] != ["complete"]:
        raise RuntimeError(
            f"`{call.name}` failed at line {line.number}: {world.model.requests[-1].tool_results}"
        )
    return question


async def _post(world: World, line: Line, root: Message | None, mention: str = "") -> Message:
    slack, at = world.slack, MIDNIGHT + line.second
    user = next((id for id, known in slack.users.items() if known.get("nick") == line.speaker), None)
    user = user or slack.add_user(slack.new_id("U"), line.speaker, nick=line.speaker)
    _set_clock(world, line.second)
    text = mention + escape(line.text, quote=False)
    post: Message = await slack.post(user, GENERAL, text, root, ts=f"{at:.6f}")
    await world.idle()
    return post


def _set_clock(world: World, second: float) -> None:
    """Slack's clock, which dates the bot's replies and the events."""
    world.slack.clock_offset = MIDNIGHT + second - time.time()


async def _preview(world: World, ban: Ban) -> int:
    """The count that the dialog of Forget this message shows for the full rule."""
    erase, cause = preview.forgetting(Target([ban])), Cause(ADA, GENERAL, "preview")
    return sum(
        each.get("answers", 0) for each in (await preview.count(world.bot.store, erase, cause)).values()
    )
