import pytest

from handlers.slack import blocks
from playground.slack.block_limits import check_blocks
from playground.slack.text import pings_in


@pytest.mark.parametrize("text", ["", "<!channel> @here <https://x.test|a>", "&<" * 5000])
def test_any_text_stays_text_within_the_limits(text):
    safe = blocks.escape(text)
    built = [
        blocks.header(text),
        blocks.plain(text, blocks.button(text, "one")),
        blocks.section(blocks.link("https://x.test/|", text) + safe),
        blocks.context(*[safe] * 12),
        blocks.divider(),
        blocks.actions(blocks.button(text, "two", "value", style="danger")),
        *blocks.plain_sections(text),
    ]
    check_blocks(built)
    assert pings_in("", built) == []


def test_clipped_markup_ends_in_no_half_link_or_entity():
    assert blocks.mrkdwn("ab <https://x.test|label>", 12)["text"] == "ab …"
    assert blocks.mrkdwn("ab &amp;&amp;", 12)["text"] == "ab &amp;…"
