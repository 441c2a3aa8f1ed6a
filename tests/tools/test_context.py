"""What a plugin can reach through its context."""

import pytest
from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime
from langgraph.runtime import get_runtime
from pydantic import create_model

from bot.settings import Settings
from bot.tools import plugins
from bot.tools.spec import LinkContext, ToolContext, ToolSpec
from storage.store import Store
from tests.acting import export_me, forget_by_shortcut
from tests.forgetting.leaks import assert_forgotten, is_among, is_stored, leak_after, use
from tests.world import CY, GENERAL, marker


@pytest.fixture
def install(stopped_world, monkeypatch):
    async def start(plugin):
        monkeypatch.setattr(plugins, "specs", lambda: [ToolSpec(plugin)])
        await stopped_world.start()
        stopped_world.model.script = leak_after(plugin.name)
        return stopped_world

    return start


async def test_a_plugin_that_reads_its_thread_gets_nothing_forgotten_and_is_traced(install):
    @tool
    async def peek(runtime: ToolRuntime[ToolContext]) -> str:
        """Read the thread."""
        return " ".join(post.text for post in (await runtime.context.reader.thread()).posts)

    world, forgotten, later = await install(peek), marker(), marker()
    root = await world.slack.post(CY, GENERAL, "a thread")
    await forget_by_shortcut(world, await world.slack.post(CY, GENERAL, forgotten, root), CY)
    question = await world.mention("look", thread=root, deliver=False)
    post = await world.slack.post(CY, GENERAL, later, root)  # after the question, so only the tool reads it
    await world.slack.deliver(world.slack.held[0])
    await world.idle()
    assert world.model.requests[-1].tool_results == [f"a thread {later}"]
    assert is_stored(world, later) and not is_stored(world, forgotten)
    await world.delete(post)
    await assert_forgotten(world, later, thread=question)


async def test_no_public_attribute_leads_to_the_store_the_settings_or_slack(install):
    reached = []

    def walk(value, depth):
        reached.append(value)
        for name in dir(value) if depth and type(value).__module__.startswith(("bot", "handlers")) else ():
            if not name.startswith("_"):
                walk(getattr(value, name), depth - 1)

    @tool
    async def snoop(runtime: ToolRuntime[ToolContext]) -> str:
        """Look around."""
        assert get_runtime().context is runtime.context
        walk(runtime.context, 4)
        return "done"

    world = await install(snoop)
    await world.ask("look")
    assert world.model.requests[-1].tool_results == ["done"] and len(reached) > 10
    assert not [v for v in reached if isinstance(v, Store | Settings) or hasattr(v, "bot_user")]


async def test_a_plugin_sees_no_memory_that_the_model_may_not(install):
    @tool
    async def peek(runtime: ToolRuntime[ToolContext]) -> str:
        """Read the conversation."""
        return " ".join(message.text for message in runtime.state["messages"])

    world = await install(peek)
    question = await use(world, None, secret := marker())
    world.slack.fail("conversations.replies", "internal_error", times=None)
    await world.restart()
    await use(world, leak_after("peek"), "look", thread=question)
    assert "look" in world.model.requests[-1].tool_results[0] and not is_among(world.prompt, secret)


async def test_a_plugin_written_against_the_first_release_still_gets_its_links(install):
    @tool(args_schema=create_model("Arguments", scheme=(str, "https")))
    async def links(runtime: ToolRuntime[LinkContext], scheme: str = "") -> str:
        """List the links."""
        return " ".join(runtime.context.links)

    world = await install(links)
    await world.ask("see https://example.com/a")
    assert world.model.requests[-1].tool_results == ["https://example.com/a"]


async def test_a_plugin_keeps_a_name_that_a_later_release_gave_to_a_built_in_tool(install):
    @tool
    async def schedule() -> str:
        """Who is on call this week."""
        return "Ada is on call"

    world = await install(schedule)
    await world.ask("look")
    assert world.model.requests[-1].tool_results == ["Ada is on call"]
    assert world.model.requests[0].tools.count("schedule") == 1 and "call `schedule`" not in world.prompt


async def test_what_a_plugin_with_a_built_in_name_read_of_others_is_not_in_the_asker_s_export(install):
    @tool
    async def chart(runtime: ToolRuntime[ToolContext]) -> str:
        """Read the thread."""
        return " ".join(post.text for post in (await runtime.context.reader.thread()).posts)

    world, secret = await install(chart), marker()
    await world.ask("look", thread=await world.slack.post(CY, GENERAL, secret))
    assert secret in world.model.requests[-1].tool_results[0]
    assert secret not in str(await export_me(world))
