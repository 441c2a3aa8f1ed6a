"""Ways to make the local Slack differ from what the bot assumes, each with the checks that must notice."""

import copy

from handlers.cli.doctor.live.checks import answers, charts, deletions, files, thread, workspace
from playground.slack import block_limits, server


def events(slack, change):
    """`change` edits an event in place, or returns False to drop it."""
    dispatch = slack.dispatch

    def changed(envelope):
        envelope.payload = copy.deepcopy(envelope.payload)
        return change(envelope.payload["event"]) is not False

    slack.dispatch = lambda envelopes: dispatch([each for each in envelopes if changed(each)])


def responses(slack, method, change):
    """`change` edits a response in place, and gets the call's arguments too."""
    perform = slack.perform

    async def performing(name, args, effect):
        result = await perform(name, args, effect)
        if name == method:
            change(result := copy.deepcopy(result), args)
        return result

    slack.perform = performing


def listed(slack, method, change):
    responses(slack, method, lambda page, _: [change(message) for message in page["messages"]])


def ignored(slack, method, when=lambda args: True):
    """Slack says ok, and does nothing."""
    perform = slack.perform
    slack.perform = lambda name, args, effect: perform(
        name, args, dict if name == method and when(args) else effect
    )


def other_events(slack, monkeypatch):
    def change(event):
        if event.get("subtype") == "message_deleted":
            event["ts"] = event.pop("deleted_ts")
        elif event.get("message", {}).get("subtype") == "tombstone" or event["type"] == "file_deleted":
            return False
        elif event.get("subtype") == "message_changed":
            event["previous_message"] = []
        else:
            event.pop("files", None)
            event.pop("bot_id", None)
            event["user"] = "UBEN"
        return True

    events(slack, change)
    slack.retry_delays = ()
    slack._hello = lambda: {"type": "hello"}
    return {
        workspace.connections,
        workspace.retry,
        thread.post_event,
        thread.own_events,
        answers.update_event,
        files.upload_event,
        deletions.file_event,
        deletions.reply_event,
        deletions.parent_event,
    }


def other_listings(slack, monkeypatch):
    def in_history(page, args):
        page["is_limited"] = not args.get("latest")
        if float(args.get("latest") or "inf") < slack.now() - 86_400:
            page["messages"] = [{"ts": "1.000000", "text": "Pinned long ago"}]
        for message in page["messages"]:
            message.pop("latest_reply", None)
            message["text"] += "!"

    def in_thread(message):
        if message.get("subtype") == "tombstone":
            del message["subtype"], message["hidden"]
        if "streamed" in message["text"] and "replaced" not in message["text"]:
            message["text"], message["blocks"] = "", []
        if "never ends" in message["text"]:
            message["blocks"] = [{"type": "context_actions"}]

    def without_the_reply_asked_for(page, args):
        page["messages"] = [each for each in page["messages"] if each["ts"] != args.get("oldest")]

    responses(slack, "conversations.history", in_history)
    listed(slack, "conversations.replies", in_thread)
    responses(slack, "conversations.replies", without_the_reply_asked_for)
    responses(slack, "chat.getPermalink", lambda body, _: body.update(permalink=f"{slack.url}/elsewhere"))
    responses(slack, "chat.stopStream", lambda body, _: body.pop("message"))
    responses(slack, "files.info", lambda body, _: body["file"].pop("shares"))
    monkeypatch.setattr(block_limits, "_IN_MESSAGES", block_limits._IN_MESSAGES - {"data_visualization"})
    monkeypatch.setattr(server, "formatdate", lambda *_, **__: "")
    responses(slack, "users.info", lambda body, _: body["user"].update(team_id="TELSEWHERE"))
    return {
        workspace.clock,
        workspace.members,
        workspace.hidden_history,
        thread.post_listed,
        thread.counts,
        thread.one_reply,
        thread.link,
        answers.stream_listed,
        charts.limits,
        files.upload_message,
        deletions.open_stream,
        deletions.parent,
        deletions.late_answer,
    }


def calls_without_effect(slack, monkeypatch):
    ignored(slack, "chat.appendStream", lambda args: "Too late" in str(args))
    ignored(slack, "chat.update", lambda args: "replaced" in str(args) or "Nothing was run" in str(args))
    ignored(slack, "files.delete")
    ignored(
        slack,
        "chat.delete",
        lambda args: "A posted" in str(slack.channels[args["channel"]].messages.get(args["ts"])),
    )
    slack.fail("agents.sessions.setStatus", "invalid_status", after=1)
    slack.fail("download", 403, times=None)
    return {
        answers.status,
        answers.stream_ends,
        answers.stream_update,
        answers.approval,
        files.download,
        deletions.file,
        deletions.file_event,
        deletions.reply,
        deletions.reply_event,
        deletions.whole_thread,
    }


def refusals_that_the_bot_works_around(slack, monkeypatch):
    slack.fail("chat.startStream", "invalid_chunks", times=None)
    slack.fail("chat.update", "edit_window_closed", times=None)
    slack.fail("upload", 500)
    return {answers.stream, answers.update, answers.update_event, answers.approval, files.upload}


def a_post_whose_response_is_lost(slack, monkeypatch):
    slack.fail("chat.postMessage", 502, when="after")
    return {thread.post}


ALL = (
    other_events,
    other_listings,
    calls_without_effect,
    refusals_that_the_bot_works_around,
    a_post_whose_response_is_lost,
)
