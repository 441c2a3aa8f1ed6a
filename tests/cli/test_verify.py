"""`wipeboard verify ID` passes every honest erasure, and fails with each kind of leak."""

import asyncio
import re
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import text

from bot.evidence.pieces import _ROWS
from bot.forgetting.changeset import Cause
from bot.forgetting.forget import Target, forget
from bot.memory.places import PLACES
from playground.model import Call, Say
from storage import raw
from storage.sqlite.database import FILE_NAME
from storage.tables import audit
from storage.tables.bans import Ban
from tests.acting import command, confirm, confirmed, forget_by_shortcut, press
from tests.cli.planting import CHECKPOINT_TABLES, put_back, snapshot
from tests.outcomes import refusal
from tests.reading_slack.calling import in_dm
from tests.schedules.scheduling import scheduled
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker

KEY = "k" * 42 + "A"


async def newest_erasure(world, reason=None):
    rows = await world.bot.store.read(audit.matching)
    return [row.erasure for row in rows if row.erasure and reason in (None, row.reason)][-1]


async def verified(cli, erasure, **variables):
    result = await cli("verify", erasure, **variables)
    assert result.exit_code == 0 and ": VERIFIED\n" in result.stdout, result.output
    return result.stdout


async def failed(cli, erasure, **variables):
    result = await cli("verify", erasure, **variables)
    assert result.exit_code == 1 and ": FAILED\n" in result.stdout, result.output
    return result.stdout


async def sql(world, statement):
    await world.bot.store.write(lambda tx: tx.connection.execute(text(statement)).close())


def test_it_can_read_every_place():
    listed = {column for place in PLACES for column in place.columns}
    assert listed <= raw.CHECKPOINT_COLUMNS | {f"{table}.text" for table in _ROWS}


@pytest.mark.parametrize("key", [None, KEY], ids=["plain", "encrypted"])
async def test_a_leak_of_each_kind_fails_both_commands(stopped_world, cli, key):
    world = stopped_world
    await world.start(encryption_key=key)
    kinds = ["question", "answer", "tool traffic", "file text", "forwarded copy", "note", "schedule"]
    words = {kind: marker() for kind in [*kinds, "about me", "waiting", "derived"]}
    file = await world.slack.upload("a.txt", words["file text"].encode())
    world.model.queue(Call("calculate", {"expression": words["tool traffic"]}), words["answer"])
    await world.ask(words["question"], files=[file])
    post = await world.slack.post(BEN, RANDOM, words["forwarded copy"])
    world.model.queue(words["derived"])
    await world.ask("look", **in_dm(world, CY), attachments=[world.slack.copy_of(post)])
    world.model.queue(Call("remember", {"quote": words["note"]}))
    await world.ask(words["note"], channel=RANDOM)
    await scheduled(world, words["schedule"], cron="0 0 1 1 *")
    await command(world, f"about me {words['about me']}", BEN)
    world.model.queue(Say("Never.", hold=asyncio.Event()))
    await world.mention(words["waiting"])
    await world.model.until(lambda: world.model.active)
    store = world.bot.store
    before = await store.read(snapshot)
    before["inbox"] = [job | {"lane": "nobody serves this"} for job in before["inbox"]]
    await confirmed(world, "forget me", BEN)
    await world.idle()
    erasure, after = await newest_erasure(world), await store.read(snapshot)
    await store.lanes.stop(0)  # or the bot would clear the planted job away
    assert (await cli("verify", "--text", typed="\n".join(words.values()))).exit_code == 0
    await verified(cli, erasure)

    for tables, leaked in [
        (CHECKPOINT_TABLES, {kind: kind for kind in kinds[:5]} | {"derived": "answer"}),
        ({"notes"}, {"note": "note"}),
        ({"schedules"}, {"schedule": "schedule"}),
        ({"preferences"}, {"about me": "about me"}),
        ({"inbox"}, {"waiting": "question"}),
    ]:
        await store.write(put_back, before, tables)
        statement = await failed(cli, erasure)
        search = await cli("verify", "--text", typed="\n".join(words[name] for name in leaked))
        assert search.exit_code == 1
        for line, kind in enumerate(leaked.values(), 1):
            place = re.search(rf"line {line}: ({kind}: .*)", search.stdout)
            assert place and place[1] in statement, (kind, search.stdout, statement)
        assert not any(word in statement + search.output for word in words.values())
        await store.write(put_back, after, tables)
    await verified(cli, erasure)


async def test_it_trusts_neither_the_ledger_nor_the_newest_checkpoint(world, cli):
    store, secret = world.bot.store, marker()
    root = await world.ask("hello", user=CY)
    await world.ask(secret, thread=root)
    before = await store.read(snapshot)
    await confirmed(world, "forget me", BEN)
    erasure, after = await newest_erasure(world), await store.read(snapshot)
    for tables, options in [
        (CHECKPOINT_TABLES, {"replace": False}),  # an older checkpoint
        (CHECKPOINT_TABLES, {"replace": False, "thread_id": lambda _: "orphan"}),
        ({*CHECKPOINT_TABLES, "messages", "reads", "conversations"}, {}),  # the ledger agrees with it
    ]:
        await store.write(put_back, before, tables, **options)
        assert f"asked by {BEN}" in await failed(cli, erasure)
        assert "question: " in (await cli("verify", "--text", typed=secret)).stdout
        await store.write(put_back, after, tables)
    await verified(cli, erasure)


async def test_an_answer_that_the_trace_missed_is_found_by_its_read(world, cli):
    store = world.bot.store
    root = await world.slack.post(BEN, GENERAL, "a remark")
    await world.ask("what was that?", user=CY, thread=root)
    before = await store.read(snapshot)
    await sql(world, "DELETE FROM reads")
    erasure = re.search(r"id is (\S+)\.", (await cli("forget", "--user", BEN, "--yes")).stdout)[1]
    await store.write(put_back, before, {"reads"})
    assert f"asked by {CY}" in await failed(cli, erasure)


async def test_so_is_an_answer_that_had_only_read_an_erased_answer(world, cli):
    store = world.bot.store
    question = await world.ask("hello")
    await world.ask(
        "what was that?",
        **in_dm(world, CY),
        attachments=[world.slack.copy_of(world.slack.replies(question)[0])],
    )
    before = await store.read(snapshot)
    await sql(world, "DELETE FROM reads")
    # As after `recall`, no copy is left to give it away.
    await sql(world, "UPDATE conversations SET dirty = true")
    erasure = re.search(r"id is (\S+)\.", (await cli("forget", "--user", BEN, "--yes")).stdout)[1]
    await store.write(put_back, before, {"reads"})
    assert re.search(f"answer: .* asked by {CY}", await failed(cli, erasure))


async def test_bans_must_stand_in_full_and_what_came_later_is_no_failure(world, cli):
    root = await world.slack.post(BEN, GENERAL, "a remark")
    asked = await world.ask("what was that?", user=CY, thread=root)
    await confirmed(world, "forget from:<@UBEN>")
    erasure = await newest_erasure(world)
    world.slack.clock_offset += 2
    await world.slack.edit(asked, f"<@{world.slack.bot_user}> what was that, again?")
    await world.idle()
    assert "OK." in (await cli("export", "--user", CY)).stdout, "there is no new answer"
    await world.ask("I am back", thread=root)
    await world.slack.change_channel_id(GENERAL, "CRENAMED")
    await world.idle()
    statement = await verified(cli, f" `{erasure.lower().replace('-', '')}` ")
    assert re.search(rf"Asked by +{ADA}\n.*\nAbout +{BEN}\nScope +author:{GENERAL}:{BEN}\n", statement)
    assert "ok    Journal" in statement and ("PostgreSQL's own files" in statement) is bool(world.database)

    await sql(world, "UPDATE bans SET until = until - 1 WHERE name LIKE 'author%'")
    assert f"author:CRENAMED:{BEN} ends too early" in await failed(cli, erasure)
    await sql(world, "DELETE FROM bans")
    assert "is missing" in await failed(cli, erasure)


# Each stores something, and returns what erases it.


async def an_edit(world):
    question = await world.ask(marker())
    return "edit", world.slack.edit(question, f"<@{world.slack.bot_user}> never mind")


async def a_narrow_forget(world):
    question = await world.ask(marker())
    return None, forget_by_shortcut(world, question, rule="narrow")


async def a_thread(world):
    question = await world.ask("hello", **in_dm(world, BEN))
    await world.ask("another thread", **in_dm(world, BEN))
    return None, forget_by_shortcut(world, question, shortcut="forget_thread")


async def a_reply(world):
    return "deleted", world.slack.delete(world.slack.replies(await world.ask("hello"))[0])


async def a_file(world):
    file = await world.slack.upload("a.txt", b"words")
    await world.ask("read it", files=[file])
    return "file deleted", world.slack.delete_file(file)


async def tool_calls(world):
    world.model.queue(Call("calculate", {"expression": "1+1"}))
    await world.ask("sum")
    return "forget tools", confirmed(world, "forget type:tool")


async def a_trim(world):
    await world.ask("one")
    await world.ask("two")
    return "trim", confirmed(world, "keep 2")


async def about_me(world):
    await command(world, "about me I like tea", BEN)
    return "about me changed", command(world, "about me I like coffee", BEN)


async def a_prompt(world):
    await command(world, "set prompt Be brief")
    return "reset prompt", command(world, "set prompt reset")


async def a_note(world):
    world.model.queue(Call("remember", {"quote": "tea at four"}))
    await world.ask("tea at four")
    card = await press(world, await command(world, "notes", BEN), "remove_note")
    return "note removed", confirm(world, card)


async def a_schedule(world):
    await scheduled(world, "say hello", cron="0 0 1 1 *")
    listed = await command(world, "schedules", BEN)
    return "schedule removed", world.slack.click(BEN, listed, "remove_schedule")


async def a_lost_channel(world):
    await command(world, "set prompt Be brief")
    await world.ask("hello")
    world.slack.clock_offset += 2
    return None, world.slack.remove_bot(GENERAL)


@pytest.mark.parametrize(
    "kind",
    [
        *(an_edit, a_thread, tool_calls, a_trim, a_prompt),
        *(
            pytest.param(kind, marks=pytest.mark.long)
            for kind in (a_narrow_forget, a_reply, a_file, about_me, a_note, a_schedule, a_lost_channel)
        ),
    ],
)
async def test_every_kind_of_erasure_passes_until_its_text_is_put_back(world, cli, kind):
    store = world.bot.store
    reason, erase = await kind(world)
    before = await store.read(snapshot)
    await erase
    async with asyncio.timeout(10):
        while not any(row.erasure for row in await store.read(audit.matching)):
            await asyncio.sleep(0.01)
    await world.idle()
    erasure = await newest_erasure(world, reason)
    await verified(cli, erasure)
    await store.write(put_back, before, {*CHECKPOINT_TABLES, *raw.TEXT_TABLES, "messages"})
    assert "FAIL  Text" in await failed(cli, erasure)


async def test_a_trimmed_question_that_is_answered_again_is_no_leak(world, cli):
    store = world.bot.store
    older, question = await world.ask("one"), await world.ask("two")
    before = await store.read(snapshot)
    await confirmed(world, "keep 1")
    erasure = await newest_erasure(world, "trim")
    await command(world, "keep reset")
    await world.slack.click(BEN, world.slack.replies(question)[0], "regenerate")
    await world.idle()
    assert "two" in (await cli("export", "--user", BEN)).stdout, "it was not read from Slack again"
    await verified(cli, erasure)
    await store.write(put_back, before, {*CHECKPOINT_TABLES, "messages"})
    assert f"question: {older.ts}" in await failed(cli, erasure)


async def test_an_unfinished_erasure_fails_and_is_left_as_it_is(world, cli):
    await world.ask("hello")
    await world.bot.store.lanes.stop(0)
    target, cause = Target([Ban("channel", GENERAL)]), Cause("operator", GENERAL, "command line")
    erased = await world.bot.store.write(forget, target, cause)
    for _ in range(2):
        assert "its scrub is pending" in await failed(cli, erased.id)


async def test_a_restored_database_fails_until_the_journal_has_been_replayed(world, cli, tmp_path):
    secret, backups = marker(), {"WIPEBOARD_BACKUP_DIR": str(tmp_path / "backups")}
    await world.ask(secret)
    await world.stop()
    backup = world.back_up()
    (tmp_path / "backups").mkdir()
    await cli("backup", tmp_path / "backups")
    erasure = re.search(r"id is (\S+)\.", (await cli("forget", "--user", BEN, "-y", **backups)).stdout)[1]
    assert re.search(r"wait +Backups +1 backup from before it", await verified(cli, erasure, **backups))
    search = await cli("verify", "--text", typed=secret, **backups)
    assert search.exit_code == 0 and re.search(r"WARN +Backups.*\n +line 1: wipeboard-", search.stdout)
    assert "FOUND ONLY IN BACKUPS" in search.stdout

    world.restore(backup)
    statement = await failed(cli, erasure)
    assert "only the journal knows it" in statement and "question: " in statement
    assert (await cli("verify", "--text", typed=secret)).exit_code == 1
    await world.start()
    await verified(cli, erasure)


async def test_a_journal_that_lacks_the_erasure_is_named(world, cli, tmp_path):
    (tmp_path / "no folder").touch()
    backups = {"WIPEBOARD_BACKUP_DIR": str(tmp_path / "no folder")}
    receipt = (await cli("forget", "--user", BEN, "--yes", **backups)).stdout
    assert "so a restore could undo this" in receipt
    statement = await verified(cli, re.search(r"id is (\S+)\.", receipt)[1], **backups)
    assert re.search(r"WARN +Journal.*\n +not in .*no folder, so a restore could undo it", statement)


@pytest.mark.sqlite_only
async def test_damage_prevents_a_clean_result(world, cli):
    await world.ask("hello", user=CY)
    await confirmed(world, "forget me", BEN)
    erasure = await newest_erasure(world)
    await world.stop()
    with closing(sqlite3.connect(world.folder / FILE_NAME)) as file, file:
        file.execute("UPDATE checkpoints SET checkpoint = substr(checkpoint, 1, 1100)")
    assert re.search(r"FAIL +Readable.*\n +the conversation ", await failed(cli, erasure))
    search = await cli("verify", "--text", typed=marker())
    assert search.exit_code == 1 and "NOT ALL COULD BE SEARCHED" in search.stdout


async def test_an_id_that_is_none_or_unknown_is_refused(world, cli):
    assert "Give an erasure's id" in refusal(await cli("verify"))
    assert "no erasure's id" in refusal(await cli("verify", "secret", "words", "here"))
    assert "No erasure has the id 7K2M-9QX4-AB3D" in refusal(await cli("verify", "7k2m", "9qx4", "ab3d"))
