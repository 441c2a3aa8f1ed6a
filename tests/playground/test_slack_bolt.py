"""The local Slack's events and interactions, through real Bolt in both of its modes."""

import contextlib

import pytest
from aiohttp import web
from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp

from tests.playground import test_slack_api
from tests.playground.test_slack_api import button, plain, refusal, section

slack, client = test_slack_api.slack, test_slack_api.client
OPTIONS = [{"text": plain(name), "value": name} for name in ("full", "narrow")]
CHOICE = {"type": "radio_buttons", "action_id": "rule", "options": OPTIONS, "initial_option": OPTIONS[0]}
DIALOG = {
    "type": "modal",
    "callback_id": "dialog",
    "title": plain("Forget"),
    "submit": plain("Go"),
    "blocks": [{"type": "input", "block_id": "choice", "label": plain("Rule"), "element": CHOICE}],
}


@pytest.fixture
def heard():
    return []


@pytest.fixture
def app(slack, client, heard):
    app = AsyncApp(
        client=client,
        signing_secret=slack.signing_secret,
        process_before_response=True,
        ignoring_self_events_enabled=False,
    )

    async def listen(event):
        heard.append(event)

    for name in {name.partition(".")[0] for name in slack.subscribed}:
        app.event(name)(listen)
    return app


@contextlib.asynccontextmanager
async def socket(slack, app):
    handler = AsyncSocketModeHandler(app, slack.app_token)
    handler.client.proxy = None
    await handler.connect_async()
    try:
        yield
    finally:
        await handler.close_async()


@pytest.fixture(params=["socket", "http"])
async def bolt(request, slack, app):
    if request.param == "socket":
        async with socket(slack, app):
            yield app
        return
    runner = web.AppRunner(app.web_app())
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    slack.request_url = f"http://127.0.0.1:{runner.addresses[0][1]}/slack/events"
    yield app
    await runner.cleanup()


def kinds(heard):
    found = sorted(event.get("subtype", event["type"]) for event in heard)
    heard.clear()
    return found


async def test_a_message_raises_slacks_events_all_its_life(slack, bolt, client, heard):
    question = await slack.post("UADA", "CGENERAL", "<@UBOT> hi")
    assert kinds(heard) == ["app_mention", "message"]
    await slack.edit(question, "<@UBOT> ho")
    assert all(event.get("message", event)["edited"] for event in heard)
    assert kinds(heard) == ["app_mention", "message_changed"]
    await client.chat_postMessage(channel="CGENERAL", thread_ts=question.ts, text="yes")
    await slack.settled()
    assert kinds(heard) == ["message"]
    await slack.delete(question)
    assert heard.pop()["message"]["subtype"] == "tombstone"
    await slack.delete(slack.replies(question)[0])
    assert kinds(heard) == ["message_deleted", "message_deleted"]
    assert slack.thread("CGENERAL", question.ts) == []


async def test_only_events_that_the_app_may_hear_are_sent(slack, bolt, heard):
    await slack.post("UADA", slack.dm("UADA"), "<@UBOT> hi")
    assert kinds(heard) == ["message"]
    await slack.remove_bot("CRANDOM")
    await slack.post("UADA", "CRANDOM", "<@UBOT> hi")
    assert kinds(heard) == ["channel_left"]
    slack.subscribed.remove("message.channels")
    await slack.post("UADA", "CGENERAL", "<@UBOT> hi")
    assert kinds(heard) == ["app_mention"]


async def test_held_events_arrive_in_the_order_asked(slack, bolt, heard):
    await slack.delete(await slack.post("UADA", "CGENERAL", "hi", deliver=False), deliver=False)
    posted, deleted = slack.held
    await slack.deliver(deleted)
    await slack.deliver(posted)
    again = await slack.redeliver(posted)
    assert [event.get("subtype") for event in heard] == ["message_deleted", None, None]
    assert (again.retry_attempt, again.payload["event_id"]) == (1, posted.payload["event_id"])


async def test_an_event_that_is_never_acked_is_retried_three_times(slack, bolt):
    slack.ack_seconds, slack.retry_delays = 0.02, (0, 0, 0)
    with pytest.raises(TimeoutError, match="4 attempts"):
        await slack.send_event({"type": "reaction_added"})


async def test_events_wait_for_a_socket_and_reach_only_one(slack, app, heard):
    await slack.post("UADA", "CGENERAL", "while away", wait=False)
    async with socket(slack, app), socket(slack, app):
        await slack.settled()
        assert (kinds(heard), slack.envelopes[0].retry_attempt) == (["message"], 1)
        await slack.drop_connections()
        assert slack.connections == []


async def test_a_command_is_answered_privately_and_its_url_works_five_times(slack, bolt):
    statuses = []

    @bolt.command("/wipeboard")
    async def command(ack, respond, command):
        await ack(f"you said {command['text']}")
        statuses.extend([(await respond("more")).status_code for _ in range(6)])

    await slack.command("UBEN", "CGENERAL", "help")
    assert statuses == [200] * 5 + [404]
    assert sorted(private.text for private in slack.privates("UBEN")) == ["more"] * 5 + ["you said help"]
    assert slack.privates("UADA") == []


async def test_a_response_url_cannot_put_a_private_message_in_a_thread(slack, bolt):
    @bolt.shortcut("forget_message")
    async def shortcut(ack, respond, body):
        await respond("only for you", thread_ts=body["message"]["thread_ts"])
        await ack()

    root = await slack.post("UBEN", "CGENERAL", "root", deliver=False)
    reply = await slack.post("UBEN", "CGENERAL", "reply", root, deliver=False)
    await slack.shortcut("UBEN", reply, "forget_message")
    assert [private.thread_ts for private in slack.privates("UBEN")] == [None]


async def test_a_click_replaces_or_deletes_a_private_message(slack, bolt, client):
    @bolt.action("go")
    async def go(ack, respond, body):
        await ack()
        assert "message" not in body
        if body["actions"][0]["value"] == "1":
            await respond(blocks=[section("Sure?") | {"accessory": button(value="2")}], replace_original=True)
        else:
            await respond(delete_original=True)

    blocks = [{"type": "actions", "elements": [button()]}]
    await client.chat_postEphemeral(channel="CGENERAL", user="UBEN", text="x", blocks=blocks)
    await slack.click("UBEN", slack.privates("UBEN")[0], "go")
    [private] = slack.privates("UBEN")
    assert private.text == "Sure?\nGo"
    await slack.click("UBEN", private, "go")
    assert slack.privates("UBEN") == []


async def test_a_shortcut_opens_a_dialog_that_follows_the_ack(slack, bolt, client):
    @bolt.shortcut("forget_message")
    async def shortcut(ack, body):
        await ack()
        await client.views_open(trigger_id=body["trigger_id"], view=DIALOG)

    @bolt.view("dialog")
    async def submitted(ack, view):
        if view["state"]["values"]["choice"]["rule"]["selected_option"]["value"] == "full":
            await ack(response_action="errors", errors={"choice": "Too much"})
        else:
            await ack()

    sent = await slack.shortcut("UADA", await slack.post("UADA", "CGENERAL", "hi"), "forget_message")
    await slack.submit("UADA")
    assert slack.modal("UADA").errors == {"choice": "Too much"}
    await slack.submit("UADA", {"rule": "narrow"})
    assert slack.modal("UADA") is None
    reused = client.views_open(trigger_id=sent.payload["trigger_id"], view=DIALOG)
    assert await refusal(reused) == "exchanged_trigger_id"
    slack.trigger_seconds = 0
    late = client.views_open(trigger_id=slack.new_trigger("UADA"), view=DIALOG)
    assert await refusal(late) == "expired_trigger_id"


async def test_raw_payloads_never_point_the_app_at_real_slack(slack):
    payload = {"response_url": "https://hooks.slack.com/a", "url_private": "https://files.slack.com/b"}
    sent = await slack.send_envelope("interactive", payload, deliver=False)
    assert all(url.startswith(slack.url) for url in sent.payload.values())
