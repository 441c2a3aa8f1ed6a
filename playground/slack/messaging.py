"""Adding, changing and removing messages, and the events that each raises."""

import bisect
import copy
import secrets
import time
from collections import Counter

from playground.slack.delivery import Delivery, Envelope
from playground.slack.records import File, Message, Private
from playground.slack.text import Json, objects_in, pings_in, rich_text, urls_in

KIND_NAMES = {"channel": "channels", "group": "groups", "im": "im", "mpim": "mpim"}


def order(message: Message) -> float:
    return float(message.ts)


class Messaging(Delivery):
    def __init__(self, manifest: Json) -> None:
        super().__init__(manifest)
        self._pinged: dict[Message, Counter[str]] = {}
        self.screens: dict[str, list[Json]] = {}  # what each person has open, as Slack's entities
        self.action_tokens: dict[str, tuple[str, float]] = {}  # each with its channel and its time
        self.action_token_seconds = 300.0  # Slack does not say how long one is good for
        self.search_index: list[Message] | None = None  # None while it is up to date

    def live_messages(self) -> list[Message]:
        return [message for place in self.channels.values() for message in place.messages.values()]

    def let_search_lag(self) -> None:
        """From now on the search misses new messages, and finds edited and deleted ones as they were."""
        self.search_index = [copy.copy(message) for message in self.live_messages()]

    def payload_of(self, message: Message) -> Json:
        """The message as the Web API and events show it."""
        place = self.channels[message.channel]
        body: Json = {"type": "message", "ts": message.ts, "text": message.raw_text}
        typed = message.raw_text and not message.bot_id and message.subtype != "tombstone"
        optional = {
            "user": message.user,
            "subtype": message.subtype,
            "thread_ts": message.thread_ts,
            "blocks": message.blocks or (rich_text(message.raw_text) if typed else None),
            "attachments": message.attachments,
            "files": [self._file_payload(file) for file in message.files],
            "edited": message.edited,
            "username": message.username,
            "metadata": message.metadata,
            "bot_id": message.bot_id,
            "app_id": message.app_id,
            "client_msg_id": f"typed-{message.ts}" if typed else None,
        }
        body |= {key: value for key, value in optional.items() if value}
        if message.subtype == "tombstone":
            body |= {"hidden": True, "reply_count": 0}
        elif message.user:
            body["team"] = self.team_of(message.user)
            if body["team"] != self.team_id:
                body["user_team"] = body["source_team"] = body["team"]
        if message.bot_id and message.user:
            app = self.app_id if message.bot_id == self.bot_id else message.app_id or "A0OTHER"
            name = message.username or self.bot_name
            body |= {"app_id": app, "bot_profile": {"id": message.bot_id, "name": name, "app_id": app}}
        if replies := place.replies.get(message.ts):
            body |= {"thread_ts": message.ts, "reply_count": len(replies), "latest_reply": replies[-1].ts}
            repliers = [*dict.fromkeys(reply.user or reply.bot_id for reply in replies)]
            body |= {"reply_users": repliers[:5], "reply_users_count": len(repliers)}
        if parent := place.messages.get(message.thread_ts or ""):
            body["parent_user_id"] = parent.user
            if message.subtype == "thread_broadcast":
                body["root"] = self.payload_of(parent)
        return {key: value for key, value in (body | message.fields).items() if value is not None}

    def _file_payload(self, file: File) -> Json:
        if file.id not in self.files:
            return {"id": file.id, "mode": "tombstone"}
        if file.stub:
            return {"id": file.id, "mode": "file_access", "file_access": "check_file_info"}
        return file.info()

    def event(self, type: str, **fields: object) -> list[Envelope]:
        """The event's envelope, if the app subscribes to it."""
        if type not in self.subscribed or not self.installed:
            return []
        return [self.wrap({"type": type, "event_ts": self.new_ts(), **fields})]

    def _message_event(self, channel: str, body: Json) -> list[Envelope]:
        place = self.channels[channel]
        name = KIND_NAMES[place.kind]
        heard = f"message.{name}" in self.subscribed and f"{name}:history" in self.scopes
        if not (heard and self.installed and self.bot_user in place.members):
            return []
        where = {"channel": channel, "channel_type": place.kind, "event_ts": body["ts"]}
        return [self.wrap({"type": "message", **body, **where})]

    def _mentions_bot(self, message: Message) -> bool:
        return any(f"<@{self.bot_user}{end}" in message.raw_text for end in ">|")

    def _for_agents(self, message: Message) -> Json:
        """What only the events of a new message to an agent carry. Guests cannot use agents."""
        is_dm = self.channels[message.channel].kind == "im"
        if message.bot_id or not (is_dm or self._mentions_bot(message)):
            return {}
        if "assistant:write" not in self.scopes or self.users.get(message.user, {}).get("is_restricted"):
            return {}
        token = f"12345.98765.{secrets.token_hex(12)}"
        self.action_tokens[token] = message.channel, time.monotonic()
        entities = is_dm and "app_context_changed" in self.subscribed and self.screens.get(message.user)
        return {"action_token": token} | ({"app_context": {"entities": entities}} if entities else {})

    def mention_event(self, message: Message, **more: object) -> list[Envelope]:
        place = self.channels[message.channel]
        if not self._mentions_bot(message) or place.kind == "im" or self.bot_user not in place.members:
            return []
        if "app_mentions:read" not in self.scopes:
            return []
        body = {key: value for key, value in self.payload_of(message).items() if key != "type"}
        if message.subtype == "file_share":
            del body["subtype"]
        return self.event("app_mention", **body, **more, channel=place.id, event_ts=message.ts)

    def add_message(self, message: Message, *, broadcast: bool = False) -> list[Envelope]:
        place = self.channels[message.channel]
        if message.ts in place.messages:
            raise ValueError(f"{place.id} already has a message at {message.ts}")
        parent = place.messages.get(message.thread_ts or "")
        message.thread_ts = parent.root if parent else None
        if parent and broadcast:
            message.subtype = "thread_broadcast"
        place.messages[message.ts] = message
        for listing in self._listings(message):
            bisect.insort(listing, message, key=order)
        for file in message.files:
            file.user = file.user or message.user
            file.channels.append(place.id)
        more = self._for_agents(message)
        return self._message_event(place.id, self.payload_of(message) | more) + self.mention_event(
            message, **more
        )

    def _listings(self, message: Message) -> list[list[Message]]:
        place = self.channels[message.channel]
        if message.thread_ts is None:
            return [place.timeline]
        thread = place.replies.setdefault(message.thread_ts, [])
        return [thread, place.timeline] if message.subtype == "thread_broadcast" else [thread]

    def change_event(self, message: Message, previous: Json) -> list[Envelope]:
        change = {"subtype": "message_changed", "hidden": True, "ts": self.new_ts()}
        versions = {"message": self.payload_of(message), "previous_message": previous}
        return self._message_event(message.channel, change | versions)

    def mark_edited(self, message: Message) -> None:
        message.edited = {"user": message.user, "ts": self.new_ts().partition(".")[0] + ".000000"}

    def remove_message(self, message: Message) -> list[Envelope]:
        place = self.channels[message.channel]
        previous = self.payload_of(message)
        message.deleted, message.streaming = True, False
        if place.replies.get(message.ts):
            text = "This message was deleted."
            tombstone = Message(place.id, message.ts, None, "USLACKBOT", text, text, subtype="tombstone")
            place.messages[message.ts] = place.timeline[place.timeline.index(message)] = tombstone
            return self.change_event(tombstone, previous)
        del place.messages[message.ts]
        for listing in self._listings(message):
            listing.remove(message)
        deletion = {"subtype": "message_deleted", "hidden": True, "ts": self.new_ts()}
        events = self._message_event(
            place.id, deletion | {"deleted_ts": message.ts, "previous_message": previous}
        )
        parent = place.messages.get(message.thread_ts or "")
        if parent and parent.subtype == "tombstone" and not place.replies[parent.ts]:
            events += self.remove_message(parent)
        return events

    def remove_file(self, file: File) -> list[Envelope]:
        del self.files[file.id]
        self.deleted_files.add(file.id)
        return self.event("file_deleted", file_id=file.id, channel_ids=file.channels)

    def add_private(self, private: Private) -> Private:
        self.private_messages.setdefault(private.user, []).append(private)
        return private

    def notice_side_effects(self, message: Message) -> None:
        """Record whom the bot's message would notify and what Slack would fetch for it."""
        # A trailing "@here" in an open stream is no ping yet: the next chunk may make it another word.
        text = message.raw_text + "_" * message.streaming
        if found := Counter(pings_in(text, message.blocks)):
            earlier = self._pinged.get(message, Counter())
            self.pings += (found - earlier).elements()
            self._pinged[message] = found | earlier
        urls = [node["image_url"] for node in objects_in(message.blocks) if "image_url" in node]
        if message.unfurls:
            urls += urls_in(message.raw_text, message.blocks)
        self.unfurled += [url for url in dict.fromkeys(urls) if url not in self.unfurled]
