"""What was deleted or edited while the bot was down is found. A doubtful listing erases nothing."""

import time

import pytest

from bot.ports.failures import SlackFailure
from bot.turns import notices
from storage.outcomes import Outcome
from tests.forgetting.leaks import (
    assert_forgotten,
    assert_remembered,
    hold_next,
    is_among,
    is_stored,
    leak_after,
    own_marker,
    use,
)
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker


async def sweep(world):
    await world.bot.reconciler.sweep()
    await world.idle()


@pytest.mark.parametrize("what", ["question", "root", "post", "answer", "file"])
async def test_the_next_prompt_lacks_what_was_deleted(world, down, what):
    tokens = {name: marker() for name in ("question", "root", "post", "file")}
    file = await world.slack.upload("keys.txt", tokens["file"].encode())
    root = await world.ask(tokens["root"])
    post = await world.slack.post(CY, GENERAL, tokens["post"], root)
    question = await world.ask(tokens["question"], thread=root, files=[file])
    tokens["answer"] = own_marker(world, root)
    assert is_stored(world, tokens[what])
    async with down():
        if what == "file":
            await world.slack.delete_file(file, deliver=False)
        else:
            messages = {"question": question, "root": root, "post": post}
            await world.slack.delete(messages.get(what, world.slack.replies(root)[-1]), deliver=False)
    await world.ask("and now?", thread=root)
    [request] = world.model.requests[2:]
    assert not is_among(request.text, tokens[what]) and not is_stored(world, tokens[what])
    assert tokens["question" if what == "root" else "root"] in request.text


@pytest.mark.parametrize("through", ["background", "recall", "note"])
async def test_another_thread_is_checked_before_it_is_read(world, down, secret, through):
    script = leak_after("remember", quote=secret) if through == "note" else world.model.script
    root = await world.ask("hello") if through != "background" else None
    source = await use(world, script, f"vault {secret}", thread=root)
    async with down():
        await world.slack.delete(source, deliver=False)
    assert world.on_disk(secret)
    world.model.requests.clear()
    await use(world, leak_after("recall", query="vault"), user=CY)
    assert world.model.requests and not any(is_among(r.text, secret) for r in world.model.requests)


async def test_the_sweep_after_a_start_needs_no_question(world, secret):
    root = await world.ask("hello")
    kept = own_marker(world, root)
    question = await world.ask(secret, thread=root)
    await world.stop()
    await world.slack.delete(question, deliver=False)
    assert world.on_disk(secret)
    await world.start()
    await world.slack.until(lambda: not is_stored(world, secret))
    assert world.on_disk(kept)


async def test_a_summary_of_many_posts_is_checked_with_one_page_of_history(world, down, secret):
    posts = [await world.slack.post(CY, GENERAL, text) for text in [secret, *"abcdefgh"]]
    await use(world, leak_after("summarize", scope="channel"))
    assert is_stored(world, secret)
    async with down():
        await world.slack.delete(posts[0], deliver=False)
        world.slack.calls.clear()
    await sweep(world)
    assert not is_stored(world, secret) and len(world.slack.calls_to("conversations.replies")) == 1


@pytest.mark.parametrize("kind", ["question", "post"])
@pytest.mark.parametrize("edited_again", [False, True])
async def test_changed_text_is_an_edit(world, down, secret, kind, edited_again):
    world.model.script = lambda request: secret if secret in request.text else "OK."
    root = await (world.ask(secret) if kind == "question" else world.slack.post(CY, GENERAL, secret))
    await assert_remembered(world, secret, thread=root)
    async with down():
        await world.slack.edit(root, "the new text", deliver=False)
    if edited_again:  # this event knows nothing of the words that the missed one removed
        await world.slack.edit(root, "the new text, again")
    await sweep(world)
    await assert_forgotten(world, secret, thread=root)
    assert "the new text" in world.prompt


@pytest.mark.parametrize("trouble", ["error", "second page", "too long", "not in channel"])
async def test_a_doubtful_listing_erases_nothing_and_keeps_the_memory_out_of_prompts(
    world, down, secret, monkeypatch, trouble
):
    root = await world.ask("hello")
    await world.ask(secret, thread=root)
    async with down():
        world.slack.page_size = 1 if trouble in ("second page", "too long") else 1000
        if trouble == "too long":
            monkeypatch.setattr("handlers.slack.reader.MAX_PAGES", 1)
        else:
            error = "channel_not_found" if trouble == "not in channel" else "missing_scope"
            world.slack.fail("conversations.replies", error, times=None, after=int(trouble == "second page"))
    await sweep(world)
    await world.ask("and now?", thread=root)
    assert not is_among(world.prompt, secret) and world.on_disk(secret)

    world.slack.heal()
    world.slack.page_size = 1000
    await assert_remembered(world, secret, thread=root)
    assert secret in world.prompt and "erased.]" not in world.prompt


async def test_history_that_a_free_plan_hides_is_not_deleted(world, down, secret):
    root = await world.slack.post(ADA, GENERAL, secret, ts=f"{time.time() - 100 * 86400:.6f}")
    await assert_remembered(world, secret, thread=root)
    async with down():
        world.slack.hide_before = time.time() - 90 * 86400
    await sweep(world)
    assert world.slack.calls_to("conversations.history") and is_stored(world, secret)


@pytest.mark.parametrize("error", ["channel_not_found", "internal_error"])
async def test_a_forward_does_not_vouch_for_a_channel_that_could_not_be_read(world, down, secret, error):
    source = await world.ask(secret, channel=RANDOM)
    question = await world.ask("look here", attachments=[world.slack.copy_of(world.slack.replies(source)[0])])
    async with down():
        await world.slack.delete(source, deliver=False)
    slack = world.bot.reconciler._comparer._slack
    read_thread = slack.thread

    async def thread(channel, root, **more):
        if channel == RANDOM:
            raise SlackFailure(error, lasting=error == "channel_not_found")
        return await read_thread(channel, root, **more)

    slack.thread = thread
    await world.ask("and now?", thread=question)
    # A copy from a channel that the bot can never read stays usable; after a passing failure it waits.
    assert ("look here" in world.prompt) == (error == "channel_not_found")
    slack.thread = read_thread
    await world.ask("and here?", thread=source)
    assert not is_among(world.prompt, secret) and not is_stored(world, secret)


async def test_a_question_that_slack_delivers_hours_late_is_not_answered_as_new(world, secret):
    late = await world.ask(secret, ts=f"{time.time() - 5 * 3600:.6f}")
    assert world.answers(late) == [notices.sentence(Outcome.STALE)]
    assert not world.model.requests and not world.on_disk(secret)


async def test_what_others_posted_meanwhile_is_read_and_ends_a_private_talk(world, down, secret):
    root = await world.ask("hello")
    async with down():
        await world.slack.post(CY, GENERAL, secret, root, deliver=False)
    await sweep(world)
    await world.slack.post(BEN, GENERAL, "thanks, Cy", root)
    await world.ask("what did Cy say?", thread=root)
    assert secret in world.prompt and len(world.answers(root)) == 2


async def test_what_others_posted_while_the_bot_was_out_of_the_channel_is_read(world, secret):
    root = await world.ask("hello")
    await world.slack.remove_bot(GENERAL)
    await world.slack.post(CY, GENERAL, secret, root)
    await world.slack.invite_bot(GENERAL)
    await world.ask("what did Cy say?", thread=root)
    assert secret in world.prompt


async def test_a_copy_in_a_waiting_question_is_checked_too(world, down, secret):
    kept = marker()
    originals = [await world.slack.post(CY, RANDOM, text) for text in (secret, kept)]
    hold_next(world)
    root = await world.mention("slow")
    await world.model.until(lambda: world.model.requests)
    await world.mention("see these", thread=root, attachments=list(map(world.slack.copy_of, originals)))
    async with down():
        await world.slack.delete(originals[0], deliver=False)
    await world.idle()
    assert kept in world.prompt and not any(is_among(r.text, secret) for r in world.model.requests)
    assert not is_stored(world, secret)


@pytest.mark.settings(keep=2)
async def test_a_forwarded_answer_is_checked_though_its_thread_holds_no_text(world, down, secret):
    root = await world.slack.post(CY, GENERAL, "hello")
    question = await world.ask(secret, thread=root)
    await world.ask("filler", user=ADA)
    await world.trim()
    async with down():
        await world.slack.delete(question, deliver=False)
    world.model.requests.clear()
    copy = world.slack.copy_of(world.slack.replies(root)[0])
    await world.ask("see this", channel=RANDOM, attachments=[copy])
    assert "see this" in world.prompt and not any(is_among(r.text, secret) for r in world.model.requests)
