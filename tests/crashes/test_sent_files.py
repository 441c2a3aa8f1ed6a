"""kill -9 while files and charts are sent."""

from tests.crashes.staging import idle
from tests.sending.extras import BOTH, CHART, NOTES, kinds, live_files


async def test_each_answer_ends_with_one_of_each_whatever_step_was_killed(world, bot):
    slack = world.slack
    calls = {}
    world.model.script = lambda r: "Done." if r.tool_results else calls[r.question.partition(": ")[2]]

    async def ask(text, call):
        calls[text] = call
        return await world.mention(text)

    await bot.start()
    steps = [
        (NOTES, "files.getUploadURLExternal", "after"),
        (NOTES, "upload", "after"),
        (NOTES, "files.completeUploadExternal", "before"),
        (NOTES, "share", "before"),
        (CHART, "chat.postMessage", "after"),
        (BOTH, "chat.stopStream", "before"),  # the answer is stored, so no tool is called again
    ]
    asked, holds = {}, []
    for call, *step in steps:
        holds.append(slack.hold(*step, times=1))
        asked[await ask(" ".join(step), call)] = call
        await holds[-1].arrived()
    unheard = slack.hold("share", times=1)
    asked[await ask("shared while down", NOTES)] = NOTES
    await unheard.arrived()

    await bot.kill()
    dispatch, slack.dispatch = slack.dispatch, lambda envelopes: None
    unheard.release()
    await slack.until(lambda: unheard.calls[0].done)
    slack.dispatch = dispatch
    await bot.start()
    await slack.until(lambda: all(world.answers(q).count("Done.") == 1 for q in asked), timeout=40)
    slack.heal()  # the dead process's last calls take effect only now
    await slack.until(lambda: all(hold.calls[0].done for hold in holds))
    await idle(world)

    expected = {
        id(NOTES): ["file", "text"],
        id(CHART): ["chart", "text"],
        id(BOTH): ["chart", "file", "text"],
    }
    assert {q.text: kinds(world, q) for q in asked} == {q.text: expected[id(c)] for q, c in asked.items()}
    shown = [file for question in asked for message in slack.replies(question) for file in message.files]
    assert set(live_files(world)) == set(shown)
