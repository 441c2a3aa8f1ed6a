"""An answer's text reaches Slack unchanged and in one piece, unless it would ping."""

import random

import pytest

from handlers.slack.sanitize import BREAK, defuse, unlink
from playground.slack.text import pings_in
from tests.slack.test_draft import HOSTILE, lay_out


@pytest.mark.parametrize("letter", ["語", "😀", "&"])
async def test_an_update_is_measured_in_bytes(slack, thread, letter):
    slack.agent_features = False
    reply = await thread.begin(letter)
    reply.write(letter * 3118)
    await reply.finish(feedback=True)
    assert thread.texts == [letter * 3119]


async def test_shortening_the_notification_makes_no_ping(slack, thread):
    slack.agent_features = False
    for length in range(2990, 2997):
        reply = thread.reply()
        reply.write("x" * length + " @herewith and more")
        await reply.finish(feedback=False)
    assert slack.pings == []


async def test_a_card_inside_a_code_block_frees_no_ping(slack, thread):
    reply = thread.reply()
    reply.write("```\nfirst")
    reply.progress("t1", "Searching", "complete")
    reply.write("\n\n@here")
    await reply.finish(feedback=False)
    sent = [chunk for call in slack.calls for chunk in call.args.get("chunks") or ()]
    before, after = "".join(chunk.get("text", "§") for chunk in sent).split("§")
    assert before.count("```") == 2 and pings_in(after, []) == []


def in_chunks(text):
    return {"".join(lay_out(text, random.Random(seed), 10_000)[0]) for seed in range(40)}


@pytest.mark.parametrize(
    "text",
    [
        "See https://example.com/p?name=@scope/pkg now",
        "[it](https://example.com/#@here) or <https://example.com/@channel?a=@everyone>",
        "www.example.com/?to=@here",
        "Type `@here` or `ping @channel now`.",
        "```yaml\nnotify: @here\n```\nDone",
        "| [a](https://example.com/) | `@here` |",
        "Write to me@here.com or zoé@example.fr",
        "<!DOCTYPE html>",
    ],
)
def test_text_that_cannot_ping_is_left_as_it_is(text):
    assert in_chunks(text) == {text}


@pytest.mark.parametrize(
    "text",
    [
        "`<§!here>`",
        "```\n<§!channel>\n```",
        "`a` @§here `b`",
        "`open @§here",
        "| a | b |\n|---|---|\n| `x | @§here y` |",
        "[a](https://example.com/`) @§here `",
        "\\`@§here`",
        "_@§here_ and @§channel/@§everyone",
        "請@§here",
        "https://example.com/a @§here",
        "[a](https://example.com/a)@§here",
        "https://example.com/a<§!here>",
        "https://@§here",
        "https://example.com/!§[a](https://example.com/a.png)",
    ],
)
def test_text_that_can_ping_is_defused(text):
    assert in_chunks(text.replace("§", "")) == {text.replace("§", BREAK)}


def test_no_mix_of_links_and_code_pings_in_a_stream_or_an_update():
    rng = random.Random(0)
    pieces = [*HOSTILE, "https://x.test/?a=", "www.x.test/", "](", ")", "\n~~~\n", "```", "@here", "`"]
    for _ in range(1500):
        text = "".join(rng.choices(pieces, k=rng.randint(2, 12)))
        for state in (*lay_out(text, rng, 60)[1], unlink(defuse(text))):
            assert pings_in(state, []) == [], text
