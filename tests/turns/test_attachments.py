"""Files shared with a question."""

import base64

import pytest

from playground.model import Say
from tests.world import BEN, GENERAL, marker

PNG = b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR" + bytes(17) + b"IEND"


async def share(world, name, data, mimetype="text/plain", **more):
    file = await world.slack.upload(name, data, mimetype)
    return file, await world.ask("read this", files=[file], **more)


@pytest.mark.parametrize("deleted", ["file", "message"])
async def test_a_files_text_dies_with_the_file_or_its_message(world, deleted):
    secret = marker()
    world.model.queue(Say(secret[::-1]))
    file, question = await share(
        world, "keys.csv", f"name;key\r\nprod;{secret}".encode("utf-8-sig"), "text/csv"
    )
    assert "[File: keys.csv]" in world.prompt
    await world.slack.post(BEN, GENERAL, "which key?", thread=question, broadcast=True)
    await world.idle()
    assert secret in world.prompt and world.on_disk(secret)

    await (world.slack.delete_file(file) if deleted == "file" else world.slack.delete(question))
    await world.idle()
    assert not world.on_disk(secret) and not world.on_disk(secret[::-1])
    await world.ask("again", thread=question)
    assert secret not in world.prompt and "keys.csv" not in world.prompt
    assert ("read this" in world.prompt) == (deleted == "file")


async def test_a_file_deleted_during_its_download_is_never_read(world):
    secret = marker()
    file = await world.slack.upload("a.txt", secret.encode(), "text/plain")
    with world.slack.hold("download", when="after") as hold:
        question = await world.mention("read this", files=[file])
        await hold.arrived()
        await world.slack.delete_file(file)
    await world.idle()
    assert world.answers(question) == ["OK."]
    assert not any(secret in request.text for request in world.model.requests)


async def test_a_file_stays_in_its_thread(world):
    secret = marker()
    await share(world, "a.txt", secret.encode())
    await world.ask("another thread")
    assert "read this" in world.prompt and secret not in world.prompt


async def test_an_unreadable_file_is_named_to_the_asker_and_the_model(world):
    _, question = await share(world, "old `<!here>`.doc", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600))
    [answer] = world.answers(question)
    assert answer.startswith("I could not read `old ") and answer.endswith("\n\nOK.")
    assert "I could not read" in world.prompt
    assert world.slack.pings == []


async def test_slacks_sign_in_page_is_not_taken_for_the_file(world):
    world.slack.scopes.remove("files:read")
    _, question = await share(world, "notes.txt", b"the real notes")
    assert "lacks the files:read scope" in world.answers(question)[0]
    assert "<html" not in world.prompt.lower()


async def test_files_past_the_limit_are_named(stopped_world):
    world = stopped_world
    await world.start(tools="none")
    world.model.script = lambda request: "OK."
    files = [await world.slack.upload(f"{n}.png", PNG, "image/png") for n in range(6)]
    [answer] = world.answers(await world.ask("look", files=files))
    assert "`5.png`: I read at most 5 files" in answer


@pytest.mark.parametrize("vision", [True, False])
async def test_an_image_reaches_a_model_that_takes_it_and_never_the_disk(stopped_world, vision):
    world, pixels = stopped_world, marker()
    await world.start(vision=vision)
    data = PNG + pixels.encode()
    _, question = await share(world, "chart.png", data, "image/png")
    encoded = base64.b64encode(data).decode()
    assert (encoded in str(world.model.requests[0].body)) == vision
    assert ("does not take images" in world.answers(question)[0]) != vision
    assert world.on_disk("[File: chart.png]")
    assert not world.on_disk(pixels) and not world.on_disk(encoded)
