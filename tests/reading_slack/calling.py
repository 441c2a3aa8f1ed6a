"""Has the scripted model call one tool and repeat what it got."""

import re

from playground.model import Call


async def call(world, tool="read_slack", *, where=None, say="Done.", **arguments):
    """The question and the tool's result. `where` goes to `world.ask`, and `say=None` repeats the result."""
    results = []

    def script(request):
        if not request.tools:
            return "Summary: " + request.question
        if not request.tool_results:
            return Call(tool, arguments)
        results.append(request.tool_results[-1])
        return say or results[-1]

    world.model.script = script
    question = await world.ask("please look", **(where or {}))
    world.model.script = lambda request: "Fine."
    return question, results[-1]


async def read(world, tool="read_slack", **arguments):
    return (await call(world, tool, **arguments))[1]


def in_dm(world, user):
    return {"user": user, "channel": world.slack.dm(user)}


def cursor_in(result, which=""):
    found = re.search(rf'{which}: repeat the call with cursor="(.+?)"', result)
    return found and found[1]
