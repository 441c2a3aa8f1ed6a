import json
from pathlib import Path

import pytest

from bot.ports.reading import Post, SharedFile
from handlers.slack.posts import read_post

PAYLOADS = Path(__file__).parents[3] / "shared/reference/slack/payloads"


def read(**fields):
    return read_post({"ts": "5.000001", "user": "U1", **fields}, "C1", "UBOT", "BBOT")


def section(text):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text}}


def rich(*elements):
    return {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": list(elements)}]}


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("a &lt;b&gt; &amp;amp; c", "a <b> &amp; c"),
        ("<https://x.test/?a=1&amp;b=2|docs>", "docs (https://x.test/?a=1&b=2)"),
        ("<https://x.test> <http://x.test|x.test>", "https://x.test http://x.test"),
        ("<mailto:a@x.test|a@x.test>", "a@x.test"),
        ("<#C2|ops> <#C3|>", "#ops #C3"),
        ("<!subteam^S1|@devs> <!here|here> <!channel>", "@devs @here @channel"),
        ("<!date^0^{date}|1 Jan> <!date^0^{date}>", "1 Jan 1970-01-01 00:00 UTC"),
        ("<@U2> <@U3|old>", "<@U2> <@U3>"),
        ("List<int> a < b", "List<int> a < b"),
    ],
)
def test_markup_is_decoded(markup, text):
    assert read(text=markup).text == text


def test_an_alert_in_attachments_and_blocks_is_read():
    cells = [[{"type": "raw_text", "text": "host"}, rich({"type": "text", "text": "db1"})]]
    alert = read(
        bot_id="B2",
        username="Pager",
        text="",
        blocks=[
            {"type": "header", "text": {"type": "plain_text", "text": "Down"}},
            {"type": "table", "rows": cells},
        ],
        attachments=[
            {"fallback": "short", "blocks": [section("Disk is *full*")]},
            {"title": "Runbook", "title_link": "https://x.test", "fields": [{"title": "Free", "value": 0}]},
            {"fallback": "Only a fallback"},
        ],
    )
    assert (
        alert.text == "Down\nhost | db1\nDisk is *full*\nRunbook (https://x.test)\nFree: 0\nOnly a fallback"
    )
    assert (alert.from_bot, alert.ours, alert.label) == (True, False, "Pager")


def test_text_that_blocks_repeat_is_read_once():
    channel = {"type": "channel", "channel_id": "C2"}
    assert read(text="<#C2|ops>", blocks=[rich(channel)]).text == "#ops"
    assert read(bot_id="B2", text="*Up*", blocks=[rich({"type": "text", "text": "Up"})]).text == "*Up*"
    assert read(bot_id="B2", text="Down", blocks=[section("Down since 9")]).text == "Down since 9"
    assert read(bot_id="B2", text="Alert", blocks=[section("Down")]).text == "Alert\nDown"
    assert read(bot_id="B2", text="Down", blocks=[section("Down"), section("db1")]).text == "Down\ndb1"


def test_a_forward_is_a_copy_and_never_part_of_the_text():
    url = "https://x.slack.com/archives/C2/p3000002?thread_ts=3.000001&amp;cid=C2"
    original = {"message": {"blocks": [section("secret")]}}
    post = read(
        text="look",
        subtype="thread_broadcast",
        root={"text": "the root"},
        attachments=[
            {"is_share": True, "from_url": url, "author_id": "U2", "message_blocks": [original]},
            {"is_msg_unfurl": True, "text": "of unknown origin"},
            {"from_url": "https://x.test", "text": "a preview"},
        ],
    )
    assert post.text == "look"
    assert post.copies == (Post("C2", "3.000002", "3.000001", "U2", "secret"),)


def test_identity_revision_and_files():
    files = [{"id": "F1", "file_access": "check_file_info"}, {"id": "F2", "mode": "tombstone"}]
    post = read(subtype="file_share", thread_ts="4.000001", edited={"ts": "6.000000"}, files=files)
    assert post == Post("C1", "5.000001", "4.000001", "U1", "", "6.000000", files=(SharedFile("F1"),))
    assert read(user=None, bot_id="BBOT").ours


@pytest.mark.parametrize("subtype", ["tombstone", "channel_join", "message_changed"])
def test_housekeeping_is_no_post(subtype):
    assert read(subtype=subtype, text="x") is None


def objects_in(node):
    if isinstance(node, dict):
        yield node
        node = list(node.values())
    for child in node if isinstance(node, list) else ():
        yield from objects_in(child)


@pytest.mark.skipif(not PAYLOADS.is_dir(), reason="Slack's sample payloads are not here")
def test_every_object_in_slacks_samples_can_be_read():
    texts = {}
    for path in [*PAYLOADS.glob("*.json"), *PAYLOADS.parent.glob("field-catalogues/*.json")]:
        posts = [read_post(node, "C1", "UBOT", "BBOT") for node in objects_in(json.loads(path.read_text()))]
        texts[path.stem] = [post.text for post in posts if post]
    assert texts["message_file_share"] == ["Hi there!"]
    assert texts["app_mention_from_bot"] == ["<@U111> hey"]
    assert "Uploading" not in texts["message_action_with_message_unfurl"][0]
