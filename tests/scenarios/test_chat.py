from playground.model import Call, Say
from tests.world import BEN, marker


async def test_a_mention_is_answered_in_its_thread(world):
    world.model.queue(Say("Hello, Ben."))
    question = await world.ask("hello")
    assert world.answers(question) == ["Hello, Ben."]
    assert world.model.requests[0].question == "Ben: hello"


async def test_a_tool_round_trip(world):
    world.model.queue(Call("calculate", {"expression": "6*7"}), Say("42."))
    question = await world.ask("six times seven?")
    assert world.answers(question) == ["42."]
    assert "42" in world.model.requests[1].tool_results[0]


async def test_memory_survives_a_restart_and_a_deletion_erases_it(world):
    secret = marker()
    world.model.queue(Say(f"Got it: {secret}"))
    question = await world.ask(f"the key is {secret}")
    await world.restart()
    await world.slack.post(BEN, question.channel, "what is it?", thread=question.ts)
    await world.idle()
    assert secret in world.prompt
    assert world.on_disk(secret)

    await world.delete(question)
    assert not world.on_disk(secret)
    await world.ask("and now?", thread=question)
    assert secret not in world.prompt
    assert "[This answer was erased.]" in world.prompt
