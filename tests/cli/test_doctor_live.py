"""`wipeboard doctor --live`, against a local Slack that is as we assume and against ones that are not."""

import asyncio
import os
import pty
import signal
import time

import pytest

from handlers.cli.doctor.live import cleanup, probe
from handlers.cli.doctor.live.checks import CHECKS, answers, deletions, files, thread, workspace
from handlers.manifest import AGENT_SCOPE
from playground.slack import LocalSlack
from storage.tables import gaps
from tests.cli import deviations
from tests.process import WIPEBOARD, environment
from tests.transport.test_other_sockets import stranger
from tests.world import ADA, BEN, GENERAL, MANIFEST, RANDOM, marker

pytestmark = pytest.mark.socket_only


@pytest.fixture
def slack(stopped_world):
    stopped_world.slack.ack_seconds = 0.5
    return stopped_world.slack


@pytest.fixture
def impatient(monkeypatch):
    """For runs in which some things never come."""
    monkeypatch.setattr(probe, "EVENT_SECONDS", 1)
    monkeypatch.setattr(probe, "LISTING_PAUSES", (0,))
    monkeypatch.setattr(workspace, "RETRY_SECONDS", 1)
    monkeypatch.setattr(cleanup, "PAUSE_SECONDS", 0)
    monkeypatch.setattr(cleanup, "ACK_SECONDS", 0)


class Report:
    def __init__(self, output):
        self.lines = [(line[:4].strip(), line[6:16].strip(), line[18:]) for line in output.splitlines()]

    def __getitem__(self, which):
        """The verdict and detail of a check, or of a part that has one line."""
        start = getattr(which, "assumption", "")
        part = getattr(which, "part", which)
        [line] = [(v, detail) for v, p, detail in self.lines if p == part and detail.startswith(start)]
        return line

    def checks(self, verdict):
        return {check for check in CHECKS if self[check][0] == verdict}


@pytest.fixture
def live(slack, cli):
    async def run(channel="general", **variables):
        result = await cli("doctor", "--live", channel, **variables)
        report = Report(result.stdout)
        assert result.exit_code == int(any(verdict == "FAIL" for verdict, _, _ in report.lines))
        assert_fit_to_paste(slack, result.output)
        return report

    return run


def assert_fit_to_paste(slack, output):
    secrets = ("xoxb", "xapp", "127.0.0.1", "general", "Ada", "Playground", GENERAL, ADA, "testing itself")
    assert [each for each in secrets if each in output] == []


def assert_left_as_it_was(slack):
    assert [m for place in slack.channels.values() for m in place.messages.values() if m.bot_id] == []
    assert not slack.files and set(slack.statuses.values()) <= {"active"}
    assert set(slack.pings) <= {f"<@{slack.bot_user}>"}


async def spawn(world, *arguments, stdin=asyncio.subprocess.DEVNULL):
    pipe, env = asyncio.subprocess.PIPE, environment(world.settings())
    command = (WIPEBOARD, "doctor", "--live", *arguments)
    return await asyncio.create_subprocess_exec(*command, env=env, stdin=stdin, stdout=pipe, stderr=pipe)


async def test_on_a_terminal_it_asks_first_and_then_all_holds(stopped_world, slack):
    slack.hide_before = time.time() - 90 * 86_400
    await slack.post(BEN, GENERAL, "Long ago", ts=f"{time.time() - 100 * 86_400:.6f}", deliver=False)
    keyboard, terminal = pty.openpty()
    child = await spawn(stopped_world, "#general", stdin=terminal)
    said = (await child.stderr.readuntil(b"Go on?")).decode()
    assert "will post" in said and not slack.calls_to("chat.postMessage") and not slack.connections
    os.write(keyboard, b"y\n")
    output, errors = await child.communicate()
    os.close(keyboard), os.close(terminal)
    assert (child.returncode, errors.strip()) == (0, b"[y/N]:")
    assert Report(output.decode()).checks("ok") == set(CHECKS) - {thread.dm_roots}
    assert_fit_to_paste(slack, said + output.decode())
    assert_left_as_it_was(slack)
    await slack.until(lambda: all(envelope.acked for envelope in slack.envelopes))
    assert not stopped_world.folder.exists() and not stopped_world.model.requests


async def test_a_last_event_that_comes_late_is_acked(slack, live):
    dispatch, loop = slack.dispatch, asyncio.get_running_loop()
    with slack.hold("files.delete", after=1) as cleaning_up:
        running = asyncio.create_task(live())
        await cleaning_up.arrived()
        before = len(slack.envelopes)
        slack.dispatch = lambda envelopes: loop.call_later(1.5, dispatch, envelopes)
    await running
    await slack.until(lambda: {envelope.acked for envelope in slack.envelopes[before:]} == {True})


async def test_a_stalled_machine_is_not_taken_for_a_silent_slack():
    event = asyncio.Event()
    asyncio.get_running_loop().call_soon(time.sleep, 0.5)
    asyncio.get_running_loop().call_later(0.55, event.set)
    assert await probe.until(event.is_set, 0.4)


async def test_ctrl_c_during_a_post_still_removes_it(stopped_world, slack):
    with slack.hold("files.completeUploadExternal") as sharing:
        child = await spawn(stopped_world, GENERAL, "--yes")
        await sharing.arrived(timeout=60)
        child.send_signal(signal.SIGINT)
        await child.stderr.readuntil(b"Interrupted")
        child.send_signal(signal.SIGINT)  # an impatient second one does not end the clean-up
    output, _ = await child.communicate()
    assert child.returncode == 130 and Report(output.decode())["clean-up"][0] == "ok"
    assert_left_as_it_was(slack)


@pytest.mark.parametrize("deviate", deviations.ALL)
async def test_a_slack_that_differs_fails_those_checks(slack, live, impatient, monkeypatch, deviate):
    expected = deviate(slack, monkeypatch)
    failed = (await live()).checks("FAIL")
    assert sorted(c.assumption for c in failed) == sorted(c.assumption for c in expected)
    if deviate is not deviations.calls_without_effect:
        assert_left_as_it_was(slack)


def test_every_check_has_a_deviation(monkeypatch):
    covered = set().union(*(deviate(LocalSlack(MANIFEST), monkeypatch) for deviate in deviations.ALL))
    assert set(CHECKS) - covered == {thread.dm_roots}  # which has the next test


async def test_a_difference_that_the_bot_allows_for_passes_and_is_reported(slack, live, impatient):
    slack.says_limited = slack.lists_open_streams = False
    slack.tombstones, slack.hide_before = "thread not found", time.time() - 90 * 86_400
    await slack.post(BEN, GENERAL, "Long ago", ts=f"{time.time() - 100 * 86_400:.6f}", deliver=False)
    report = await live()
    assert not report.checks("FAIL")
    assert report[workspace.hidden_history][1].endswith("not marked is_limited.")
    assert report[deletions.open_stream][1].endswith("not listed while open.")
    assert report[deletions.parent][1].endswith("thread_not_found.")
    assert_left_as_it_was(slack)


async def test_a_dm_whose_roots_are_relabelled(slack, live, impatient):
    question = await slack.post(BEN, slack.dm(BEN), "Hello", deliver=False)
    await slack.post(BEN, question.channel, "Hello?", thread=question.ts, deliver=False)
    question.subtype = "something_new"
    report = await live(f"https://app.slack.com/client/T0HOME/{question.channel}")
    assert report.checks("FAIL") == {thread.dm_roots} and "something_new" in report[thread.dm_roots][1]


async def test_what_cannot_be_removed_is_named(slack, live, impatient):
    slack.scopes.remove("channels:history")
    slack.fail("chat.delete", "compliance_exports_prevent_deletion", times=None)
    verdict, detail = (await live())["clean-up"]
    left = slack.channels[GENERAL].messages
    assert verdict == "FAIL" and left and all(ts in detail for ts in left) and "compliance" in detail


async def test_a_modest_app_in_http_mode_skips_with_reasons(slack, live):
    slack.features, slack.agent_features = {}, False
    for scope in (AGENT_SCOPE, "files:read", "im:read"):
        slack.scopes.remove(scope)
    report = await live(SLACK_APP_TOKEN=None)
    assert not report.checks("FAIL") and {answers.update, files.upload} <= report.checks("ok")
    assert "HTTP mode, plain app" in report["set-up"][1]
    for check, reason in {
        thread.post_event: "HTTP mode",
        answers.status: f"lacks {AGENT_SCOPE}",
        answers.stream: "feature_disabled",
        files.download: "lacks files:read",
        workspace.members: "lacks im:read",
    }.items():
        assert report[check][0] == "skip" and reason in report[check][1]
    assert not slack.calls_to("apps.connections.open")
    assert_left_as_it_was(slack)


async def test_it_refuses_while_another_process_holds_a_socket(stopped_world, slack, cli):
    async with stranger(slack):
        result = await cli("doctor", "--live", "general")
    assert result.exit_code == 1 and "Another process holds a socket" in result.stderr
    await stopped_world.start()
    opened = len(slack.calls_to("apps.connections.open"))
    result = await cli("doctor", "--live", "general")
    assert result.exit_code == 1 and "The bot is running" in result.stderr
    assert not slack.calls_to("chat.postMessage") and len(slack.calls_to("apps.connections.open")) == opened


async def test_what_people_do_meanwhile_reaches_the_bot(stopped_world, slack, live):
    world, secret = stopped_world, marker()
    await world.start()
    question = await world.ask(f"My code is {secret}", channel=RANDOM)
    before_the_run = await world.bot.store.read(gaps.state)
    await world.stop()
    slack.retry_delays = (0,)  # Slack gives up before the bot is back
    with slack.hold("chat.startStream") as streaming:
        running = asyncio.create_task(live())
        root = (await streaming.arrived()).args["thread_ts"]
        before = len(slack.envelopes)
        await slack.delete(question, wait=False)
        remark = await slack.post(BEN, GENERAL, "What is this?", thread=root, wait=False)
        theirs = slack.envelopes[before:]
        await slack.settled()
    report = await running
    assert len(theirs) == 2 and not any(each.acked for each in theirs) and not remark.deleted
    assert not report.checks("FAIL") and "this test's: 2" in report["others"][1]
    await world.start()
    await world.ask("What was it?", thread=question)
    assert secret not in world.prompt and not world.on_disk(secret)
    assert (await world.bot.store.read(gaps.state)).last_lossy > before_the_run.last


@pytest.mark.parametrize(
    ("typed", "outcome"),
    [
        (" #Dev2 ", "private channel"),
        ("dev2", "private channel"),
        ("DEV2", "private channel"),
        ("g0dev", "private channel"),
        ("<#G0DEV|dev2>", "private channel"),
        ("https://acme.slack.com/archives/CRANDOM/p1767225600000100?cid=CRANDOM", "public channel"),
        ("", "A shell drops"),
        ("genral", "in no such channel"),
        ("C0OUT", "not in that channel"),
        ("https://acme.slack.com/", "names no channel"),
    ],
)
async def test_the_channel_as_people_type_it(slack, cli, typed, outcome):
    slack.add_channel("G0DEV", "dev2", [BEN], "group")
    slack.add_channel("C0OUT", "out", [BEN], with_bot=False)
    slack.fail("apps.connections.open", "invalid_auth")  # ends it after it has said where it would post
    result = await cli("doctor", "--live", *[typed] * bool(typed), "--yes")
    assert outcome in result.stderr and "acme" not in result.output
