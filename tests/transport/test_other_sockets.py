"""Slack shares an app's events among all of its sockets, whoever holds them."""

import asyncio
import logging
from contextlib import asynccontextmanager

import aiohttp
import pytest
from prometheus_client import REGISTRY

from handlers.cli.doctor.slack import examine_slack
from handlers.service import running_bot
from handlers.transport import census, socket_mode
from storage.tables import gaps
from tests.world import BEN, GENERAL, marker

pytestmark = pytest.mark.socket_only
WARNING = "another process holds a Socket Mode connection"


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(census, "CONFIRM_SECONDS", 0.05)


@pytest.fixture
def counts(monkeypatch):
    """Each count that a bot has finished with, as Slack's total and its own share."""
    taken, note = [], census.Census.note

    async def noting(self, total, own):
        await note(self, total, own)
        taken.append((total, own))

    monkeypatch.setattr(census.Census, "note", noting)
    return taken


@asynccontextmanager
async def stranger(slack):
    """Another program with the same app token. It acks all that it gets."""
    async with aiohttp.ClientSession() as session:
        opened = await session.post(f"{slack.api_url}apps.connections.open", data={"token": slack.app_token})
        async with session.ws_connect((await opened.json())["url"]) as socket:
            hello = await socket.receive_json()

            async def ack():
                async for frame in socket:
                    await socket.send_json({"envelope_id": frame.json().get("envelope_id")})

            task = asyncio.create_task(ack())
            try:
                yield hello
            finally:
                task.cancel()


async def sockets_line(settings):
    return [finding async for finding in examine_slack(settings)][-1]


def gauge():
    return REGISTRY.get_sample_value("wipeboard_other_sockets")


async def test_the_second_to_connect_warns_and_doctor_fails(stopped_world, caplog):
    world = stopped_world
    async with stranger(world.slack) as hello:
        assert hello["num_connections"] == 1
        verdict, part, detail = await sockets_line(world.settings())
        assert (verdict, part) == ("FAIL", "sockets") and "bots on this database: 0" in detail
        await world.start()
        await world.slack.until(lambda: WARNING in caplog.text)
        assert gauge() == 1
        assert "connections: 2, bots on this database: 1" in (await sockets_line(world.settings())).detail


async def test_the_first_finds_out_by_itself_and_catches_up_on_deletions(stopped_world, monkeypatch, caplog):
    world, slack, secret = stopped_world, stopped_world.slack, marker()
    caplog.set_level(logging.INFO, "handlers")
    monkeypatch.setattr(census, "RECOUNT_SECONDS", 0.5)
    await world.start()
    question = await world.ask(f"My code is {secret}")
    async with stranger(slack):
        await slack.delete(question, deliver=False)  # as if it had gone to the stranger
        await slack.until(lambda: WARNING in caplog.text)
    await slack.until(lambda: "has gone" in caplog.text)
    assert gauge() == 0
    await world.ask("What was it?", thread=question)
    assert secret not in world.prompt and not world.on_disk(secret)


async def test_a_bot_s_own_sockets_raise_no_alarm(stopped_world, counts, monkeypatch, caplog):
    world, slack = stopped_world, stopped_world.slack
    await world.start()
    await slack.until(lambda: counts)
    before = await world.bot.store.read(gaps.state)
    await slack.drop_connections("refresh_requested")
    await slack.until(lambda: len(counts) == 2)
    monkeypatch.setattr(socket_mode, "PING_SECONDS", 0.5)
    await slack.drop_connections()
    await slack.until(lambda: len(counts) == 3)
    monkeypatch.setattr(socket_mode, "PING_SECONDS", 10)
    slack.strand_connections()
    await slack.until(lambda: len(counts) == 4)
    assert counts == [(1, 1), (2, 2), (1, 1), (2, 2)]
    assert WARNING not in caplog.text
    assert (await world.bot.store.read(gaps.state)).last == before.last
    await slack.drop_connections()


async def test_a_socket_that_is_gone_at_the_next_count_raises_no_alarm(
    stopped_world, counts, monkeypatch, caplog
):
    world, slack = stopped_world, stopped_world.slack
    with slack.hold("apps.connections.open", after=2):
        async with stranger(slack):
            await world.start()
            await slack.until(lambda: counts)
        await slack.until(lambda: len(slack.connections) == 1)
    await slack.until(lambda: len(counts) == 2)
    assert counts == [(2, 1), (2, 2)] and WARNING not in caplog.text


async def test_doctor_beside_the_bot_is_calm_and_takes_no_event(world):
    slack, hello = world.slack, world.slack._hello

    def hello_and_an_event_for_each_socket():
        slack.dispatch(
            [*slack.event("file_deleted", file_id="F1"), *slack.event("file_deleted", file_id="F2")]
        )
        return hello()

    slack._hello = hello_and_an_event_for_each_socket
    line = await sockets_line(world.settings())
    assert line == ("ok", "sockets", "Only the bot that is running on this database is connected.")
    await slack.settled()
    assert all(each.acked for each in slack.envelopes)
    assert max(each.attempts for each in slack.envelopes) > 1


async def test_replicas_are_no_strangers(stopped_world, postgres, counts, monkeypatch, caplog):
    slack, settings = stopped_world.slack, stopped_world.settings(database_url=postgres.url)
    monkeypatch.setattr(census, "CONFIRM_SECONDS", 0.5)
    async with running_bot(settings), running_bot(settings):
        await slack.until(lambda: len(counts) == 2)
        assert counts == [(1, 1), (2, 1)]
        postgres.sql("DELETE FROM procrastinate_workers")  # as when they have stalled
        assert (await sockets_line(settings)).detail == "Only the replicas on this database are connected."
        assert len(counts) == 2 and WARNING not in caplog.text
        async with stranger(slack):
            await slack.drop_connections("refresh_requested")
            await slack.until(lambda: WARNING in caplog.text)


async def test_the_socket_goes_through_the_proxy_though_the_web_api_does_not(stopped_world, monkeypatch):
    slack, asked = stopped_world.slack, []
    port = int(slack.url.rpartition(":")[2])

    async def pipe(reader, writer):
        try:
            while data := await reader.read(2**16):
                writer.write(data)
        finally:
            writer.close()

    async def relay(reader, writer):
        asked.append(line := await reader.readline())
        from_slack, to_slack = await asyncio.open_connection("127.0.0.1", port)
        to_slack.write(line)
        await asyncio.gather(pipe(reader, to_slack), pipe(from_slack, writer), return_exceptions=True)

    async with await asyncio.start_server(relay, "127.0.0.1", 0) as proxy:
        address = f"127.0.0.1:{proxy.sockets[0].getsockname()[1]}"  # people leave out the scheme
        for name, value in {"HTTPS_PROXY": address, "HTTP_PROXY": address, "NO_PROXY": "localhost"}.items():
            monkeypatch.setenv(name, value)
        await stopped_world.start(slack_api_url=f"http://localhost:{port}/api/")
        await slack.post(BEN, GENERAL, "Hello")
        await stopped_world.stop()
    assert len(asked) == 1 and b"/link/" in asked[0]
