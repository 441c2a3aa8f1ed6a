"""The local Slack's Web API, through the real SDK."""

import asyncio
import time
from email.utils import parsedate_to_datetime
from pathlib import Path

import aiohttp
import pytest
import yaml
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from playground.slack import LocalSlack

MANIFEST = yaml.safe_load((Path(__file__).parents[2] / "manifest.yml").read_text())
RECIPIENT = {"recipient_user_id": "UADA", "recipient_team_id": "T0HOME"}


@pytest.fixture
async def slack():
    async with LocalSlack(MANIFEST) as slack:
        yield slack


@pytest.fixture
def client(slack):
    client = AsyncWebClient(slack.bot_token, base_url=slack.api_url)
    client.proxy = None
    return client


@pytest.fixture
async def question(slack):
    return await slack.post("UADA", "CGENERAL", "hello", deliver=False)


async def refusal(call):
    with pytest.raises(SlackApiError) as caught:
        await call
    return caught.value.response["error"]


def plain(text):
    return {"type": "plain_text", "text": text}


def section(text, **flags):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text, **flags}}


def button(action_id="go", label="Go", value="1"):
    return {"type": "button", "action_id": action_id, "text": plain(label), "value": value}


def texts(response):
    return [message["text"] for message in response["messages"]]


async def test_tokens_and_scopes_are_enforced(slack, client):
    assert "chat:write" in (await client.auth_test()).headers["x-oauth-scopes"]
    assert await refusal(client.auth_test(token="xoxb-wrong")) == "invalid_auth"
    assert await refusal(client.apps_connections_open(app_token=slack.bot_token)) == "not_allowed_token_type"
    slack.scopes.remove("users:read")
    assert await refusal(client.users_info(user="UADA")) == "missing_scope"
    await slack.uninstall(deliver=False)
    assert await refusal(client.auth_test()) == "account_inactive"


async def test_channels_without_the_bot_are_closed_to_it(slack, client):
    slack.add_channel("COPEN", "open", ["UADA"], with_bot=False)
    slack.add_channel("GSHUT", "shut", ["UADA"], kind="group", with_bot=False)
    assert await refusal(client.conversations_history(channel="COPEN")) == "not_in_channel"
    assert await refusal(client.conversations_info(channel="GSHUT")) == "channel_not_found"
    ephemeral = client.chat_postEphemeral(channel=slack.dm("UBEN"), user="UADA", text="x")
    assert await refusal(ephemeral) == "user_not_in_channel"
    slack.page_size = 2
    pages = await client.users_conversations(user="UADA", types="public_channel,private_channel")
    assert [c["id"] async for page in pages for c in page["channels"]] == ["CGENERAL", "COPEN", "CRANDOM"]
    pages = await client.conversations_members(channel="CGENERAL")
    assert [page["members"] async for page in pages] == [["UADA", "UBEN"], ["UBOT", "UCY"]]


async def test_every_page_of_replies_starts_with_the_parent(slack, client, question):
    replies = [await slack.post("UBEN", "CGENERAL", text, question, deliver=False) for text in "abc"]
    thread = {"channel": "CGENERAL", "ts": question.ts}
    pages = await client.conversations_replies(**thread, limit=2)
    assert [texts(page) async for page in pages] == [["hello", "a", "b"], ["hello", "c"]]
    assert texts(await client.conversations_replies(**thread, oldest=replies[1].ts)) == ["hello", "c"]
    span = {"oldest": replies[1].ts, "latest": replies[1].ts, "inclusive": True}
    assert texts(await client.conversations_replies(**thread, **span)) == ["hello", "b"]


async def test_history_is_newest_first_and_a_free_plan_hides_the_rest(slack, client, question):
    posts = [await slack.post("UBEN", "CGENERAL", text, deliver=False) for text in "abc"]
    pages = await client.conversations_history(channel="CGENERAL", limit=3)
    assert [texts(page) async for page in pages] == [["c", "b", "a"], ["hello"]]
    slack.hide_before = posts[1].ts
    page = await client.conversations_history(channel="CGENERAL")
    assert (texts(page), page["is_limited"]) == (["c", "b"], True)
    assert (
        await refusal(client.conversations_replies(channel="CGENERAL", ts=question.ts)) == "thread_not_found"
    )


async def test_a_reply_to_a_deleted_parent_lands_at_the_top_level(slack, client, question):
    await slack.delete(question, deliver=False)
    await client.chat_postMessage(channel="CGENERAL", thread_ts=question.ts, text="late")
    assert [(m.text, m.thread_ts) for m in slack.messages("CGENERAL")] == [("late", None)]


@pytest.mark.parametrize(
    "blocks",
    [
        lambda over: [section("x" * (3000 + over))],
        lambda over: [section("x")] * (50 + over),
        lambda over: [{"type": "markdown", "text": "# Title\n" * (50 + over)}],
        lambda over: [{"type": "header", "text": plain("x" * (150 + over))}],
        lambda over: [{"type": "context", "elements": [plain("x")] * (10 + over)}],
        lambda over: [{"type": "actions", "elements": [button(label="x" * (75 + over))]}],
        lambda over: [{"type": "actions", "elements": [button(value="x" * (2000 + over))]}],
        lambda over: [{"type": "actions", "elements": [button()] * (1 + over)}],
    ],
)
async def test_blocks_pass_at_a_limit_and_fail_past_it(client, blocks):
    await client.chat_postMessage(channel="CGENERAL", text="x", blocks=blocks(0))
    assert (
        await refusal(client.chat_postMessage(channel="CGENERAL", text="x", blocks=blocks(1)))
        == "invalid_blocks"
    )


async def test_posts_and_updates_have_limits(client, question):
    ours = {"channel": "CGENERAL", "ts": (await client.chat_postMessage(channel="CGENERAL", text="x"))["ts"]}
    assert await refusal(client.chat_update(**ours, text="x" * 4001)) == "msg_too_long"
    assert await refusal(client.chat_update(**ours, markdown_text="x" * 12_001)) == "msg_too_long"
    assert await refusal(client.chat_update(**ours, text="x", markdown_text="x")) == "markdown_text_conflict"
    assert await refusal(client.chat_delete(channel="CGENERAL", ts=question.ts)) == "cant_delete_message"


async def test_the_sdk_helper_streams_text_and_tasks(slack, client, question):
    stream = await client.chat_stream(channel="CGENERAL", thread_ts=question.ts, buffer_size=1, **RECIPIENT)
    await stream.append(markdown_text="One ")
    await stream.append(chunks=[{"type": "task_update", "id": "t", "title": "Sum", "status": "complete"}])
    [reply] = slack.replies(question)
    assert (reply.text, reply.streaming, slack.status("CGENERAL", question)) == ("One ", True, "processing")
    await stream.stop(markdown_text="two")
    assert (reply.text, reply.streaming, slack.status("CGENERAL", question)) == ("One two", False, "active")
    assert reply.tasks["t"]["status"] == "complete"


async def test_streams_refuse_what_slack_refuses(slack, client, question):
    thread = {"channel": "CGENERAL", "thread_ts": question.ts}

    async def start():
        started = await client.chat_startStream(**thread, **RECIPIENT, markdown_text="a")
        return {"channel": "CGENERAL", "ts": started["ts"]}

    assert await refusal(client.chat_startStream(**thread)) == "missing_recipient_user_id"
    stream, chunks = await start(), [{"type": "markdown_text", "text": "b"}]
    assert await refusal(client.chat_appendStream(**stream, chunks=chunks)) == "streaming_mode_mismatch"
    assert await refusal(client.chat_appendStream(**stream, markdown_text="b" * 12_000)) == "msg_too_long"
    assert await refusal(client.chat_update(**stream, text="b")) == "streaming_state_conflict"
    slack.expire_streams()
    assert await refusal(client.chat_stopStream(**stream)) == "message_not_in_streaming_state"
    stream = await start()
    await slack.stop("UADA", "CGENERAL", question, deliver=False)
    assert await refusal(client.chat_appendStream(**stream, markdown_text="b")) == "stopped_by_user"
    assert await refusal(client.chat_stopStream(**stream)) == "message_not_in_streaming_state"
    slack.agent_features = False
    assert await refusal(start()) == "feature_disabled"


async def test_an_update_replaces_the_task_cards(slack, client, question):
    task = {"title": "Sum", "status": "in_progress"}
    chunks = [{"type": "task_update", "id": id, **task} for id in "ab"]
    started = await client.chat_startStream(
        channel="CGENERAL", thread_ts=question.ts, chunks=chunks, **RECIPIENT
    )
    slack.expire_streams()
    where = {"channel": "CGENERAL", "ts": started["ts"], "text": "x"}
    assert (
        await refusal(client.chat_update(**where, blocks=[{"type": "task_card", **task}])) == "invalid_blocks"
    )
    await client.chat_update(**where, blocks=[{"type": "task_card", "task_id": "b", **task}])
    assert list(slack.replies(question)[0].tasks) == ["b"]


async def test_slack_has_a_clock_of_its_own(slack, client):
    slack.clock_offset = 3600
    posted = await client.chat_postMessage(channel="CGENERAL", text="x")
    for at in float(posted["ts"]), parsedate_to_datetime(posted.headers["Date"]).timestamp():
        assert at - time.time() == pytest.approx(3600, abs=60)


async def test_pings_are_noticed_across_chunks_and_in_blocks(slack, client, question):
    stream = await client.chat_stream(channel="CGENERAL", thread_ts=question.ts, buffer_size=1, **RECIPIENT)
    for piece in ("<!chan", "nel> @here", "tic &lt;!here&gt;"):
        await stream.append(markdown_text=piece)
    await stream.stop()
    blocks = [section("@here", verbatim=True), section("@everyone")]
    await client.chat_postMessage(channel="CGENERAL", text="x", blocks=blocks)
    assert slack.pings == ["<!channel>", "@everyone"]


async def test_links_unfurl_unless_both_flags_are_off(slack, client):
    off = {"unfurl_links": False, "unfurl_media": False}
    await client.chat_postMessage(channel="CGENERAL", text="https://quiet.example/", **off)
    await client.chat_postMessage(channel="CGENERAL", text="<https://loud.example/|x>", unfurl_links=False)
    assert slack.unfurled == ["https://loud.example/"]


async def test_files_go_up_and_come_down_only_with_the_token(slack, client):
    dm = (await client.conversations_open(users="UADA"))["channel"]["id"]
    await client.files_upload_v2(channel=dm, filename="my export.json", content=b"[1]")
    [file] = slack.messages(dm)[0].files
    assert file.data == b"[1]"
    url = (await client.files_info(file=file.id))["file"]["url_private"]
    async with aiohttp.ClientSession() as http:
        signed_in = await http.get(url, headers={"Authorization": f"Bearer {slack.bot_token}"})
        assert await signed_in.read() == b"[1]"
        stranger = await http.get(url)
        assert (stranger.status, stranger.content_type) == (200, "text/html")


async def test_faults_strike_the_calls_they_name(slack, client):
    slack.fail("auth.test", 429, retry_after=7, after=1)
    slack.fail("auth.test", 500, after=1)
    await client.auth_test()
    with pytest.raises(SlackApiError) as limited:
        await client.auth_test()
    assert limited.value.response.headers["Retry-After"] == "7"
    with pytest.raises(SlackApiError) as broken:
        await client.auth_test()
    assert broken.value.response.status_code == 500
    slack.rate_limits["auth.test"] = 1
    await client.auth_test()
    assert await refusal(client.auth_test()) == "ratelimited"
    assert [call.error for call in slack.calls] == [None, "ratelimited", "http_500", None, "ratelimited"]


@pytest.mark.parametrize(("when", "visible"), [("before", 0), ("after", 1)])
async def test_a_hold_parks_a_call_on_either_side_of_its_effect(slack, client, when, visible):
    with slack.hold("chat.postMessage", when) as hold:
        posting = asyncio.create_task(client.chat_postMessage(channel="CGENERAL", text="x"))
        call = await hold.arrived()
        assert (len(slack.messages("CGENERAL")), call.done) == (visible, False)
    await posting
    assert len(slack.messages("CGENERAL")) == 1


async def test_an_upload_is_shared_later_and_only_files_info_names_its_message(slack, client):
    with slack.hold("share") as sharing:
        uploaded = await client.files_upload_v2(channel="CGENERAL", filename="a.txt", content=b"a")
        id = uploaded["file"]["id"]
        await sharing.arrived()
        assert uploaded["files"] == [{"id": id, "title": "a.txt"}] and not slack.messages("CGENERAL")
        assert (await client.files_info(file=id))["file"]["shares"] == {}
    [message] = await slack.until(lambda: slack.messages("CGENERAL"))
    assert (await client.files_info(file=id))["file"]["shares"]["public"]["CGENERAL"][0]["ts"] == message.ts
    await client.files_delete(file=id)
    assert slack.payload_of(message)["files"] == [{"id": id, "mode": "tombstone"}]


async def test_a_chart_past_a_limit_is_refused(client):
    def bars(labels="ab", value=1, names="x", categories=None, title="t"):
        series = [{"name": n, "data": [{"label": each, "value": value} for each in labels]} for n in names]
        chart = {"type": "bar", "series": series, "axis_config": {"categories": [*(categories or labels)]}}
        return {"type": "data_visualization", "title": title, "chart": chart}

    await client.chat_postMessage(channel="CGENERAL", text="t", blocks=[bars(), bars(value=-1.5)])
    for blocks in (
        [bars()] * 3,
        [bars(title="t" * 51)],
        [bars(labels=["l" * 21])],
        [bars(labels="abcdefghijklmnopqrstu")],
        [bars(names="abcdefghijklm")],
        [bars(names="xx")],
        [bars(value="1")],
        [bars(categories="abc")],
        [bars() | {"chart": {"type": "pie", "segments": [{"label": "a", "value": 0}]}}],
    ):
        with pytest.raises(SlackApiError, match="invalid_blocks"):
            await client.chat_postMessage(channel="CGENERAL", text="t", blocks=blocks)
