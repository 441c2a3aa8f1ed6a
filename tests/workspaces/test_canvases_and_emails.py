import asyncio

import pytest

from bot.documents.parsing import read_page
from playground.model import Say
from tests.forgetting.leaks import assert_forgotten, leak, tokens_in
from tests.world import GENERAL, marker

CANVAS = """<h1 id='a'>Launch</h1><p class='line'>Ask <control><a>@UADA</a></control> about
 <lnk href="https://example.com/?a=1&amp;b=2">the plan</lnk>: <del>30</del>60 days</p>
<div data-section-style='7'><ul><li class='checked'><span>Build</span><br/></li>
<li><span>Ship</span></li></ul></div>
<div data-section-style='6'><ul><li>One</li><ul><li>Inner</li></ul><li>Two</li></ul></div>
<table><tr><td><p>In</p></td><td><p>Out</p></td></tr><tr><td></td><td><p>900</p><p>EUR</p></td></tr></table>
<pre>if a &lt; b:<br>  go()</pre><style>p {}</style><img src='x.png'>"""


async def test_a_canvas_keeps_its_structure():
    document = await read_page(CANVAS.encode())
    assert document.text.splitlines() == [
        "# Launch",
        "Ask <@UADA> about the plan (https://example.com/?a=1&b=2): ~~30~~60 days",
        *("- [x] Build", "- [ ] Ship", "1. One", "  1. Inner", "2. Two"),
        *("| In | Out |", "| | 900 EUR |", "```", "if a < b:", "  go()", "```"),
    ]
    assert document.notice == "Its pictures were left out."


async def test_a_canvas_is_read_and_dies_with_its_deletion(world, secret):
    canvas = world.slack.add_canvas("Sign in guide", f"<p>To sign in, use {secret}</p>")
    question = await world.ask("read this", files=[canvas])
    assert f"[Canvas: Sign in guide]\nTo sign in, use {secret}" in world.prompt
    await world.slack.delete_file(canvas)
    await world.idle()
    await assert_forgotten(world, secret, thread=question)


async def test_a_sign_in_page_is_no_canvas(world):
    world.slack.scopes.remove("files:read")
    question = await world.ask("read this", files=[world.slack.add_canvas("Plan", "<p>Go</p>")])
    assert "lacks the files:read scope" in world.answers(question)[0]


@pytest.mark.parametrize("found_by", ["the event", "the next question"])
@pytest.mark.parametrize("left", ["<p>Ship on Friday</p>", ""])
async def test_what_is_edited_out_of_a_canvas_is_forgotten(world, secret, found_by, left):
    slack, unrelated = world.slack, marker()
    if found_by != "the event":
        slack.subscribed.remove("file_change")  # as in an app made from an earlier manifest
    canvas = slack.add_canvas("Plan", f"<p>The key is {secret}</p>")
    world.model.queue(f"It says {secret}.", unrelated)
    question = await world.ask("read this", files=[canvas])
    await world.ask("something else", thread=question)
    await slack.edit_canvas(canvas, left)
    await world.idle()
    assert world.on_disk(secret) == (found_by == "the next question")

    await world.ask("and now?", thread=question)
    [request] = world.model.requests[2:]
    assert secret not in request.text and not world.on_disk(secret)
    assert unrelated in request.text and ("Ship on Friday" in request.text) == bool(left)
    assert len(world.answers(question)) == 3


async def test_a_canvas_that_grows_or_cannot_be_fetched_erases_nothing(world, secret):
    canvas = world.slack.add_canvas("Plan", f"<p>{secret}</p>")
    world.model.queue(Say(f"It says {secret}."))
    question = await world.ask("read this", files=[canvas])
    await world.slack.edit_canvas(canvas, f"<p>{secret}</p><p>and more</p>")
    await world.ask("what is new?", thread=question)
    world.slack.scopes.remove("files:read")
    await world.slack.edit_canvas(canvas, "<p>unseen</p>")
    await world.ask("and now?", thread=question)
    assert f"It says {secret}." in world.prompt and "and more" in world.prompt


@pytest.mark.parametrize("deleted", ["file", "message"])
async def test_a_question_under_an_email_reads_it(world, secret, deleted):
    world.model.script = leak
    email = world.slack.add_email("kim@example.com", "Invoice", f"Please pay {secret}")
    root = await world.slack.post_as_slack(GENERAL, email=email)
    await world.ask("what do they want?", thread=root)
    assert f"From: kim@example.com\n Subject: Invoice\n Please pay {secret}" in world.prompt
    await (world.slack.delete_file(email) if deleted == "file" else world.slack.delete(root))
    await world.idle()
    await assert_forgotten(world, secret, thread=root)


@pytest.mark.parametrize("has_plain_text", [True, False])
async def test_an_email_that_comes_with_a_question_is_read(world, secret, has_plain_text):
    email = world.slack.add_email("kim@example.com", "Invoice", f"a < b {secret}")
    if not has_plain_text:
        del email.fields["plain_text"]
    assert world.answers(await world.ask("read this", files=[email])) == ["OK."]
    assert tokens_in(world.prompt) == {secret} and "a < b" in world.prompt and "<div>" not in world.prompt


async def test_typing_in_a_canvas_does_not_restart_an_answer(world):
    canvas, release = world.slack.add_canvas("Plan", "<p>Ship</p>"), asyncio.Event()
    world.model.queue("Read.", Say("One two.", hold=release))
    question = await world.ask("read this", files=[canvas])
    await world.mention("count", thread=question)
    await world.model.until(lambda: len(world.model.requests) == 2)
    await world.slack.edit_canvas(canvas, "<p>Ship on Friday</p>")
    release.set()
    await world.ask("when?", thread=question)
    assert world.answers(question) == ["Read.", "One two.", "OK."] and "Ship on Friday" in world.prompt
