"""What a person does in the page, with the limits that Slack's own client sets."""

import re
from typing import Any, TypeVar

from pydantic import BaseModel

from playground.slack import File, LocalSlack, Message, Private, View
from playground.web.markup import as_markup
from playground.web.snapshot import Votes, may_delete

T = TypeVar("T")
MAX_CHARACTERS = 40_000


class Action(BaseModel):
    type: str
    user: str
    channel: str = ""
    ts: str = ""  # a message's, or a thread's
    text: str = ""
    id: str = ""  # of a shortcut, control, file or tab
    view: str = ""
    on_screen: str = ""  # the channel that was last open
    files: list[str] = []
    value: Any = None
    values: dict[str, Any] = {}


async def perform(slack: LocalSlack, action: Action, votes: Votes) -> str | None:
    """Returns the `ts` of a message that was posted. Raises ValueError with a sentence for the person."""
    user = person(slack, action.user)
    if len(action.text) > MAX_CHARACTERS:
        raise ValueError(f"A message holds at most {MAX_CHARACTERS:,} characters.")
    if action.channel and user not in _found(slack.channels.get(action.channel), "channel").members:
        raise ValueError("You are not in that conversation.")
    match action.type:
        case "send":
            return await _send(slack, action)
        case "edit":
            message = _message(slack, action)
            if message.user != user:
                raise ValueError("You can edit only your own messages.")
            if not (action.text.strip() or message.files):
                raise ValueError("A message cannot be empty. Delete it instead.")
            await slack.edit(message, as_markup(slack, action.text.strip()), wait=False)
        case "delete":
            message = _message(slack, action)
            _check_owner(slack, user, message.user)
            await slack.delete(message, wait=False)
        case "delete_file":
            file = _file(slack, action.id)
            _check_owner(slack, user, file.user)
            await slack.delete_file(file, wait=False)
        case "shortcut":
            await slack.shortcut(user, _message(slack, action), action.id)
        case "click":
            sent = await slack.click(user, _surface(slack, action), action.id, action.value)
            if sent.payload["actions"][0]["type"] == "feedback_buttons":
                votes[user, action.ts] = action.value
                slack.changed()
        case "submit":
            await slack.submit(user, action.values)
        case "cancel":
            await slack.cancel(user, wait=False)
        case "dismiss":
            slack.private_messages[user].remove(_found(_private(slack, action), "message"))
            slack.changed()
        case "stop":
            await slack.stop(user, action.channel, action.ts, wait=False)
        case "open_tab":
            await slack.open_home(user, action.id, wait=False)
        case _:
            raise ValueError("There is no such action.")
    return None


def person(slack: LocalSlack, id: str) -> str:
    if id not in slack.users or slack.users[id]["is_bot"]:
        raise ValueError("There is no such person in this workspace.")
    return id


async def _send(slack: LocalSlack, action: Action) -> str | None:
    text, channel = action.text.strip(), _found(slack.channels.get(action.channel), "channel").id
    files = [_file(slack, id) for id in action.files]
    if command := re.fullmatch(r"(/[\w-]+)(?:\s+(.*))?", text, re.S):
        name, known = command[1].lower(), [c["command"] for c in slack.features.get("slash_commands", [])]
        if name not in known:
            raise ValueError(f"{command[1]} is not a command here. Try {' or '.join(known)} help.")
        if action.ts:
            raise ValueError(f"Slack does not run {name} in threads. Type it in the channel.")
        if files:
            raise ValueError("A command cannot carry a file.")
        arguments = as_markup(slack, command[2] or "", labelled=True)
        await slack.command(action.user, channel, arguments, name=name, wait=False)
        return None
    if not (text or files):
        raise ValueError("Type a message first.")
    thread = _found(slack.channels[channel].messages.get(action.ts), "thread") if action.ts else None
    if channel == slack.dm(action.user):
        await slack.look_at(action.user, action.on_screen or None, wait=False)
    return (
        await slack.post(action.user, channel, as_markup(slack, text), thread, files=files, wait=False)
    ).ts


def _found(thing: T | None, name: str) -> T:
    if thing is None:
        raise ValueError(f"That {name} is no longer there.")
    return thing


def _check_owner(slack: LocalSlack, user: str, owner: str) -> None:
    if not may_delete(slack, user, owner):
        raise ValueError("Only its author or an admin can delete that.")


def _file(slack: LocalSlack, id: str) -> File:
    return _found(slack.files.get(id), "file")


def _message(slack: LocalSlack, action: Action) -> Message:
    message = _found(slack.channels.get(action.channel), "channel").messages.get(action.ts)
    return _found(message if message and message.subtype != "tombstone" else None, "message")


def _private(slack: LocalSlack, action: Action) -> Private | None:
    return next((private for private in slack.privates(action.user) if private.ts == action.ts), None)


def _surface(slack: LocalSlack, action: Action) -> Message | Private | View:
    if not action.view:
        return _private(slack, action) or _message(slack, action)
    return _found(slack.home(action.user) if action.view == "home" else slack.modal(action.user), "view")
