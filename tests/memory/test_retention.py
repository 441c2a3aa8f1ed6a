"""Memory is bounded by count and by age, and trimmed text leaves the files."""

import time

import pytest
from sqlalchemy import event, text

from bot.memory import retention
from playground.model import Call
from storage.schema import messages
from storage.tables import checkpoints, ledger
from tests.acting import confirmed
from tests.forgetting.leaks import assert_forgotten, assert_remembered, hold_next, leak_after, use
from tests.world import BEN, CY, GENERAL, RANDOM, marker

DAY = 86400


@pytest.fixture
def stopped_world(stopped_world):
    stopped_world.model.script = lambda request: marker()  # a trim has no cascade
    return stopped_world


async def exchange(world, **where):
    """A question, and the markers of it and its answer."""
    asked = marker()
    question = await world.ask(asked, **where)
    return question, [asked, world.answers(question)[-1]]


def history(world):
    return world.said[:-1]


@pytest.mark.settings(keep=3)
async def test_keep_three_leaves_answer_question_answer(world):
    root, (q1, a1) = await exchange(world)
    _, (q2, a2) = await exchange(world, thread=root)
    await world.trim()
    assert [world.on_disk(token) for token in (q1, a1, q2, a2)] == [False, True, True, True]
    await world.slack.post(CY, GENERAL, "so that the thread is read from Slack", root)
    await world.ask("next", thread=root)
    assert "left out" in history(world)[0][1]
    assert history(world)[1:4] == [("assistant", a1), ("user", f"Ben: {q2}"), ("assistant", a2)]
    assert "read from Slack" in world.prompt and q1 not in world.prompt


@pytest.mark.settings(keep=3)
async def test_the_job_counts_across_a_channels_threads_and_not_across_channels(world):
    _, elsewhere = await exchange(world, channel=RANDOM)
    tokens = [token for _ in range(3) for token in (await exchange(world))[1]]
    assert all(map(world.on_disk, tokens))
    await world.trim()
    assert [token for token in tokens if world.on_disk(token)] == tokens[-3:]
    assert all(map(world.on_disk, elsewhere))


@pytest.mark.settings(keep=2)
async def test_a_trim_is_no_ban(world, secret):
    root = await world.ask(secret)
    await world.ask("second", thread=root)
    await world.trim()
    await assert_forgotten(world, secret, thread=root)
    await use(world, leak_after("summarize"), thread=root)
    assert secret in world.model.requests[-2].text


@pytest.mark.settings(max_age_days=30, stale_seconds=30 * DAY)
async def test_age_takes_messages_and_notes_even_in_a_silent_channel(world, secret):
    await use(world, leak_after("remember", quote=secret), secret, ts=f"{time.time() - 29 * DAY:.6f}")
    world.model.script = None
    _, (recent, _) = await exchange(world)
    await world.trim()
    assert world.on_disk(secret)

    def two_days_later(tx):
        tx.now += 2 * DAY
        return [retention.trim(tx, channel, world.settings()) for channel in retention.channels.due(tx)]

    assert await world.bot.store.write(two_days_later) == [{"questions": 1, "answers": 1, "notes": 1}]
    await world.trim()
    await assert_forgotten(world, secret)
    assert recent in world.prompt


@pytest.mark.settings(keep=2, trim_seconds=0.05)
async def test_the_scheduler_trims_by_itself(world):
    _, first = await exchange(world)
    assert all(map(world.on_disk, first))
    _, second = await exchange(world)
    await world.slack.until(lambda: not any(map(world.on_disk, first)))
    assert all(map(world.on_disk, second))


async def test_a_lower_limit_applies_at_the_next_start(world):
    _, (question, answer) = await exchange(world)
    await world.trim()
    await world.restart(keep=1)
    await world.slack.until(lambda: not world.on_disk(question))
    assert world.on_disk(answer)


@pytest.mark.settings(keep=1)
async def test_a_failing_channel_stops_no_other_and_is_tried_again(world, monkeypatch):
    old = {channel: (await exchange(world, channel=channel))[1][1] for channel in (GENERAL, RANDOM)}
    for channel in old:
        await exchange(world, channel=channel)
    stored = ledger.stored
    with monkeypatch.context() as patch:
        patch.setattr(
            ledger, "stored", lambda tx, channel: 1 / 0 if channel == GENERAL else stored(tx, channel=channel)
        )
        await world.trim()
    assert world.on_disk(old[GENERAL]) and not world.on_disk(old[RANDOM])
    await world.trim()
    assert not world.on_disk(old[GENERAL])


@pytest.mark.sqlite_only
async def test_a_damaged_checkpoint_is_dropped_and_blocks_no_erasure(world, secret):
    question = await world.ask(secret)
    cut_short = text("UPDATE checkpoints SET checkpoint = substr(checkpoint, 1, length(checkpoint) - 1)")
    await world.bot.store.write(lambda tx: tx.connection.execute(cut_short).rowcount)
    assert world.on_disk(secret)
    await world.delete(question)
    await assert_forgotten(world, secret, thread=question)


async def test_idle_channels_cost_the_job_no_query(world):
    async def queries():
        seen = []
        connection = await world.bot.store.read(lambda tx: tx.connection)

        def count(_connection, _cursor, statement, *_):
            seen.append(statement)

        event.listen(connection, "before_cursor_execute", count)
        await world.trim()
        event.remove(connection, "before_cursor_execute", count)
        return [statement for statement in seen if f"FROM {messages.name}" in statement]

    await exchange(world)
    assert await queries()
    assert not await queries()


@pytest.mark.settings(keep=2)
async def test_a_trim_under_a_running_turn_is_not_undone(world):
    root, old = await exchange(world)
    await exchange(world)
    release = hold_next(world)
    await world.mention("slow", thread=root)
    await world.model.until(lambda: len(world.model.requests) == 3)
    await world.trim()
    release.set()
    await world.idle()
    await world.trim()
    assert not any(map(world.on_disk, old)) and len(world.answers(root)) == 2


async def test_a_trims_receipt_is_true_under_a_running_turn(world):
    root, old = await exchange(world)
    hold_next(world)
    await world.mention("slow", thread=root)
    await world.model.until(lambda: len(world.model.requests) == 2)
    assert "out of my memory" in "".join(map(str, (await confirmed(world, "keep 1")).blocks))
    assert not world.on_disk(old[0])
    await world.idle()
    assert len(world.answers(root)) == 2


@pytest.mark.parametrize("keep", [1, 2, 3])
async def test_no_cut_leaves_a_tool_call_without_its_result(stopped_world, keep):
    world, root, questions = stopped_world, None, []
    await world.start(keep=keep)
    for _ in range(3):
        world.model.queue(
            Call("calculate", {"expression": "1"}, also=[Call("calculate", {"expression": "2"})])
        )
        questions.append(await world.ask("sum", thread=root))
        root = questions[0]
    assert [role for role, _ in history(world)].count("tool") >= 3
    for message in (world.slack.replies(root)[-1], *questions[::-1]):
        await world.delete(message)
        await world.ask("next", thread=root)
    assert world.model.rejected == [] and len(world.model.requests) == 10


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    "turns", [30, pytest.param(1000, marks=[pytest.mark.long, pytest.mark.timeout(900)])]
)
async def test_the_files_and_the_prompt_level_off(stopped_world, turns):
    world, filler, keep = stopped_world, " word" * 1000, min(20, turns // 5)
    await world.start(keep=keep)
    root, first = await exchange(world)
    sizes = []
    for _ in range(2):
        for _ in range(turns // 2):
            await world.ask(filler, thread=root)
        await world.trim()
        sizes.append((sum(path.stat().st_size for path in world.folder.iterdir()), len(world.prompt)))
    (half, prompt), (whole, last_prompt) = sizes
    assert (whole - half) / (turns // 2) < 1000  # ids alone: a question is 5,000 bytes
    assert last_prompt == prompt and not any(map(world.on_disk, first))
    thread_id = f"{world.slack.team_id}:{GENERAL}:{root.ts}"
    assert (
        await world.bot.store.read(lambda tx: len(list(tx.saver.list(checkpoints.config_for(thread_id)))))
        == 1
    )


@pytest.mark.settings(questions_per_minute=2)
async def test_refused_questions_do_not_count_towards_the_rate_limit(world, secret):
    now = time.time()
    for seconds_ago in (70, 69, 30, 29):
        await world.ask("again", user=BEN, ts=f"{now - seconds_ago:.6f}")
    assert len(world.model.requests) == 2
    question = await world.ask(secret)
    await assert_remembered(world, secret, user=CY, thread=question)
