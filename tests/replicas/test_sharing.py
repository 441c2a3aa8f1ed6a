"""Two processes act as one bot. The tests share the pair, since starting it takes longer than they do."""

import asyncio
import json
import re
import signal
import sys
from pathlib import Path

import pytest
import pytest_asyncio

from playground.model import Call, Say
from tests.acting import command, forget_by_shortcut
from tests.replicas.pair import asker, running_pair
from tests.world import ADA, BEN, CY, marker, open_world

pytestmark = pytest.mark.asyncio(loop_scope="module")

TOOL_SERVER = Path(__file__).parents[1] / "tools" / "fragile_server.py"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("replicas")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def started(postgres_server, folder):
    """Both start at once on a blank database, so both want to create its tables."""
    tools = {"ops": {"command": sys.executable, "args": [str(TOOL_SERVER), str(folder / "calls")]}}
    (folder / "mcp.json").write_text(json.dumps({"mcpServers": tools}))
    with postgres_server.database(template="template0") as database:
        async with (
            open_world(folder / "data", database) as world,
            running_pair(world, mcp_config=folder / "mcp.json", drain_seconds=20) as pair,
        ):
            yield pair


@pytest_asyncio.fixture(loop_scope="module")
async def pair(started):
    await started.idle()
    started.model.script = None
    started.model.requests.clear()
    return started


@pytest.fixture
def channel(pair):
    return pair.slack.add_channel(pair.slack.new_id("C"), "shared", [ADA, BEN, CY])


def number_of(request):
    return re.search(r"number (\d+)", request.question)[1]


async def half_answered(pair, replica, channel, text):
    """A question whose turn runs on that replica, and has streamed its first words."""
    go = asyncio.Event()
    pair.model.queue(Say("First words. And the rest.", hold=go, hold_after=2))
    with pair.only(replica):
        question = await pair.world.mention(text, channel=channel)
        await pair.slack.until(lambda: pair.world.answers(question))
    return question, go


async def test_one_of_two_that_start_together_migrates_and_both_run(pair):
    assert len(pair.database.sql("SELECT FROM alembic_version")) == 1
    assert len(pair.database.sql("SELECT FROM procrastinate_workers")) == 2
    assert [line for r in (pair.a, pair.b) for line in r.logs if line["level"] != "info"] == []
    assert {path.stem.partition("-")[0] for path in pair.world.folder.iterdir()} == {"journal"}


async def test_each_question_gets_one_answer_in_order_whichever_replica_hears_it(pair, channel):
    pair.model.script = lambda request: Say(f"Answer {number_of(request)}.", delay=0.02)
    roots = []
    for replica in (pair.a, pair.b, pair.a, pair.b):
        with pair.only(replica):
            roots.append(await pair.ask("number 0", channel=channel))

    async def converse(root):
        for number in range(1, 6):  # Slack sends each as two events, and spreads them over both sockets
            await pair.world.mention(f"number {number}", thread=root)

    await asyncio.gather(*map(converse, roots))
    await pair.idle()
    for root in roots:
        assert pair.world.answers(root) == [f"Answer {number}." for number in range(6)]
    assert len(pair.model.requests) == 24 and set(map(asker, pair.model.requests)) == {"a", "b"}
    for request in pair.model.requests:
        remembered = [m["content"] for m in request.messages if m["role"] == "assistant"]
        assert remembered == [f"Answer {number}." for number in range(int(number_of(request)))]


async def test_the_queue_holds_ids_and_never_text(pair, channel):
    secret = marker()
    question, go = await half_answered(pair, pair.a, channel, secret)
    await pair.world.mention(f"again {secret}", thread=question)
    jobs = pair.database.sql("SELECT lock, args FROM procrastinate_jobs WHERE status = 'doing'")
    assert jobs == [(f"{pair.slack.team_id}:{channel}:{question.ts}", {})]
    assert pair.database.tables_with(secret) == {"inbox"}
    go.set()
    await pair.idle()
    assert pair.database.tables_with(secret) == {"checkpoint_blobs"}
    assert secret not in pair.a.output + pair.b.output


async def test_a_deletion_that_reaches_one_replica_ends_the_turn_on_the_other(pair, channel):
    secret = marker()
    question, _ = await half_answered(pair, pair.a, channel, secret)
    with pair.reaching(pair.b.pid):
        await pair.slack.delete(question)
        await pair.model.until(lambda: not pair.model.active)
        await pair.idle()
    assert [asker(request) for request in pair.model.requests] == ["a"]
    assert pair.world.answers(question) == []
    assert not pair.database.dump_holds(secret)


async def test_a_stop_that_reaches_one_replica_ends_the_turn_on_the_other(pair, channel):
    question, _ = await half_answered(pair, pair.b, channel, "go on for ever")
    with pair.reaching(pair.a.pid):
        await pair.slack.stop(BEN, channel, question)
        await pair.model.until(lambda: not pair.model.active)
        await pair.idle()
    assert [asker(request) for request in pair.model.requests] == ["b"]
    assert "the rest" not in "".join(pair.world.answers(question))


async def test_a_receipt_means_gone_from_a_dump_and_says_what_it_does_not_mean(pair, channel):
    secret, kept = marker(), marker()
    pair.model.queue(f"You said {secret}.")
    with pair.only(pair.a):
        question = await pair.ask(secret, user=CY, channel=channel)
        await pair.ask(kept, channel=channel)
    pair.database.sql("ANALYZE")  # its samples would be a copy
    assert pair.database.dump_holds(secret)
    with pair.reaching(pair.b.pid):
        receipt = await forget_by_shortcut(pair.world, question, user=CY)
    assert not pair.database.dump_holds(secret) and not pair.database.statistics_hold(secret)
    assert pair.database.dump_holds(kept)
    assert "vacuum" in receipt.text
    with pair.only(pair.a):
        await pair.ask("what was it?", user=CY, thread=question)
    assert secret not in pair.world.prompt


async def test_settings_and_budgets_are_shared(pair, channel):
    rule = marker()
    with pair.only(pair.a):
        await command(pair.world, f"set prompt {rule}", channel=channel)
    with pair.only(pair.b):
        await pair.ask("spend some tokens", channel=channel)
        [(spent,)] = pair.database.sql("SELECT input_tokens FROM usage WHERE channel = %s", channel)
        await command(pair.world, f"set budget {spent}", channel=channel)
    with pair.only(pair.a):
        refused = await pair.ask("and some more", channel=channel)
    [request] = pair.model.requests
    assert asker(request) == "b" and rule in request.text
    assert "has used its budget" in pair.world.answers(refused)[0]


async def test_a_call_that_one_replica_asked_about_is_approved_on_both_and_runs_once(pair, channel, folder):
    pair.model.queue(Call("ops__inspect"))
    with pair.only(pair.a):
        question = await pair.ask("inspect it", channel=channel)
    card = pair.slack.replies(question)[-1]
    with pair.only(pair.b):
        late = await pair.slack.click(ADA, card, "approve", deliver=False)
        await pair.slack.click(BEN, card, "approve")
        await pair.idle()
    with pair.only(pair.a):
        await pair.slack.deliver(late)
        await pair.idle()
    assert (folder / "calls").read_text() == "inspect\n"
    assert [asker(request) for request in pair.model.requests] == ["a", "b"]
    assert pair.world.answers(question) == [f"Approved by <@{BEN}>: `ops__inspect`.", "OK."]


async def test_a_crash_of_the_database_loses_nothing_that_was_acknowledged(pair, channel):
    secret, server = marker(), pair.database.server
    doomed = await pair.ask(secret, channel=channel)
    question, go = await half_answered(pair, pair.a, channel, "number 0")
    pair.model.script = lambda request: f"Answer {number_of(request)}."
    await pair.world.mention("number 1", thread=question)
    await pair.slack.delete(doomed)
    server.crash()
    try:
        pair.slack.retry_delays = [0.5] * 60
        await pair.world.mention("number 2", thread=question, wait=False)
        unheard = pair.slack.envelopes[-1]
        await pair.slack.until(lambda: unheard.attempts and "got no ack" in pair.a.output + pair.b.output)
        assert not unheard.acked
        go.set()  # the turn ends with nowhere to store its answer
        await pair.model.until(lambda: not pair.model.active)
    finally:
        await asyncio.to_thread(server.start)
    await pair.idle()
    first, *later = pair.world.answers(question)
    assert first in ("Answer 0.", "First words. And the rest.") and later == ["Answer 1.", "Answer 2."]
    assert not pair.database.dump_holds(secret)
    listeners = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'"
    await pair.slack.until(lambda: len(pair.database.sql(listeners)) == 2)
    assert server.password not in pair.a.output + pair.b.output


async def test_a_rolling_restart_finishes_running_turns_and_hands_over_the_waiting_ones(pair, channel):
    pair.model.script = lambda request: f"Answer {number_of(request)}."
    running, go = await half_answered(pair, pair.a, channel, "number 0")
    await pair.world.mention("number 1", thread=running)
    pair.a.signal(signal.SIGTERM)
    await pair.slack.until(lambda: len(pair.slack.connections) == 1)
    meanwhile = await pair.world.mention("number 7", channel=channel)
    await pair.slack.until(lambda: pair.world.answers(meanwhile))
    go.set()
    assert await pair.a.ended() == 0
    await pair.idle()
    await pair.start(pair.a)
    assert await pair.b.terminate() == 0
    await pair.ask("number 2", thread=running)
    assert pair.world.answers(running) == ["First words. And the rest.", "Answer 1.", "Answer 2."]
    assert [asker(request) for request in pair.model.requests] == ["a", "b", "b", "a"]
    assert len(pair.database.sql("SELECT FROM procrastinate_workers")) == 1
    await pair.start(pair.b)
