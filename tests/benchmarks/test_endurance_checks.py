"""Messages that only a long run of kills brings about: its checks accept them, but not their look-alikes."""

import pytest

from benchmarks.endurance.checks import check
from benchmarks.endurance.records import Fault, Question, Records
from bot.turns.notices import closing
from bot.turns.plans import Remark, Result
from handlers.listeners.deletion_notice import OPENING
from playground.model import Say
from storage.outcomes import Outcome
from tests.world import BEN, CY, marker


async def answered_by_the_bot(world, kind="plain", markers=1):
    question = Question("#0", kind, marker(), marker(), acked_at=0)
    answer = " ".join(["Re #0:", *(f"zq{n:022x}" for n in range(markers)), "End of #0."])
    question.written.add(answer)
    world.model.script = lambda request: Say(answer)
    question.message = await world.ask(question.text)
    return question, Records({question.id: question})


def faults(world, records):
    check(world.slack, records)
    return {kind for kind, found in records.faults.items() if found}


async def test_an_answer_in_two_messages_counts_only_if_no_word_is_lost_between_them(world):
    question, records = await answered_by_the_bot(world, markers=500)
    _, second = world.slack.replies(question.message)
    assert faults(world, records) == set()
    second.text = second.text.split(maxsplit=1)[1]
    assert faults(world, records) == {Fault.UNANSWERED, Fault.HALF_WRITTEN}


@pytest.mark.parametrize(("to", "expected"), [(BEN, set()), (CY, {Fault.HALF_WRITTEN})])
async def test_a_deletion_notice_is_stray_unless_it_goes_to_someone_who_deleted(world, to, expected):
    question, records = await answered_by_the_bot(world)
    await world.stop()
    await world.slack.delete(question.message, deliver=False)
    await world.slack.post(world.slack.bot_user, world.slack.dm(to), OPENING, deliver=False)
    assert faults(world, records) == expected
    for _ in range(2):
        await world.slack.post(world.slack.bot_user, world.slack.dm(to), OPENING, deliver=False)
    assert faults(world, records) == {Fault.HALF_WRITTEN}


@pytest.mark.parametrize(("kind", "expected"), [("deploy", set()), ("plain", {Fault.HALF_WRITTEN})])
async def test_a_remark_alone_is_stray_unless_its_question_needs_an_approval(world, kind, expected):
    question, records = await answered_by_the_bot(world, kind)
    remark, asked = closing(Result(Outcome.PAUSED, [Remark.TOO_LONG])), question.message
    await world.slack.post(world.slack.bot_user, asked.channel, remark, asked, deliver=False)
    assert faults(world, records) == expected
    await world.slack.post(world.slack.bot_user, asked.channel, remark, asked, deliver=False)
    assert faults(world, records) == {Fault.HALF_WRITTEN}
