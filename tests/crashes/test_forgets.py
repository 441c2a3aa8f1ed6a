"""kill -9 during forgets, each at its own stage and in its own channel."""

from types import SimpleNamespace

from tests.acting import forget_by_shortcut, receipts
from tests.crashes.staging import (
    answer_to,
    ask,
    commits_blocked,
    idle,
    rows,
    scrubs_blocked,
    stalling,
    unfinished,
)
from tests.world import marker

BY_SHORTCUT = ("confirming", "withdrawing", "scrubbing", "banned", "evicting")
BY_DELETION = ("deleted", "unacknowledged")


async def told_secret(world, stage):
    """A person of their own tells a secret in a channel of their own, and the bot repeats it."""
    user = world.slack.add_user(f"U{stage.upper()}", stage)
    channel = world.slack.add_channel(f"C{stage.upper()}", stage, [user])
    root, secret = await world.mention("kept", user, channel), marker()
    message = await world.mention(secret, user, thread=root)
    return SimpleNamespace(user=user, root=root, message=message, secret=secret)


async def test_every_acknowledged_forget_completes_whatever_stage_was_killed(world, bot):
    slack = world.slack
    await bot.start()
    cases = {stage: await told_secret(world, stage) for stage in (*BY_SHORTCUT, *BY_DELETION)}
    await idle(world)
    assert all(world.on_disk(case.secret) for case in cases.values())

    async def forget(stage, **choices):
        await forget_by_shortcut(world, cases[stage].message, cases[stage].user, wait=False, **choices)

    holds = []

    async def forget_until(method, stage, **choices):
        holds.append(slack.hold(method, times=1))
        await forget(stage, **choices)
        await holds[-1].arrived()

    await forget_until("chat.postEphemeral", "confirming", withdraw=True)
    await forget_until("chat.delete", "withdrawing", withdraw=True)
    evicted = cases["evicting"]
    leak = stalling(f"It is {evicted.secret} as you said.", after=4)
    await ask(world, "again", leak, user=evicted.user, thread=evicted.root)
    await slack.until(lambda: f"It is {evicted.secret}" in world.answers(evicted.root)[-1])

    with scrubs_blocked(world):
        await forget("scrubbing")
        await bot.until(lambda: "erasure waits" in bot.output)
        await forget("banned")  # its removal waits behind that scrub
        await slack.delete(cases["deleted"].message)
        await forget_until("chat.delete", "evicting")
        with commits_blocked(world):
            await slack.delete(cases["unacknowledged"].message, wait=False)
            deletion = slack.envelopes[-1]
            await slack.until(lambda: deletion.attempts)
            await bot.kill()
    assert not deletion.acked
    for hold in holds:  # these calls die with the process
        slack.fail(hold.calls[0].method, 503)
        hold.release()
    await slack.until(lambda: all(call.done for call in slack.calls))
    on_disk = {stage for stage, case in cases.items() if world.on_disk(case.secret)}
    assert on_disk == cases.keys() - {"confirming", "withdrawing"}
    assert not any(receipts(world, case.user) for case in cases.values())

    requests = len(world.model.requests)
    with slack.hold("chat.postEphemeral") as confirming:
        await bot.start()
        await slack.until(lambda: len(confirming.calls) == len(BY_SHORTCUT))
        assert not any(world.on_disk(cases[stage].secret) for stage in BY_SHORTCUT)
    for case in cases.values():
        await world.mention("what was it", case.user, thread=case.root)
    await idle(world)

    for stage, case in cases.items():
        assert not world.on_disk(case.secret) and case.secret not in bot.output, stage
        assert not any(case.secret in request.text for request in world.model.requests[requests:]), stage
        assert len(receipts(world, case.user)) == (stage in BY_SHORTCUT), stage
        assert rows(world, "SELECT count(*) FROM audit WHERE channel = ?", case.root.channel) == [(1,)], stage
        withdrawn = stage in ("confirming", "withdrawing")
        shown = ["kept", *[case.secret] * (not withdrawn), *["again"] * (case is evicted), "what was it"]
        assert world.answers(case.root) == [answer_to(text) for text in shown], stage
    follow_ups = [r for r in world.model.requests if r.question.endswith("what was it")]
    assert [answer_to("kept") in request.text for request in follow_ups] == [True] * len(cases)
    await slack.until(lambda: not unfinished(world))
