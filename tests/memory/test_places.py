"""Text lives only in the listed places, and each of them does all that a place must."""

import asyncio

import pytest
from sqlalchemy import LargeBinary, MetaData, select

from bot.evidence.operator_export import export_for_operator
from bot.memory.places import PLACES
from bot.memory.places.about_me import AboutMe
from playground.model import Say
from tests.acting import command, confirmed
from tests.forgetting.leaks import leak_after, use
from tests.schedules.scheduling import scheduled
from tests.world import CY, GENERAL, RANDOM

LISTED = {column for place in PLACES for column in place.columns}
# LangGraph's record of each step, which holds counters and no message.
BINARY_WITHOUT_TEXT = {"checkpoints.metadata"}


def cells(tx):
    """Every column of the live database, LangGraph's and procrastinate's included, with its values."""
    found = MetaData()
    found.reflect(tx.connection)
    columns = (column for table in found.tables.values() for column in table.c)
    return {column: tx.connection.scalars(select(column)).all() for column in columns}


async def columns_holding(world, text):
    held = await world.bot.store.read(cells)
    return {str(column) for column, values in held.items() if text in str(values)}


# Each puts the text in its place, and returns the Slack message that it came from, if any.


async def in_a_conversation(world, text):
    file = await world.slack.upload(f"{text}.txt", text.encode())
    return await use(world, leak_after("calculate", expression=text), text, files=[file])


async def in_a_waiting_question(world, text):
    world.model.queue(Say("Never.", hold=asyncio.Event()))
    root = await world.mention("slow", user=CY)
    await world.model.until(lambda: world.model.active)
    return await world.mention(text, thread=root)


async def in_a_note(world, text):
    question = await use(world, leak_after("remember", quote=text), text)
    await use(world, None, "filler", thread=question)  # with keep=2, only the note is left
    return question


async def in_a_schedule(world, text):
    question = await scheduled(world, text, cron="0 0 1 1 *")
    await use(world, None, "filler", thread=question)
    return question


async def in_a_channels_prompt(world, text):
    await command(world, f"set prompt {text}")


async def in_about_me(world, text):
    await command(world, f"about me {text}", CY)


FILLERS = {
    "Conversations": in_a_conversation,
    "WaitingQuestions": in_a_waiting_question,
    "Notes": in_a_note,
    "Schedules": in_a_schedule,
    "ChannelSettings": in_a_channels_prompt,
    "AboutMe": in_about_me,
}
each_place = pytest.mark.parametrize("place", PLACES, ids=lambda place: type(place).__name__)
pytestmark = [pytest.mark.settings(keep=2), pytest.mark.plain_only]


async def filled(world, place, text):
    source = await FILLERS[type(place).__name__](world, text)
    holding = await columns_holding(world, text)
    assert holding and holding <= set(place.columns)
    return source


async def gone(world, text):
    await world.slack.until(lambda: not world.on_disk(text))


async def test_every_binary_column_is_on_the_list(world):
    """What people write is stored as bytes. A place that put it in any other column would fail `filled`."""
    columns = await world.bot.store.read(cells)
    assert {str(c) for c in columns if isinstance(c.type, LargeBinary)} - BINARY_WITHOUT_TEXT <= LISTED


@each_place
async def test_it_is_exported_and_goes_with_its_channel(world, place, secret):
    await filled(world, place, secret)
    if isinstance(place, AboutMe):
        pytest.skip("it belongs to no channel")
    for channel in (GENERAL, RANDOM):
        exported = await export_for_operator(world.bot.store, user=None, channel=channel, ts=None)
        assert (secret in str(exported)) == (channel == GENERAL)
    await world.slack.remove_bot(GENERAL)
    await gone(world, secret)


@each_place
@pytest.mark.parametrize("change", ["deleted", "edited", "deleted during an outage", "forgotten"])
async def test_it_follows_its_message(world, place, secret, change):
    source = await filled(world, place, secret)
    if source is None:
        pytest.skip("its text comes from no message")
    for file in source.files if change == "edited" else ():
        await world.slack.delete_file(file)  # an edit leaves a question's files
    if change == "edited":
        await world.slack.edit(source, f"<@{world.slack.bot_user}> never mind")
    elif change == "forgotten":
        await confirmed(world, "forget me", source.user)
    else:
        await world.slack.delete(source, deliver=change == "deleted")
    if change == "deleted during an outage":
        await world.restart()
    await gone(world, secret)
