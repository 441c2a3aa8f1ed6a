"""What happens in a source reaches the answers that read it elsewhere, and tells nobody where those are."""

import json
import re

import pytest

from bot.agent.read_elsewhere import WITHHELD
from bot.forgetting import notice
from playground.model import Call, Say
from tests.acting import command, confirm, confirmed, export_me, forget_by_shortcut, notices, open_dialog
from tests.forgetting.leaks import disguised, hold_next, is_stored, leak, leak_after
from tests.reading_slack.calling import call, in_dm, read
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker


async def read_and_repeat(world, source=RANDOM, tool="read_slack", **where):
    world.model.script = leak_after(tool, channel=source)
    question = await world.ask("catch me up", **where)
    world.model.script = leak
    return question


async def assert_gone(world, secret, *questions):
    for question in questions:
        await world.ask("and now?", user=question.user, thread=question)
        assert secret not in world.prompt and disguised(secret) not in world.prompt
        assert "catch me up" in world.prompt, "the rest of the conversation is still used"
    assert not is_stored(world, secret)


async def new_source(world):
    """A channel with a secret of Cy's, in a reply."""
    source, secret = world.slack.add_channel(f"C{marker().upper()}", marker()[:8], [ADA, CY]), marker()
    root = await world.slack.post(ADA, source, "a topic")
    return await world.slack.post(CY, source, f"about {secret}", root), secret


WAYS = {
    "delete": lambda world, post: world.slack.delete(post),
    "edit": lambda world, post: world.slack.edit(post, "never mind"),
    "forget the message": lambda world, post: forget_by_shortcut(world, post, CY),
    "forget the thread": lambda world, post: forget_by_shortcut(world, post, ADA, shortcut="forget_thread"),
    "forget me": lambda world, post: confirmed(world, "forget me", CY, post.channel),
    "forget all": lambda world, post: confirmed(world, "forget all", ADA, post.channel),
    "forget from": lambda world, post: confirmed(world, f"forget from:<@{CY}>", ADA, post.channel),
    "remove the bot": lambda world, post: world.slack.remove_bot(post.channel),
    "delete the channel": lambda world, post: world.slack.delete_channel(post.channel),
}


async def test_every_way_to_forget_in_the_source_reaches_a_channel_and_a_dm(world):
    for name, way in WAYS.items():
        post, secret = await new_source(world)
        questions = [await read_and_repeat(world, post.channel, **to) for to in ({}, in_dm(world, BEN))]
        assert world.on_disk(secret) and world.on_disk(disguised(secret)), name
        await way(world, post)
        await world.idle()
        await assert_gone(world, secret, *questions)
        assert secret not in await read(world, channel=post.channel), name


async def test_so_does_whatever_slack_could_not_report(world):
    cases = {}
    for name in ("delete", "edit", "remove the bot", "delete the channel", "nothing"):
        post, secret = await new_source(world)
        cases[name] = post, secret, await read_and_repeat(world, post.channel, thread=None, user=BEN)
    await world.stop()
    slack = world.slack
    await slack.delete(cases["delete"][0], deliver=False)
    await slack.edit(cases["edit"][0], "never mind", deliver=False)
    await slack.remove_bot(cases["remove the bot"][0].channel, deliver=False)
    await slack.delete_channel(cases["delete the channel"][0].channel, deliver=False)
    slack.held.clear()
    await world.start()
    _, kept, question = cases.pop("nothing")
    for _, secret, each in cases.values():
        await assert_gone(world, secret, each)
    await world.ask("and now?", thread=question)
    assert kept in world.prompt


async def test_a_page_of_another_channel_is_checked_with_one_call_and_kept_out_while_slack_refuses(world):
    slack, secret = world.slack, marker()
    posts = [await slack.post(CY, RANDOM, f"line {n}" if n else secret, deliver=False) for n in range(15)]
    question = await read_and_repeat(world)
    await world.stop()
    await slack.delete(posts[0], deliver=False)
    slack.held.clear()
    slack.calls.clear()
    await world.start()
    await assert_gone(world, secret, question)
    assert {c.args["channel"] for c in slack.calls_to("conversations.replies")} == {GENERAL}

    post, secret = await new_source(world)
    slack.channels[post.channel].kind = "group"
    question = await read_and_repeat(world, post.channel, **in_dm(world, CY))
    await world.stop()
    slack.scopes.remove("groups:history")
    await world.start()
    await world.ask("and now?", user=CY, thread=question)
    assert secret not in world.prompt and disguised(secret) not in world.prompt
    assert world.on_disk(secret), "a refusal proves no deletion"


async def test_a_deletion_is_followed_after_the_source_has_got_a_new_id(world):
    post, secret = await new_source(world)
    question = await read_and_repeat(world, post.channel, "summarize")
    await world.slack.change_channel_id(post.channel, "CNEW")
    await world.ask("and now?", thread=question)
    assert disguised(secret) in world.prompt
    await world.delete(post)
    await assert_gone(world, secret, question)


async def test_a_deletion_in_the_source_restarts_an_answer_that_is_being_written(world):
    post, secret = await new_source(world)
    release = hold_next(world)
    world.model.queue(Call("read_slack", {"channel": post.channel}))
    question = await world.mention("catch me up")
    await world.slack.until(lambda: disguised(secret) in " ".join(world.answers(question)))
    await world.slack.delete(post)
    release.set()
    await world.idle()
    assert disguised(secret) not in " ".join(world.answers(question))
    await assert_gone(world, secret, question)


async def test_only_the_page_that_was_shown_counts_as_read(world):
    posts = [await world.slack.post(CY, RANDOM, f"line {n}", deliver=False) for n in range(30)]
    world.slack.held.clear()
    answer = marker()
    _, result = await call(world, channel=RANDOM, say=answer)
    assert "line 10" in result and "line 9" not in result
    await world.delete(posts[9])
    assert world.on_disk(answer)
    await world.delete(posts[10])
    assert not world.on_disk(answer)


async def test_the_bots_own_answer_is_read_as_that_answer_and_not_once_it_is_forgotten(world):
    slack, secret = world.slack, marker()
    world.model.script = leak
    root = await slack.post(ADA, RANDOM, f"about {secret}")
    asked = await world.ask("well?", user=CY, thread=root)
    link = slack.permalink(slack.replies(asked)[0])
    question, result = await call(world, link=link, say=None, where=in_dm(world, BEN))
    assert "(the linked message)\nWipeboard: " in result and disguised(secret) in result
    await forget_by_shortcut(world, slack.replies(asked)[0], CY)
    assert not world.on_disk(disguised(secret))
    result = await read(world, link=link, where={"thread": question})
    assert secret in result and disguised(secret) not in world.prompt
    assert "Left out: 1 message (forgotten" in result


@pytest.mark.settings(allow_guests=True)
async def test_a_stored_result_is_withheld_once_the_rule_would_refuse_it(world):
    slack = world.slack
    guest = slack.add_user("UGUEST", "Gus", is_restricted=True)

    async def shown(secret, question, viewer):
        await world.ask("what else did it say?", user=viewer, thread=question)
        history = await command(world, "history type:tool last:1", viewer, question.channel)
        assert secret not in json.dumps(await export_me(world, question.user, question.channel))
        return [secret in text for text in (world.prompt, json.dumps(history.blocks))]

    post, secret = await new_source(world)
    question, _ = await call(world, channel=post.channel, where=in_dm(world, BEN))
    assert await shown(secret, question, BEN) == [True, True]
    await slack.convert(post.channel, says_left=False)
    assert await shown(secret, question, BEN) == [False, False]
    assert WITHHELD in world.prompt and "Done." in world.prompt
    await slack.join(BEN, post.channel)
    assert await shown(secret, question, BEN) == [True, True]
    slack.fail("users.conversations", "internal_error")
    await world.ask("again?", thread=question)
    assert secret not in world.prompt

    post, secret = await new_source(world)
    question, _ = await call(world, channel=post.channel)
    await slack.join(guest, GENERAL)
    assert await shown(secret, question, guest) == [False, False]
    assert await shown(secret, question, CY) == [False, True]  # the guest would see the answer
    listed = await open_dialog(world, slack.replies(question)[0], guest, "show_sources")
    assert post.channel not in json.dumps(listed.blocks)


@pytest.mark.settings(keep=4)
async def test_so_is_what_the_model_took_from_it_into_its_reasoning_and_its_calls(world):
    post, secret = await new_source(world)
    question, _ = await call(world, channel=post.channel, where=in_dm(world, BEN))
    world.model.queue(Call("search_slack", {"query": secret}, reasoning=f"It said {secret}"), "Done.")
    await world.ask("where else?", thread=question)
    await world.ask("thanks", thread=question)  # which trims the first result
    assert json.dumps(await export_me(world)).count(secret) == 1  # the query; the reasoning is left out
    await world.slack.convert(post.channel, says_left=False)
    assert secret not in json.dumps(await export_me(world))
    await world.ask("what did you search for?", thread=question)
    assert WITHHELD in world.prompt and secret not in json.dumps(world.model.requests[-1].messages)


async def test_nobody_is_told_that_a_dm_or_a_private_channel_has_read_their_message(world, monkeypatch):
    monkeypatch.setattr(notice, "QUIET_SECONDS", 0)
    slack = world.slack
    slack.add_channel("CPRIVATE", "private", [BEN], "group")

    async def read_everywhere(*, in_private):
        post, secret = await new_source(world)
        world.model.script = lambda r: (
            Say(secret) if r.tool_results else Call("read_slack", {"channel": post.channel})
        )
        for where in [{}, *([in_dm(world, BEN), {"channel": "CPRIVATE"}] if in_private else [])]:
            await world.ask("catch me up", **where)
        return post, secret

    async def all_that_is_told(*, in_private):
        post, secret = await read_everywhere(in_private=in_private)
        dialog = await open_dialog(world, post, CY)
        told = [dialog.text, json.loads(dialog["private_metadata"])["counts"]]
        told.append((await forget_by_shortcut(world, post, CY, withdraw=True)).text)
        assert not world.on_disk(secret)
        for text, user in (("forget all", ADA), ("forget me", CY)):
            post, secret = await read_everywhere(in_private=in_private)
            card = await command(world, text, user, post.channel)
            told += [card.text, (await confirm(world, card)).text]
            assert not world.on_disk(secret)
        post, _ = await read_everywhere(in_private=in_private)
        seen = len(notices(world, CY))
        await world.delete(post)
        told.append((await slack.until(lambda: notices(world, CY)[seen:]))[0].text)
        return [re.sub(r"`\w{4}-\w{4}-\w{4}`", "ID", t) if isinstance(t, str) else t for t in told]

    public_only = await all_that_is_told(in_private=False)
    assert all("1 answer" in text for text in public_only if isinstance(text, str))
    assert await all_that_is_told(in_private=True) == public_only


async def test_the_sources_audit_log_has_its_row_though_only_a_dm_lost_text(world):
    post, _ = await new_source(world)
    await read_and_repeat(world, post.channel, **in_dm(world, BEN))
    assert (await forget_by_shortcut(world, post, CY)).text.startswith("Erased nothing")
    assert "forget message, erased no stored text" in (await command(world, "audit", ADA, post.channel)).text


async def test_whoever_deletes_a_file_hears_of_the_answer_in_another_channel(world, monkeypatch):
    monkeypatch.setattr(notice, "QUIET_SECONDS", 0)
    name = marker()
    file = await world.slack.upload(f"{name}.txt", b"text")
    await world.slack.post(CY, RANDOM, "see this", files=[file])
    await read_and_repeat(world)
    await world.slack.delete_file(file)
    [told] = await world.slack.until(lambda: notices(world, CY))
    assert "1 answer" in told.text and not is_stored(world, name)


@pytest.mark.settings(keep=1)
async def test_words_that_were_edited_out_do_not_return_in_the_reply_of_a_trimmed_answer(world):
    secret = marker()
    world.model.queue(f"You said {secret}.")
    asked = await world.ask(f"about {secret}", channel=RANDOM)
    await world.ask("something else", thread=asked)
    assert f"You said {secret}." in await read(world, link=world.slack.permalink(asked))
    await world.slack.edit(asked, "never mind")
    await world.idle()
    assert secret in world.answers(asked)[0]
    result = await read(world, link=world.slack.permalink(asked))
    assert "never mind" in result and secret not in result
    assert (await read(world, "search_slack", query=secret)).startswith("No message matches")


async def test_a_narrow_forget_of_a_forward_takes_the_forwarded_text_that_a_tool_read(world):
    slack, secret = world.slack, marker()
    original = await slack.post(ADA, GENERAL, f"about {secret}")
    forward = await slack.post(CY, RANDOM, "look", attachments=[slack.copy_of(original)])
    question = await read_and_repeat(world)
    assert world.on_disk(secret)
    await forget_by_shortcut(world, forward, CY, rule="narrow")
    await assert_gone(world, secret, question)
