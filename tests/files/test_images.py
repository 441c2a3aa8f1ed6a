"""Pictures that `open_file` shows."""

import base64

import pytest

from playground.model import Call
from tests.files.opening import PNG, calls, opened
from tests.model.providers import MODELS, using
from tests.world import CY, GENERAL, marker


def pictures(request):
    parts = (part for m in request.messages if isinstance(m.get("content"), list) for part in m["content"])
    return [part["image_url"]["url"].partition(",")[2] for part in parts if part["type"] == "image_url"]


async def picture(world, name):
    data = PNG + marker().encode()
    return await world.slack.upload(name, data, "image/png"), base64.b64encode(data).decode()


@pytest.mark.parametrize("server", ["mistral", *MODELS])
async def test_every_provider_sees_an_opened_image_in_that_turn_only(stopped_world, server):
    world, model = stopped_world, stopped_world.model
    if server not in MODELS:
        model.dialect = server
    await world.start(
        vision=True, max_steps=4, **(using(server, model) if server in MODELS else {"model": "m"})
    )
    (first, first_data), (second, second_data) = await picture(world, "a.png"), await picture(world, "b.png")
    root = await world.ask("what is this?", files=[first])
    assert "no longer see" not in world.prompt
    await world.slack.post(CY, GENERAL, "and mine", root, files=[second])

    add = Call("calculate", {"expression": "6*7"}, reasoning="I should multiply")
    both = Call("open_file", {"name": first.id}, also=[add], reasoning="I should look")
    model.queue(both, add, calls("b.png"), "Both are charts.")
    await world.ask("what colour was it?", thread=root)
    before, *after = model.requests[-4:]
    assert f'To look at it again, call `open_file` with name "{first.id}"' in before.text
    assert [pictures(r) for r in (before, *after)] == [
        [],
        [first_data],
        [first_data],
        [first_data, second_data],
    ]
    assert "no tool calls left" in after[-1].text and world.answers(root)[-1] == "Both are charts."

    await world.ask("thanks", thread=root)
    assert pictures(model.requests[-1]) == [] and "Open it again to see it later" in world.prompt
    assert not any(world.on_disk(each) for each in (second_data, second.data[-24:].decode()))
    assert model.rejected == []


async def test_an_image_that_cannot_be_shown_says_why(stopped_world):
    world = stopped_world
    await world.start(vision=False)
    files = [(await picture(world, f"{n}.png"))[0] for n in range(11)]
    root = await world.slack.post(CY, GENERAL, "", files=files)
    assert "does not take images.\n\nTell the person why." in (await opened(world, "0.png", thread=root))[0]

    await world.restart(vision=True)
    world.model.queue(calls(*(file.name for file in files)), "Done.")
    await world.ask("all of them", thread=root)
    assert len(pictures(world.model.requests[-1])) == 10 and "as many images as fit" in world.prompt

    await world.restart(tools="none")
    question = await world.ask("look", files=files[:1])
    await world.ask("what colour?", thread=question)
    assert "ask for it to be shared again" in world.prompt
