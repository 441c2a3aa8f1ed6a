"""Which files `open_file` opens, and which it does not."""

import pytest

from playground.model import Call
from tests.acting import forget_by_shortcut
from tests.files.opening import opened, text_file
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker


async def test_every_file_that_a_thread_shows_opens(world):
    slack, texts = world.slack, {}

    async def file(name, **more):
        texts[name] = marker()
        return await text_file(world, name, texts[name], **more)

    root = await slack.post(ADA, GENERAL, "the plan", files=[await file("root.txt")])
    await slack.post(CY, GENERAL, "", root, files=[await file("colleague.txt")])
    await slack.post(CY, GENERAL, "", root, files=[await file("connect.txt", stub=True)])
    await slack.forward(
        CY, await slack.post(ADA, RANDOM, "", files=[await file("far.txt")]), GENERAL, "", root
    )
    texts |= {"Launch plan": marker(), "Invoice": marker()}
    canvas = slack.add_canvas("Launch plan", f"<p>{texts['Launch plan']}</p>")
    email = slack.add_email("kim@example.com", "Invoice", "Dear all\n" * 600 + texts["Invoice"])
    await slack.post(CY, GENERAL, "", root, files=[canvas, email])
    await world.ask("look", thread=root, files=[await file(f"{n}.txt") for n in range(6)])
    assert world.answers(root) == ["OK."]
    assert {name for name, text in texts.items() if text in world.prompt} == {f"{n}.txt" for n in range(5)}
    assert "[File, not opened: far.txt (id F" in world.prompt
    assert "[File: 5.txt]\n[Not opened. To read it, call `open_file`" in world.prompt

    await world.restart()
    results = await opened(world, *texts, thread=root)
    assert [name for name, result in zip(texts, results, strict=True) if texts[name] not in result] == []


async def test_a_file_from_anywhere_in_a_dms_conversation_opens(world):
    dm, text = world.slack.dm(BEN), marker()
    await world.ask("", channel=dm, files=[await text_file(world, "a.txt", text)])
    await world.ask("something else", channel=dm)
    assert text in (await opened(world, "a.txt", channel=dm))[0]


async def test_no_other_file_opens(world):
    slack, secret = world.slack, marker()
    files = [await text_file(world, f"secret-{name}.txt", secret) for name in ("dm", "thread", "far", "link")]
    await world.ask("mine", user=ADA, channel=slack.dm(ADA), files=files[:1])
    await world.ask("another thread", user=ADA, files=files[1:2])
    await slack.post(ADA, RANDOM, "", files=files[2:3])
    root = await slack.post(BEN, GENERAL, f"see {files[3].id}", files=[await text_file(world, "a.txt", "a")])
    before = len(slack.calls_to("download"))
    results = await opened(world, *(n for f in files for n in (f.id, f.name, f.url)), "", "*", thread=root)
    assert all(result.startswith("This conversation shows no such file") for result in results)
    assert "- a.txt (id F" in results[0] and "secret-" not in "".join(results)
    assert len(slack.calls_to("download")) == before and not slack.calls_to("files.info")


async def test_two_files_of_one_name_are_told_apart(world):
    first, second = await text_file(world, "log.txt", "Monday"), await text_file(world, "log.txt", "Friday")
    root = await world.slack.post(ADA, GENERAL, "", files=[first])
    await world.slack.post(CY, GENERAL, "", root, files=[second])
    choice, old, new = await opened(world, "LOG.txt", first.id, f"log.txt (id {second.id})", thread=root)
    assert f"(id {second.id}), shared by Cy" in choice and f"(id {first.id}), shared by Ada" in choice
    assert "Monday" in old and "Friday" in new


async def test_a_file_forwarded_with_a_question_is_read_unless_it_is_not_for_everyone_here(world):
    slack, public, private = world.slack, marker(), marker()
    slack.add_channel("CBOARD", "board", [ADA], "group")
    open_ = await slack.post(ADA, RANDOM, "", files=[await text_file(world, "open.txt", public)])
    closed = await slack.post(ADA, "CBOARD", "", files=[await text_file(world, "closed.txt", private)])
    question = await world.ask("read", user=ADA, attachments=[slack.copy_of(open_), slack.copy_of(closed)])
    assert "`closed.txt`: it was forwarded from a place that not everyone" in world.answers(question)[0]
    assert "not everyone here may read" in (await opened(world, "closed.txt", thread=question))[0]
    assert f"[File: open.txt]\n{public}" in world.prompt and private not in world.prompt

    await world.ask("read", user=ADA, channel=slack.dm(ADA), attachments=[slack.copy_of(closed)])
    assert private in world.prompt
    await slack.post(ADA, GENERAL, "now for all", files=closed.files)
    assert private in (await opened(world, "closed.txt", thread=question))[0]


@pytest.mark.parametrize("with_bot", [True, False])
async def test_a_forwarded_file_follows_the_rights_of_the_moment(world, with_bot):
    slack, first, second = world.slack, marker(), marker()
    origin = slack.channels[slack.add_channel("CPLANS", "plans", [ADA], with_bot=with_bot)]
    posts = [
        await slack.post(ADA, origin.id, "", files=[await text_file(world, name, text)])
        for name, text in (("first.txt", first), ("second.txt", second))
    ]
    root = await slack.post(ADA, GENERAL, "see", attachments=[slack.copy_of(posts[1])])
    await world.ask("read", thread=root, attachments=[slack.copy_of(posts[0])])
    await opened(world, "second.txt", thread=root)
    await world.ask("and?", thread=root)
    assert first in world.prompt and second in world.prompt

    slack.channels[GENERAL].members.append(slack.add_user("UGUEST", "Gus", is_restricted=True))
    assert "not everyone here may read" in (await opened(world, "second.txt", thread=root))[0]
    assert first not in world.prompt and second not in world.prompt
    slack.channels[GENERAL].members.remove("UGUEST")
    origin.kind = "group"  # and no event says so
    assert "I could not read" in (await opened(world, "second.txt", thread=root))[0]


async def test_so_does_one_whose_forward_a_tool_showed_earlier(world):
    slack, text = world.slack, marker()
    post = await slack.post(ADA, RANDOM, "", files=[await text_file(world, "plan.txt", text)])
    await slack.post(ADA, GENERAL, "see", attachments=[slack.copy_of(post)])
    world.model.queue(Call("read_slack"))
    root = await world.ask("what is above?")
    assert text in (await opened(world, "plan.txt", thread=root))[0]
    slack.channels[RANDOM].kind = "group"
    await world.ask("and?", thread=root)
    assert text not in world.prompt


async def test_a_file_opens_once_a_search_or_a_summary_has_read_its_message(world):
    text = marker()
    await world.slack.post(ADA, GENERAL, "the rollout plan", files=[await text_file(world, "plan.txt", text)])
    assert "opens once `read_slack` has shown" in (await opened(world, "plan.txt"))[0]
    for steps in (
        [Call("search_slack", {"query": "rollout"})],
        [Call("summarize", {"scope": "channel"}), "Ada has a plan."],
    ):
        world.model.queue(*steps)
        root = await world.ask("any news?")
        assert text in (await opened(world, "plan.txt", thread=root))[0]


async def test_a_file_that_a_tool_showed_opens_later_while_its_channel_may_be_read(world):
    slack, near, far = world.slack, marker(), marker()
    await slack.post(ADA, GENERAL, "", files=[await text_file(world, "near.txt", near)])
    post = await slack.post(ADA, RANDOM, "", files=[await text_file(world, "far.txt", far)])
    world.model.queue(Call("read_slack", {"channel": "random"}, also=[Call("read_slack")]))
    root = await world.ask("what is new?")
    await world.restart()
    found_near, found_far = await opened(world, "near.txt", "far.txt", thread=root)
    assert near in found_near and far in found_far

    await slack.join(slack.add_user("UGUEST", "Gus", is_restricted=True), GENERAL)
    found_near, *refused = await opened(world, "near.txt", "far.txt", post.files[0].id, thread=root)
    assert near in found_near and all(
        result.startswith("This conversation shows no such") for result in refused
    )
    assert "far.txt" not in refused[1]


async def test_a_copy_cannot_claim_a_file_that_its_original_lacks(world):
    slack, secret = world.slack, marker()
    private = await text_file(world, "salaries.txt", secret)
    await slack.post(ADA, slack.add_channel("CBOARD", "board", [ADA], "group"), "", files=[private])
    plain = await text_file(world, "plain.txt", "Nothing much")
    original = await slack.post(CY, GENERAL, "hello", files=[plain])
    claims = [{"id": private.id}, {"id": plain.id, "name": "plain.txt", "url_private": private.url}]
    root = await slack.post_as_app(GENERAL, "look", attachments=[slack.copy_of(original) | {"files": claims}])
    for _ in range(2):  # the second time, the ledger has them too
        refused, real, listing = await opened(world, private.id, plain.id, "other", thread=root)
        assert "it is not in this conversation" in refused and "Nothing much" in real
        assert secret not in world.prompt and "salaries" not in refused + listing


async def test_a_file_that_the_bot_sent_opens_in_its_conversation_until_its_answer_is_erased(world):
    text = marker()
    world.model.queue(Call("send_file", {"name": "notes.md", "text": text}), "Here it is.")
    root = await world.ask("write it down")
    [sent] = world.slack.uploads
    assert text in (await opened(world, "notes.md", thread=root))[0]
    assert "shows no file" in (await opened(world, sent.id))[0]
    await forget_by_shortcut(world, root)
    assert "shows no file" in (await opened(world, sent.id, thread=root))[0]
