"""An edit replaces the stored text, and erases only what repeats the words that it removed."""

import pytest

from bot.forgetting.quotes import quotes, removed_words
from playground.model import Call
from tests.forgetting.leaks import assert_forgotten, hold_next
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker


@pytest.fixture
def stopped_world(stopped_world):
    stopped_world.model.script = None  # an edit reaches quotations only
    return stopped_world


async def edit(world, message, text, **sending):
    mention = f"<@{world.slack.bot_user}> "
    await world.slack.edit(message, mention + text if message.text.startswith(mention) else text, **sending)
    await world.idle()


async def test_an_edit_of_an_earlier_question_updates_memory_and_starts_no_answer(world, secret):
    plain = marker()
    world.model.queue(f"Noted: {secret.upper()}!", Call("calculate", {"expression": secret}), "Hm.", plain)
    question = await world.ask(f"the key is {secret}")
    await world.ask("check it", thread=question)
    await world.ask("unrelated", thread=question)
    assert world.on_disk(secret) and world.on_disk(secret.upper())

    await edit(world, question, "the key is [removed]")
    assert len(world.model.requests) == 4 and len(world.answers(question)) == 3
    assert not world.on_disk(secret.upper())
    await assert_forgotten(world, secret, thread=question)
    assert "the key is [removed]" in world.prompt and plain in world.prompt


async def test_a_phrase_of_common_words_goes_with_its_echo(world):
    world.model.queue("Noted: Let Me In, as you say.", "Let me think.")
    question = await world.ask("The password is let me in")
    await world.ask("unrelated", thread=question)
    await edit(world, question, "The password is")
    await world.ask("and now?", thread=question)
    assert "let me in" not in world.prompt.lower() and "Let me think." in world.prompt


@pytest.mark.parametrize("wordings", [("I will not sign", "I will sign"), ("I will sign", "I will not sign")])
@pytest.mark.parametrize("is_answering", [False, True])
async def test_a_forwarded_copy_goes_however_little_its_original_changed(world, wordings, is_answering):
    original = await world.slack.post(CY, RANDOM, wordings[0])
    question = await world.ask("see this", attachments=[world.slack.copy_of(original)])
    assert wordings[0] in world.prompt
    release = hold_next(world)
    if is_answering:  # that turn must not store the copy again
        await world.mention("slow", thread=question)
        await world.model.until(lambda: world.model.active)
    await world.slack.edit(original, wordings[1])
    await world.slack.settled()
    release.set()
    await world.ask("and now?", thread=question)
    assert wordings[0] not in world.prompt


async def test_fixing_a_typo_costs_no_answer(world):
    world.model.queue("The capital of France is Paris.")
    question = await world.ask("whats teh capitol of France")
    await world.ask("and of Spain?", thread=question)
    await edit(world, question, "What's the capital of France?")
    await world.ask("thanks", thread=question)
    assert "is Paris." in world.prompt and "erased.]" not in world.prompt


async def test_an_edit_of_someone_elses_post_reaches_quotations_in_other_threads(world, secret):
    root = await world.slack.post(CY, GENERAL, secret)
    world.model.queue(Call("summarize", {"scope": "channel"}), "A summary.", f"Cy said {secret}")
    await world.ask("what is new?")
    world.model.queue(Call("recall", {"query": "Cy said"}), f"So: {secret}")
    second = await world.ask("again?")
    assert secret in world.prompt
    await edit(world, root, "never mind")
    await assert_forgotten(world, secret, thread=second)


async def test_a_link_preview_is_no_edit(world):
    world.model.queue("That is example.com.")
    with world.slack.hold("users.info") as hold:
        question = await world.mention("what is <https://example.com/>?")
        await hold.arrived()
        await world.slack.unfurl(question)
    await world.idle()
    await world.slack.unfurl(question)
    await world.ask("more", thread=question)
    assert len(world.model.requests) == 2
    assert "That is example.com." in world.prompt and world.prompt.count("A link preview") == 1


async def test_an_edit_that_overtakes_its_message(world, secret):
    question = await world.mention(secret, deliver=False)
    await edit(world, question, "the new text")
    for envelope in list(world.slack.held):
        await world.slack.deliver(envelope)
    await world.idle()
    [request] = world.model.requests
    assert "the new text" in request.text and secret not in request.text and not world.on_disk(secret)


@pytest.mark.parametrize("kind", ["question", "post"])
async def test_two_edits_in_the_wrong_order(world, secret, kind):
    between = marker()
    root = await (world.ask(secret) if kind == "question" else world.slack.post(CY, GENERAL, secret))
    world.model.queue(secret)
    await world.ask("repeat it", thread=root)
    assert world.on_disk(secret)
    await edit(world, root, between, deliver=False)
    await edit(world, root, "the last word")
    for envelope in list(world.slack.held):
        await world.slack.deliver(envelope)
    await world.idle()
    await assert_forgotten(world, secret, thread=root)
    assert "the last word" in world.prompt and between not in world.prompt


async def test_a_forwarded_copy_goes_when_its_original_is_edited(world, secret):
    original = await world.slack.post(CY, RANDOM, f"the key is {secret}")
    question = await world.ask("see this", attachments=[world.slack.copy_of(original)])
    assert secret in world.prompt and world.on_disk(secret)
    await edit(world, original, "the key is gone")
    await assert_forgotten(world, secret, thread=question)
    await world.ask("see it now", attachments=[world.slack.copy_of(original)])
    assert "the key is gone" in world.prompt


async def test_a_copy_from_before_the_edit_is_not_read_again(world, secret):
    original = await world.slack.post(CY, RANDOM, secret)
    copy = await world.slack.forward(ADA, original, GENERAL)
    await world.ask("what is this?", thread=copy)
    assert secret in world.prompt
    await edit(world, original, "never mind")
    await assert_forgotten(world, secret, thread=copy)


@pytest.mark.settings(keep=4)
async def test_a_forwarded_answer_that_quotes_goes_even_if_the_answer_was_trimmed(world, secret):
    world.model.queue(f"You said {secret}")
    question = await world.ask(secret)
    copy = world.slack.copy_of(world.slack.replies(question)[0])
    elsewhere = await world.ask("see this", user=BEN, channel=RANDOM, attachments=[copy])
    await world.ask("filler", thread=question)
    await world.ask("filler", thread=question)
    await world.trim()
    assert world.on_disk(secret)
    await edit(world, question, "never mind")
    await assert_forgotten(world, secret, thread=elsewhere)


@pytest.mark.parametrize("kind", ["question", "post", "question, while offline"])
async def test_taking_a_copy_off_a_message_is_an_edit(world, secret, kind):
    slack, kept = world.slack, marker()
    copies = [slack.copy_of(await slack.post(CY, RANDOM, text)) for text in (kept, secret)]
    world.model.queue(f"Cy said {secret}")
    if kind == "post":
        carrier = await slack.post(ADA, GENERAL, "see these", attachments=copies)
        await world.ask("what is this?", thread=carrier)
    else:
        carrier = await world.ask("see these", attachments=copies)
    assert world.on_disk(secret)
    before, carrier.attachments = slack.payload_of(carrier), copies[:1]
    if "offline" in kind:
        await world.restart()
        await slack.until(lambda: not world.on_disk(secret))
    else:
        await slack.emit(slack.change_event(carrier, before))
    await world.idle()
    await assert_forgotten(world, secret, thread=carrier)
    assert kept in world.prompt


async def test_an_edit_that_leaves_a_waiting_questions_text_keeps_its_file(world, secret):
    release = hold_next(world)
    root = await world.mention("slow")
    question = await world.mention(
        "read it", thread=root, files=[await world.slack.upload("a.txt", secret.encode())]
    )
    await world.slack.edit(question, question.raw_text)
    release.set()
    await world.idle()
    assert secret in world.prompt


@pytest.mark.parametrize(
    ("before", "after", "answer", "is_quoted"),
    [
        ("PIN 4711", "PIN", "It is 4711.", True),
        ("use Tr0ub4dor", "use it", "`tr0ub4dor` is weak", True),
        ("pw: a$b!Q", "pw: gone", "Try `a$b!Q`.", True),
        ("host 10.0.0.1", "host 10.0.1.0", "Ping 10.0.0.1, then", True),
        ("密码是青山绿水", "密码是", "你的密码是青山绿水。", True),
        ("Straße nach Köln", "Straße", "KÖLN ist groß", True),
        ("is it the one", "it is that", "It is the one.", False),
        ("it's what I don't know", "what I know", "It's fine, I don't mind.", False),
        ("The password is let me in", "The password is", "Got it: “Let me in”.", True),
        ("The password is let me in", "The password is", "Let me know what is in it.", False),
        ("the code word is come back", "the code word is gone", "Say `come back` to them.", True),
        ("I will not sign", "I will sign", "So you will not sign.", True),
        ("Ask if they will sign", "Ask if they will sign today", "They will sign.", False),
        ("you and me, not them", "not them, you and me", "Me, not them.", False),
    ],
)
def test_what_counts_as_a_quotation(before, after, answer, is_quoted):
    assert quotes(answer, removed_words(before, after)) == is_quoted
