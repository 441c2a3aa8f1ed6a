"""This version opens each store that a release wrote. `scenario.py` says what the names stand for."""

import logging
import re

import pytest

from playground.model import Call
from playground.slack import elements_of
from tests.acting import command, receipts
from tests.world import BEN, GENERAL, marker

FORGETS = ("unconfirmed", "unscrubbed", "unremoved")


def with_answers(*names):
    return {*names, *(f"{name} answer" for name in names)}


def shown(slack):
    posts = [(m.channel, m.ts, m.text) for place in slack.channels.values() for m in place.messages.values()]
    return posts, {user: len(slack.privates(user)) for user in slack.users}


def at_work(slack):
    streams = [m for place in slack.channels.values() for m in place.messages.values() if m.streaming]
    return streams + [thread for thread, status in slack.statuses.items() if status == "processing"]


async def test_the_exports_are_those_of_the_release_and_no_job_id_is_used_again(old, caplog):
    await old.assert_whole()

    # The log names each erasure by its job, and this is the first job since the upgrade.
    with caplog.at_level(logging.INFO):
        await old.cli("forget", "--yes", "--channel", GENERAL)
    [job] = [r.job for r in caplog.records if r.message == "erased" and r.channel == GENERAL]
    assert job > old.facts["last job id"]


async def test_unfinished_work_is_finished_once_and_the_old_card_still_decides(old, world):
    slack, words = world.slack, old.words
    world.model.script = lambda request: " ".join(["Read", *sorted(old.named_in(request.question))])
    assert old.stored("unremoved")
    await old.start()

    streaming, waiting, too_fast = old.answers("streaming")
    assert streaming == "Read streaming" and waiting.startswith("Read ")
    assert "at most 2 questions a minute" in too_fast
    assert any({"waiting", "carried"} <= old.named_in(request.text) for request in world.model.requests)
    assert old.answers("settled") == [words["settled answer"]]
    assert old.answers("failed") == old.facts["failure sentence"]
    assert old.answers("approved") == ["Approved by <@UAPPROVED>: `ops__deploy`.", "Read approved"]
    assert old.deployed() == ["approved"]
    assert len(world.model.requests) == 3
    assert not old.stored(*with_answers(*FORGETS))
    for name in FORGETS:
        [receipt] = receipts(world, old.message(name).user)
        assert "1 question and 1 answer" in receipt.text
    await slack.until(lambda: not at_work(slack))

    before = shown(slack), (await old.export(f"--user {BEN}"))["messages"]
    await world.restart()
    await world.idle()
    assert (shown(slack), (await old.export(f"--user {BEN}"))["messages"]) == before

    await slack.click("UPENDING", old.message("pending card"), "approve")
    await world.idle()
    assert old.answers("pending") == ["Approved by <@UPENDING>: `ops__deploy`.", "Read pending"]
    assert old.deployed() == ["approved", "pending"]


@pytest.mark.long
async def test_after_a_long_downtime_each_question_gets_one_sentence_and_nothing_runs(old, world):
    await old.start(stale_seconds=1)

    assert ["offline" in answer for answer in old.answers("streaming")] == [True, True, False]
    [late] = old.answers("settled")
    assert late.endswith(f"\n\n{old.words['settled answer']}")
    assert old.answers("failed") == old.facts["failure sentence"]
    assert ["offline" in answer for answer in old.answers("approved")] == [False, True]
    assert old.deployed() == [] and world.model.requests == []


async def test_conversations_go_on_with_their_memory_settings_and_bans(old, world):
    await old.start()

    assert await old.recalled("thread") == with_answers("thread", "follow-up") | {"chatter", "prompt"}
    assert world.model.requests[-1].body["model"] == "other"
    assert await old.recalled("dm") >= with_answers("dm", "dm follow-up")
    assert await old.recalled("file") == with_answers("file") | {"file text"}
    assert await old.recalled("edited") == {"new wording", "edited answer"}
    assert await old.recalled("copy") == with_answers("copy") | {"source"}
    assert await old.recalled("trimmed") == with_answers("after the trimmed")
    assert await old.recalled("not banned") == {"not banned", "before the bans"}
    assert await old.recalled("banned thread") == set()

    assert "1 good, 0 bad" in (await command(world, "usage")).text
    times_and_people = re.compile(r"<!date\^\d+|<@\w+>")
    for channel, expected in old.facts["audit"].items():
        audit = await command(world, "audit", channel=channel)
        assert times_and_people.findall(audit.text) == times_and_people.findall(expected)

    # An old Remove button must not hit a new note.
    world.model.queue(Call("remember", {"quote": (word := marker())}))
    await world.ask(word, channel="CNOTES")
    assert old.words["note"] in world.prompt
    buttons = elements_of((await command(world, "notes", channel="CNOTES")).blocks)
    kept, new = sorted(int(button["value"]) for button in buttons if button["action_id"] == "remove_note")
    assert kept == old.facts["kept note id"] and new > old.facts["last note id"]


async def test_forgetting_follows_the_old_trace_and_leaves_no_byte(old, world):
    await old.start()

    async def assert_erases(action, *names):
        assert old.stored(*names) == set(names)
        await action
        await world.idle()
        assert old.stored(*names) == set()

    def deleting(name):
        return world.slack.delete(old.message(name))

    spread = "reader answer", "second hand answer", "copy answer"
    await assert_erases(deleting("source"), *with_answers("source"), *spread)
    await assert_erases(deleting("trimmed"), "after the trimmed answer")
    await assert_erases(deleting("chatter"), "follow-up answer")
    await assert_erases(deleting("dm"), *with_answers("dm"), "dm follow-up answer", "second dm answer")
    await assert_erases(deleting("note"), *with_answers("note"))
    await assert_erases(deleting("carried"), "carried")
    await assert_erases(deleting("pending"), "pending")
    await assert_erases(world.slack.delete_file(*old.message("file").files), "file text", "file answer")

    kept = with_answers("before the source", "thread") | {
        "reader",
        "second hand",
        "copy",
        "second dm",
        "file",
    }
    assert old.stored(*kept) == kept
    assert await old.recalled("second hand") == {"second hand"}  # though Slack still shows the forward

    await world.slack.uninstall()
    await world.idle()
    assert old.stored(*old.words) == set()


async def test_a_dms_main_box_goes_on_from_the_thread_used_last(old, world):
    await old.start(dm_idle_seconds=10**9)  # the store was written long ago

    await world.ask("and now?", channel=old.message("second dm").channel)
    assert old.named_in(world.prompt) >= with_answers("second dm")
