"""What one person sees of the workspace."""

from functools import lru_cache, partial
from typing import Any

from playground.slack import Channel, File, LocalSlack, Message, Private, View
from playground.slack.text import Json, text_of
from playground.web.markup import as_typed, from_markdown, from_mrkdwn

_CACHED_TEXTS = 2048

Votes = dict[tuple[str, str], str]  # "positive" or "negative", by person and `ts`


class Snapshots:
    def __init__(self, slack: LocalSlack) -> None:
        self._slack = slack
        # Slack's client shows a vote to its voter alone, so the workspace does not hold it.
        self.votes: Votes = {}
        self._trees = {
            "mrkdwn": lru_cache(_CACHED_TEXTS)(partial(from_mrkdwn, slack)),
            "markdown": lru_cache(_CACHED_TEXTS)(partial(from_markdown, slack)),
        }

    def of(self, user: str) -> Json:
        slack = self._slack
        dm = slack.dm(user)
        return {
            "user": user,
            "people": [
                {"id": id, "name": person["real_name"], "admin": person["is_admin"], "bot": person["is_bot"]}
                for id, person in slack.users.items()
            ],
            "bot": slack.bot_user,
            "dm": dm,
            "channels": [self._channel(user, c) for c in slack.channels.values() if user in c.members],
            "shortcuts": slack.features.get("shortcuts", []),
            "commands": slack.features.get("slash_commands", []),
            "prompts": slack.suggested_prompts(user),
            "modal": self._view(slack.modal(user)),
            "home": self._view(slack.home(user)),
            "slackUrl": slack.url,
        }

    def _channel(self, user: str, place: Channel) -> Json:
        slack = self._slack
        messages = [self._message(user, message) for message in place.messages.values()]
        messages += [self._private(each) for each in slack.privates(user) if each.channel == place.id]
        statuses = {root: status for (id, root), status in slack.statuses.items() if id == place.id}
        working = {root for root, status in statuses.items() if status == "processing"}
        working |= {message.root for message in place.messages.values() if message.streaming}
        return {
            "id": place.id,
            "name": slack.bot_name if place.kind == "im" else place.name,
            "messages": sorted(messages, key=lambda message: float(message["ts"])),
            "working": sorted(working),
            "suspended": sorted(root for root, status in statuses.items() if status == "suspended"),
        }

    def _message(self, user: str, message: Message) -> Json:
        slack, there = self._slack, message.subtype != "tombstone"
        # Slack shows blocks instead of a message's text, but after the text of a streamed message.
        text = message.raw_text if message.markdown or not message.blocks else ""
        blocks = [block for block in message.blocks if block["type"] != "task_card"]
        return {
            "ts": message.ts,
            "channel": message.channel,
            "thread": message.thread_ts,
            "broadcast": message.subtype == "thread_broadcast",
            "user": message.user,
            "deleted": not there,
            "blocks": self._blocks(text, blocks, "markdown" if message.markdown else "mrkdwn"),
            "tasks": [_task(task) for task in message.tasks.values()],
            "files": [self._file(user, file) for file in message.files],
            "vote": self.votes.get((user, message.ts)),
            "streaming": message.streaming,
            "stopped": message.stopped_by_user,
            "edited": bool(message.edited) and not message.bot_id,
            "typed": as_typed(slack, message.raw_text) if message.user == user else None,
            "deletable": there and may_delete(slack, user, message.user),
            "link": slack.permalink(message),
        }

    def _private(self, private: Private) -> Json:
        return {
            "ts": private.ts,
            "channel": private.channel,
            "thread": private.thread_ts,
            "user": "USLACKBOT" if private.via == "slack" else self._slack.bot_user,
            "private": True,
            "blocks": self._blocks("" if private.blocks else private.raw_text, private.blocks, "mrkdwn"),
            "tasks": [],
            "files": [],
        }

    def _file(self, user: str, file: File) -> Json:
        if file.id not in self._slack.files:
            return {"id": file.id, "deleted": True}
        deletable = may_delete(self._slack, user, file.user)
        return {"id": file.id, "name": file.name, "size": len(file.data), "deletable": deletable}

    def _view(self, view: View | None) -> Json | None:
        if view is None:
            return None
        return {**self._with_trees(view.body), "id": view.id, "hash": view.hash, "errors": view.errors}

    def _blocks(self, text: str, blocks: list[Json], kind: str) -> Any:
        return self._with_trees([{"type": kind, "text": text}, *blocks] if text else blocks)

    def _with_trees(self, node: Any) -> Any:
        """A copy of Block Kit in which each formatted text is a tree, under `nodes`."""
        if isinstance(node, list):
            return [self._with_trees(child) for child in node]
        if not isinstance(node, dict):
            return node
        if parse := self._trees.get(node.get("type", "")):
            return {"type": node["type"], "nodes": parse(node["text"])}
        return {key: self._with_trees(value) for key, value in node.items()}


def _task(task: Json) -> Json:
    """A stream's card has strings where a block has rich text."""
    return task | {
        key: text_of(task[key]) for key in ("details", "output") if isinstance(task.get(key), dict)
    }


def may_delete(slack: LocalSlack, user: str, owner: str) -> bool:
    return user == owner or bool(slack.users[user]["is_admin"])
