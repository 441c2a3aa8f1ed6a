"""Text that is taken back is not in the finished thread, however far it had got."""

import pytest

THOUGHT = "\n\nLet me think"


async def test_unsent_text_is_just_dropped(thread):
    reply = await thread.begin("One", append=60)
    reply.write(THOUGHT[:5])
    reply.write(THOUGHT[5:])
    reply.retract(len(THOUGHT))
    reply.write(" two")
    await reply.finish(feedback=True)
    assert (thread.texts, thread.methods) == (["One two"], ["startStream", "stopStream"])


@pytest.mark.parametrize("streams", [True, False])
@pytest.mark.parametrize(("thought", "messages"), [(THOUGHT, 1), (" think" * 2500, 2)], ids=["short", "long"])
async def test_shown_text_goes_and_the_rest_stays(slack, thread, streams, thought, messages):
    slack.agent_features = streams
    reply = thread.reply()
    reply.progress("t1", "Searching", "complete")
    reply.write("One" + thought)
    await slack.until(lambda: len(thread.posted) == messages)
    reply.retract(len(thought))
    reply.write(" two")
    await reply.finish(feedback=True)
    assert thread.texts == ["One two"]
    assert list(thread.messages[0].tasks) == ["t1"]
    assert sorted(thread.announced) == thread.posted[:-1]
    thread.check_ended()


@pytest.mark.parametrize("when", ["before", "after"])
async def test_text_on_its_way_goes_too(slack, thread, when):
    with slack.hold("chat.startStream", when=when) as hold:
        reply = thread.reply()
        reply.write(THOUGHT)
        await hold.arrived()
        reply.retract(len(THOUGHT))
        reply.write("Two")
    await reply.finish(feedback=True)
    assert thread.texts == ["Two"]
    thread.check_ended()


async def test_a_code_block_that_was_taken_back_is_not_closed_for_a_card(thread):
    reply = thread.reply()
    reply.write("```\nx")
    reply.retract(5)
    reply.progress("t1", "Searching", "complete")
    reply.write("Two")
    await reply.finish(feedback=True)
    assert thread.texts == ["Two"]


@pytest.mark.parametrize("may_edit", [True, False])
async def test_where_deleting_is_barred_the_message_is_emptied_if_possible(slack, thread, may_edit):
    slack.fail("chat.delete", "cant_delete_message", times=None)
    slack.fail("chat.update", "edit_window_closed", times=int(not may_edit))
    reply = await thread.begin(THOUGHT)
    reply.retract(len(THOUGHT))
    reply.write("Two")
    await reply.finish(feedback=True)
    assert thread.texts == ["…" if may_edit else THOUGHT, "Two"]
    thread.check_ended()
