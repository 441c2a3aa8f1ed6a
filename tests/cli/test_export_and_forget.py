"""The operator's commands, beside a running bot."""

import asyncio
import json
import stat
from pathlib import Path

import click
import pytest

from handlers.cli.selection import Selection, select
from playground.model import Call, Say
from storage.errors import SetupError
from storage.tables import audit
from tests.acting import command
from tests.outcomes import refusal
from tests.process import bot_process
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker

TS = "1767225600.000100"
LINK = "https://acme.slack.com/archives/C01AB/p1767225600000100"


@pytest.fixture
async def said(world):
    """A secret and its question for Ben in each channel, and for Cy in one."""
    places = {"ben": (BEN, GENERAL), "ben elsewhere": (BEN, RANDOM), "cy": (CY, world.slack.dm(CY))}
    secrets = {name: marker() for name in places}
    return {name: (secrets[name], await world.ask(secrets[name], *places[name])) for name in places}


def options(world, said, form):
    question = said["ben"][1]
    return form.format(link=world.slack.permalink(question), ts=question.ts).split()


CHOICES = pytest.mark.parametrize(
    ("form", "chosen"),
    [
        ("--user UBEN", {"ben", "ben elsewhere"}),
        ("--user UBEN --channel CRANDOM", {"ben elsewhere"}),
        ("--channel DCY", {"cy"}),
        ("--message {link}", {"ben"}),
    ],
)


async def test_about_me_goes_with_its_person_and_not_with_one_of_their_channels(world, cli):
    secret = marker()
    await command(world, f"about me {secret}", BEN)
    assert "would give 1 “about me” text." in (await cli("export", "--user", BEN, "--dry-run")).stdout
    await cli("forget", "--user", BEN, "--channel", GENERAL, "--yes")
    assert json.loads((await cli("export", "--user", BEN)).stdout)["about_me"]["text"] == secret
    assert "Erased 1 “about me” text." in (await cli("forget", "--user", BEN, "--yes")).stdout
    assert not world.on_disk(secret)


@CHOICES
async def test_export_and_forget_take_what_is_named_and_no_more(world, cli, said, form, chosen):
    named = options(world, said, form)
    counts = "2 questions and 2 answers" if len(chosen) == 2 else "1 question and 1 answer"
    assert f"would give {counts}." in (await cli("export", *named, "--dry-run")).stdout
    assert f"would erase {counts}." in (await cli("forget", *named, "--dry-run")).stdout
    exported = (await cli("export", *named)).stdout
    assert {name for name, (secret, _) in said.items() if secret in exported} == chosen
    assert all(world.on_disk(secret) for secret, _ in said.values())

    receipt = (await cli("forget", *named, "--yes")).stdout
    assert f"Erased {counts}." in receipt
    assert ("only after it has vacuumed" in receipt) is bool(world.database)
    assert {name for name, (secret, _) in said.items() if not world.on_disk(secret)} == chosen
    assert json.loads((await cli("export", *named)).stdout)["messages"] == []
    for name, (secret, question) in said.items():
        await world.ask("What did I say?", user=question.user, thread=question)
        assert (secret in world.prompt) is (name not in chosen)


async def test_a_database_that_no_bot_has_used_is_refused_and_left_empty(cli, postgres_server):
    with postgres_server.database(template="template0") as empty:
        for words in (["export"], ["forget", "--yes"]):
            result = await cli(*words, "--user", BEN, WIPEBOARD_DATABASE_URL=empty.url)
            assert "no Wipeboard data in that PostgreSQL database" in refusal(result)
        assert empty.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == []


async def test_forget_asks_first_and_leaves_an_audit_row(world, cli):
    secret = marker()
    await world.ask(secret)
    for typed in ("n\n", "\n", ""):
        assert (await cli("forget", "--user", BEN, typed=typed)).exit_code == 1
    assert world.on_disk(secret)
    assert await world.bot.store.read(audit.newest, GENERAL, 9) == []

    assert (await cli("forget", "--user", BEN, typed="y\n")).exit_code == 0
    assert not world.on_disk(secret)
    (row,) = await world.bot.store.read(audit.newest, GENERAL, 9)
    assert (row.actor, row.reason, row.counts) == ("operator", "command line", {"questions": 1, "answers": 1})
    assert "Erased nothing." in (await cli("forget", "--user", BEN, "--yes")).stdout


async def test_forget_asks_again_if_it_would_now_erase_more(world, cli, monkeypatch):
    secret, loop, confirm = marker(), asyncio.get_running_loop(), click.confirm
    await world.ask(secret)

    def ask_more_while_the_prompt_waits(*args, **options):
        monkeypatch.setattr(click, "confirm", confirm)
        asyncio.run_coroutine_threadsafe(world.ask("more"), loop).result()
        return confirm(*args, **options)

    monkeypatch.setattr(click, "confirm", ask_more_while_the_prompt_waits)
    declined = await cli("forget", "--user", BEN, typed="y\nn\n")
    assert "nothing was erased" in declined.stdout and "erases 2 questions and 2 answers." in declined.stdout
    assert declined.exit_code == 1 and world.on_disk(secret)

    monkeypatch.setattr(click, "confirm", ask_more_while_the_prompt_waits)
    assert "Erased 3 questions and 3 answers." in (await cli("forget", "--user", BEN, typed="y\ny\n")).stdout
    assert not world.on_disk(secret)


async def test_forget_needs_no_running_bot_and_no_keys(world, cli):
    secret = marker()
    question = await world.ask(secret)
    await world.stop()
    keys = dict.fromkeys(["SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "SLACK_SIGNING_SECRET", "OPENAI_API_KEY"])
    assert world.on_disk(secret)
    await cli("forget", "--channel", GENERAL, "--message", question.ts, "--yes", **keys)
    assert not world.on_disk(secret)
    await world.start()
    await world.ask("What did I say?", thread=question)
    assert secret not in world.prompt


@pytest.mark.socket_only
async def test_forget_ends_a_turn_in_another_process_which_then_answers_without_it(stopped_world, cli):
    world, secret = stopped_world, marker()
    async with bot_process(world) as bot:
        await bot.start()
        told = await world.mention(secret)
        await bot.until(lambda: world.answers(told) == ["OK."])
        world.model.queue(Say(f"You said {secret}", hold=asyncio.Event()), "I do not know.")
        await world.mention("What did Ben say?", user=CY, thread=told)
        await world.model.until(lambda: len(world.model.requests) == 2)
        assert secret in world.prompt

        assert (await cli("forget", "--message", world.slack.permalink(told), "--yes")).exit_code == 0
        assert not world.on_disk(secret)
        await bot.until(lambda: world.answers(told) == ["OK.", "I do not know."])
        assert secret not in world.prompt
        assert not world.on_disk(secret)


async def test_export_writes_a_new_private_file_with_tool_traffic(world, cli):
    world.model.queue(Call("calculate", {"expression": "6 * 7"}), "Zweiundvierzig ✓")
    await world.ask("Wie groß ist 6 * 7?")
    assert (await cli("export", "--user", BEN, "--dry-run", "-o", "ben.json")).exit_code == 0
    assert not Path("ben.json").exists()
    assert "1 question and 1 answer" in (await cli("export", "--user", BEN, "-o", "ben.json")).stdout
    written = Path("ben.json").read_bytes()
    question, answer = json.loads(written)["messages"]
    assert "Wie groß" in question["text"]
    assert (answer["text"], answer["tool_uses"][0]["tool"]) == ("Zweiundvierzig ✓", "calculate")
    assert stat.S_IMODE(Path("ben.json").stat().st_mode) == 0o600
    assert "File exists" in refusal(await cli("export", "--user", CY, "-o", "ben.json"))
    assert Path("ben.json").read_bytes() == written


@pytest.mark.sqlite_only
@pytest.mark.parametrize("command", ["export", "forget"])
async def test_a_mistyped_folder_is_an_error_and_not_an_empty_store(stopped_world, cli, command):
    assert "There is no Wipeboard data in" in refusal(await cli(command, "--user", BEN))
    assert not stopped_world.folder.exists()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ((" u01ben ", None, None), ("U01BEN", None, None)),
        (("<@U01BEN|ben>", "<#C01AB|general>", None), ("U01BEN", "C01AB", None)),
        ((None, "https://acme.slack.com/archives/C01AB/", None), (None, "C01AB", None)),
        ((None, None, f"<{LINK}?thread_ts=1767220000.000001&cid=C01AB>"), (None, "C01AB", TS)),
        ((None, "c01ab", LINK), (None, "C01AB", TS)),
        ((None, "C01AB", "p1767225600000100"), (None, "C01AB", TS)),
    ],
)
def test_ids_and_links_as_people_paste_them(typed, meant):
    assert select(*typed) == Selection(*meant)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ((None, None, None), "Say what to act on"),
        (("", "C01AB", None), "--user takes a member id"),  # an unset shell variable must not widen it
        ((None, "C01AB", ""), "--message takes"),
        (("U01BEN", "", None), "--channel takes"),
        (("walter", None, None), "--user takes a member id"),
        ((None, "general", None), "not its name"),
        ((None, LINK, None), "give it to --message"),
        ((None, LINK[:-1], None), "--channel takes"),
        ((None, None, LINK[:-1]), "--message takes"),
        ((None, None, TS), "Add --channel"),
        ((None, "C02CD", LINK), "not in C02CD"),
        (("U01BEN", None, LINK), "leave out --user"),
    ],
)
def test_an_unclear_selection_is_refused(typed, cause):
    with pytest.raises(SetupError, match=cause):
        select(*typed)


@pytest.mark.parametrize("slack_ahead", [-120, 120])
async def test_forget_reaches_up_to_now_by_slacks_clock(world, cli, slack_ahead):
    world.slack.clock_offset, secret = slack_ahead, marker()
    root = await world.ask("hello", user=ADA)
    await world.slack.post(BEN, GENERAL, secret, root)
    await cli("forget", "--user", BEN, "--yes")
    world.slack.clock_offset += 2  # events show Slack's clock only to the second
    await world.ask("what did I say?", thread=root)
    assert "what did I say?" in world.prompt and secret not in world.prompt
