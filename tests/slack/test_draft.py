"""The splitter and the ping guard, over seeded texts and chunkings."""

import random
import re

import pytest
from markdown_it import MarkdownIt

from handlers.slack.sanitize import BREAK, defuse, unlink
from handlers.slack.streaming.draft import Draft
from playground.slack.text import pings_in

MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
HOSTILE = [
    *["<!here>", "<!channel|x>", "<!everyone>", "<!subteam^S1>", "@here", "@channel", "@everyone", "@devs"],
    *["<", "!", "@", "here", "<!", ">", "![a](https://x.test/a)", "[", "`", "``", "\n```\n", "\\", "<@U1>"],
    *[" ", " ", "\n", "\n\n", "word", "_", "é", "x" * 30],
]


def lay_out(text, rng, limit, remark=""):
    """The messages that the text becomes, and every state that they pass through."""
    draft, messages, states = Draft(limit), [], []
    while True:
        size = rng.choice([1, 2, 3, 7, 40, 300])
        draft.write(text[:size])
        text = text[size:]
        draft.finished = not text
        if remark and draft.finished:
            draft.remark(remark)
        while True:
            page = draft.page()
            assert page.text.startswith(draft.shown)
            draft.shown = page.text
            states.append(page.text)
            if not page.ends:
                break
            messages.append(page.text)
            if page.last:
                return messages, states
            draft.next_message()


def inline_tokens(markdown):
    return [child for token in MARKDOWN.parse(markdown) for child in token.children or ()]


@pytest.mark.parametrize("seed", range(4))
def test_no_chunking_or_cut_lets_a_ping_or_an_image_through(seed):
    rng = random.Random(seed)
    for _ in range(100):
        text = "".join(rng.choices(HOSTILE, k=rng.randint(1, 40)))
        messages, states = lay_out(text, rng, rng.choice([60, 100, 10_000]))
        assert [ping for state in states for ping in pings_in(state, [])] == [], text
        for message in messages:
            assert not re.search(r"<!(here|channel|everyone|subteam)", message), text
            assert all(token.type != "image" for token in inline_tokens(message)), text
        if len(messages) == 1:
            assert messages[0].replace(BREAK, "").rstrip() == text.rstrip()


def document(rng):
    numbers = iter(range(10**6))

    def words(most):
        return " ".join(f"w{next(numbers)}" for _ in range(rng.randint(1, most)))

    def block():
        lines = [words(5) for _ in range(rng.randint(1, 25))]
        return rng.choice(
            [
                words(120),
                "\n".join(f"- {line}" for line in lines),
                "\n".join(["```py", *(line.replace("w", "c") for line in lines), "```"]),
                "\n".join(["~~~~", "```", *(line.replace("w", "c") for line in lines), "~~~~"]),
                "\n".join(
                    ["| a | b |", "|---|---|", *(f"| {line.replace('w', 't')} | - |" for line in lines)]
                ),
            ]
        )

    return "\n\n".join(block() for _ in range(6))


@pytest.mark.parametrize("seed", range(4))
def test_splitting_keeps_every_word_in_order_and_in_its_kind_of_block(seed):
    rng = random.Random(seed)
    for _ in range(8):
        text = document(rng)
        messages, _ = lay_out(text, rng, 400)
        assert max(map(len, messages)) <= 420
        assert re.findall(r"[wct]\d+", " ".join(messages)) == re.findall(r"[wct]\d+", text)
        for message in messages:
            html = MARKDOWN.render(f"{message}\n\nEND")
            assert html.endswith("<p>END</p>\n"), "a fence was left open"
            for letter, tag in ("c", "pre"), ("t", "table"):
                inside = "".join(re.findall(rf"<{tag}>.*?</{tag}>", html, re.DOTALL))
                assert re.findall(rf"{letter}\d+", inside) == re.findall(rf"{letter}\d+", message)


def test_a_remark_is_a_paragraph_wherever_the_text_breaks_off():
    rng = random.Random(0)
    for _ in range(150):
        text = document(rng)
        messages, _ = lay_out(text[: rng.randint(1, 900)], rng, 400, remark="END")
        assert MARKDOWN.render(messages[-1]).endswith("<p>END</p>\n"), messages


def test_a_fence_that_is_itself_code_closes_nothing():
    for text in ("```\n    ```", "```\n> ```\n"):
        messages, _ = lay_out(text, random.Random(0), 400, remark="END")
        assert MARKDOWN.render(messages[-1]).endswith("<p>END</p>\n")


def test_code_addresses_and_mentions_of_people_are_untouched():
    text = (
        "Hi <@U1>, a@x.test, x.test/@me, `npm i @types/node`\n```\n@property\nvec![1]\n<!DOCTYPE html>\n```"
    )
    assert defuse(text) == text
    assert defuse("@devs <@S1>") == f"@{BREAK}devs <@{BREAK}S1>"


def test_code_that_spans_lines_hides_no_image():
    assert f"!{BREAK}[" in defuse("`a\nb` ![a](https://x.test) `c`")


def test_an_update_holds_no_live_link():
    assert unlink("See [docs](https://x.test/a), https://x.test/b.") == (
        "See docs (`https://x.test/a`), `https://x.test/b`."
    )
    rng = random.Random(0)
    pieces = [
        "https://x.test/a",
        "[a](https://x.test)",
        "<https://x.test|b>",
        "[a](//x.test)",
        "[1]: //x.test",
    ]
    pieces += ["[1]", "`", "`c`", "\\", " ", " ", "\n", "(", ")", "*", "\n```\n"]
    for _ in range(1000):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 8)))
        for token in inline_tokens(unlink(defuse(text))):
            assert token.type != "link_open", text
            assert token.type != "text" or "https://" not in token.content, text
