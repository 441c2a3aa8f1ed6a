"""Commands, shortcuts, dialogs, buttons and raw payloads. Each returns its envelope."""

import json
import re
import time
from collections.abc import Callable
from typing import Any, Unpack

from playground.slack.api.chat import respond
from playground.slack.api.views import show_view, view_payload
from playground.slack.block_limits import check_view
from playground.slack.delivery import Envelope
from playground.slack.forms import action_of, form_state
from playground.slack.people import People, Sending
from playground.slack.records import Call, Message, Private, Refusal, ResponseUrl, View
from playground.slack.text import Json


class Interactions(People):
    def new_trigger(self, user: str) -> str:
        id = self.new_id("trigger")
        self.triggers[id] = (user, time.monotonic())
        return id

    def new_response_url(self, target: ResponseUrl) -> str:
        id = self.new_id("R")
        self.response_urls[id] = target
        return f"{self.url}/response/{id}"

    def _interaction(self, type: str, user: str, channel: str | None = None) -> Json:
        name = self.users[user]["name"]
        payload: Json = {
            "type": type,
            "token": "local",
            "api_app_id": self.app_id,
            "team": {"id": self.team_id, "domain": "local"},
            "user": {"id": user, "username": name, "name": name, "team_id": self.team_of(user)},
            "trigger_id": self.new_trigger(user),
        }
        if channel:
            payload["channel"] = {"id": channel, "name": self.channels[channel].name}
        return payload

    async def _send(
        self, type: str, payload: Json, sending: Sending, then: Callable[[Envelope], None] | None = None
    ) -> Envelope:
        envelope = Envelope(self.new_id("env"), type, payload, on_settled=then)
        await self.emit([envelope], **sending)
        return envelope

    async def command(
        self, user: str, channel: str, text: str = "", *, name: str | None = None, **sending: Unpack[Sending]
    ) -> Envelope:
        """Run the manifest's command. `text` is what follows its name, in Slack's raw markup."""
        declared = [c for c in self.features.get("slash_commands", []) if name in (None, c["command"])]
        if not declared or "commands" not in self.scopes:
            raise ValueError(f"The app has no command {name or ''}")
        name = declared[0]["command"]
        if not declared[0].get("should_escape"):
            text = re.sub(r"<@(\w+)[^>]*>", lambda match: "@" + self.users[match[1]]["name"], text)
        target = ResponseUrl(user, channel)
        payload = {
            "token": "local",
            "team_id": self.team_id,
            "team_domain": "local",
            "channel_id": channel,
            "channel_name": self.channels[channel].name,
            "user_id": user,
            "user_name": self.users[user]["name"],
            "command": name,
            "text": text,
            "api_app_id": self.app_id,
            "response_url": self.new_response_url(target),
            "trigger_id": self.new_trigger(user),
        }

        def show_ack(envelope: Envelope) -> None:
            error = None if envelope.acked else "operation_timeout"
            body = envelope.response or {}
            if body.get("text") or body.get("blocks"):
                try:
                    respond(self, target, body, "ack")
                except Refusal as refusal:
                    error = refusal.error
                    self.calls.append(Call("ack", body, error, done=True))
            if error:
                notice = f'{name} failed with the error "{error}"'
                self.add_private(Private(user, channel, self.new_ts(), "slack", notice))

        return await self._send("slash_commands", payload, sending, show_ack)

    async def shortcut(
        self, user: str, message: Message, callback_id: str, **sending: Unpack[Sending]
    ) -> Envelope:
        if not any(shortcut["callback_id"] == callback_id for shortcut in self.features.get("shortcuts", [])):
            raise ValueError(f"The app has no shortcut {callback_id}")
        payload = self._interaction("message_action", user, message.channel) | {
            "callback_id": callback_id,
            "action_ts": self.new_ts(),
            "message_ts": message.ts,
            "message": self.payload_of(message),
            "response_url": self.new_response_url(ResponseUrl(user, message.channel)),
        }
        return await self._send("interactive", payload, sending)

    def _open_modal(self, user: str) -> View:
        if (view := self.modal(user)) is None:
            raise ValueError(f"{user} has no dialog open")
        return view

    async def submit(self, user: str, values: Json | None = None, **sending: Unpack[Sending]) -> Envelope:
        """Submit the open dialog. `values` maps action or block ids to option values or text."""
        view = self._open_modal(user)
        if "submit" not in view.body:
            raise ValueError("The dialog has no submit button")
        state = form_state(view, values or {}, submitting=True)
        payload = self._interaction("view_submission", user)
        payload |= {"view": view_payload(self, view, state), "response_urls": []}
        return await self._send("interactive", payload, sending, lambda sent: self._follow_ack(view, sent))

    def _follow_ack(self, view: View, envelope: Envelope) -> None:
        stack, response = self.modals[view.user], envelope.response or {}
        if not envelope.acked or view not in stack:
            return
        view.errors = {}
        match action := response.get("response_action"):
            case "errors":
                view.errors = response["errors"]
            case "update" | "push":
                try:
                    check_view(response.get("view"), "modal")
                except Refusal as refusal:
                    self.calls.append(Call("ack", response, refusal.error, done=True))
                    return
                if action == "push":
                    stack.append(show_view(self, view.user, response["view"]))
                else:
                    view.body, view.hash = response["view"], self.new_ts()
            case "clear":
                stack.clear()
            case _:
                stack.remove(view)

    async def cancel(self, user: str, **sending: Unpack[Sending]) -> None:
        """Close the open dialog without submitting it."""
        view = self._open_modal(user)
        self.modals[user].remove(view)
        self.changed()
        if view.body.get("notify_on_close"):
            payload = self._interaction("view_closed", user) | {"view": view_payload(self, view)}
            await self._send("interactive", payload, sending)

    async def click(
        self,
        user: str,
        target: Message | Private | View,
        action_id: str,
        value: Any = None,
        **sending: Unpack[Sending],
    ) -> Envelope:
        """Use a control. `value` picks among buttons of one id, options, or `positive` and `negative`."""
        action = action_of(target.blocks, action_id, value) | {"action_ts": self.new_ts()}
        if isinstance(target, View):
            target.chosen[action_id] = value
            payload = self._interaction("block_actions", user)
            payload["container"] = {"type": "view", "view_id": target.id}
            payload["view"] = view_payload(self, target)
        else:
            payload = self._interaction("block_actions", user, target.channel)
            payload["container"] = {
                "type": "message",
                "message_ts": target.ts,
                "channel_id": target.channel,
                "is_ephemeral": isinstance(target, Private),
                **({"thread_ts": target.thread_ts} if target.thread_ts else {}),
            }
            payload["response_url"] = self.new_response_url(ResponseUrl(user, target.channel, target, True))
            if isinstance(target, Message):
                payload["message"] = self.payload_of(target)
        return await self._send("interactive", payload | {"actions": [action]}, sending)

    async def send_event(self, event: Json, **sending: Unpack[Sending]) -> Envelope:
        """Send a bare or wrapped event, subscribed or not. The workspace does not change."""
        payload = event if event.get("type") == "event_callback" else self.wrap(event).payload
        return await self.send_envelope("events_api", payload, **sending)

    async def send_envelope(self, type: str, payload: Json, **sending: Unpack[Sending]) -> Envelope:
        """Send a raw payload, with its Slack URLs pointed here so that the app never calls the real ones."""
        payload = json.loads(re.sub(r"https://(files|hooks)\.slack\.com", self.url, json.dumps(payload)))
        user = payload.get("user_id") or (payload.get("user") or {}).get("id", "")
        if "response_url" in payload:
            channel = payload.get("channel_id") or (payload.get("channel") or {}).get("id", "")
            payload["response_url"] = self.new_response_url(ResponseUrl(user, channel))
        if "trigger_id" in payload:
            self.triggers[payload["trigger_id"]] = (user, time.monotonic())
        return await self._send(type, payload, sending)
