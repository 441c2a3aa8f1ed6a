"""Where `files.info` says that a file is shared."""

from playground.slack.records import File
from playground.slack.text import Json
from playground.slack.workspace import Workspace

_LISTS = {"channel": "channels", "group": "groups", "mpim": "groups", "im": "ims"}


def shared_in(slack: Workspace, file: File) -> Json:
    """Not where its message was only linked or forwarded, since Slack does not say that this shares it."""
    lists: dict[str, list[str]] = {name: [] for name in _LISTS.values()}
    shares: dict[str, Json] = {}
    for channel in slack.channels.values():
        if channel.id in file.channels and (channel.kind == "channel" or slack.bot_user in channel.members):
            lists[_LISTS[channel.kind]].append(channel.id)
            if messages := [{"ts": each.ts} for each in channel.messages.values() if file in each.files]:
                kind = "public" if channel.kind == "channel" else "private"
                shares.setdefault(kind, {})[channel.id] = messages
    return lists | {"shares": shares}
