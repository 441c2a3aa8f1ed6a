"""The bot hears of each of its own deletions before Slack does."""

from pathlib import Path

import pytest

import handlers.slack
from bot.ports.failures import SlackFailure
from bot.ports.writing import ToolRequest
from handlers.slack.writer import WebApiWriter

CALLS = [ToolRequest("send", {})]


def check_one_deletion_was_announced(thread):
    (deletion,) = thread.slack.calls_to("chat.delete")
    assert thread.announced == [deletion.args["ts"]]


async def test_a_withdrawn_reply(thread):
    await (await thread.begin("One")).close()
    await thread.writer.withdraw("CGENERAL", thread.posted)
    check_one_deletion_was_announced(thread)


async def test_a_card_that_cannot_be_edited(slack, thread):
    card = await thread.writer.ask_approval(thread.to, "a1", CALLS, 0)
    slack.fail("chat.update", "edit_window_closed")
    await thread.writer.settle_approval("CGENERAL", card, "Approved.")
    check_one_deletion_was_announced(thread)


@pytest.mark.parametrize("kind", ["stream", "post", "card"])
async def test_a_message_that_landed_outside_its_thread(slack, thread, kind):
    slack.agent_features = kind == "stream"
    await slack.delete(thread.root, deliver=False)
    with pytest.raises(SlackFailure, match="thread_not_found"):
        if kind == "card":
            await thread.writer.ask_approval(thread.to, "a1", CALLS, 0)
        else:
            await (await thread.begin("One")).finish(feedback=False)
    check_one_deletion_was_announced(thread)


async def test_nothing_is_deleted_unless_the_bot_has_taken_note(client, thread):
    async def broken(channel, ts):
        raise OSError

    await (await thread.begin("One")).close()
    with pytest.raises(OSError):
        await WebApiWriter(client, broken).withdraw("CGENERAL", thread.posted)
    assert thread.texts == ["One"]


def test_only_one_module_deletes():
    modules = Path(handlers.slack.__file__).parents[1].rglob("*.py")
    assert [module.name for module in modules if "chat_delete" in module.read_text()] == ["deletion.py"]
