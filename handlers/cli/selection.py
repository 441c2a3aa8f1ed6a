"""What `wipeboard export` and `wipeboard forget` act on, from ids and links as people paste them."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import click

from handlers.cli.options import single_option
from handlers.ids import is_id
from storage.errors import SetupError

# Stricter than `bot.permalinks`, which would take a message's link that was cut short for its whole channel.
_LINK = re.compile(r"/archives/(?P<channel>[CGD][A-Z0-9]+)(/p(?P<seconds>\d{10})(?P<micros>\d{6}))?(?!/?\w)")


@dataclass(frozen=True)
class Selection:
    user: str | None
    channel: str | None
    ts: str | None
    mentions: bool = False

    def __str__(self) -> str:
        if self.ts:
            return f"message {self.ts} in {self.channel}"
        if self.user:
            whose = "of or mentioning" if self.mentions else "of"
            return f"the messages {whose} {self.user} in {self.channel or 'every channel'}"
        return f"everything in {self.channel}"


def selecting(command: Callable[..., None]) -> Callable[..., None]:
    user = single_option("--user", "ID", "One person's messages, and what came from them.")
    channel = single_option("--channel", "ID", "One channel or DM. It narrows --user.")
    message = single_option("--message", "LINK|TS", "One message. A ts needs --channel.")
    mentions = click.option("--mentions", is_flag=True, help="With --user, also messages that mention them.")
    return user(channel(message(mentions(command))))


def select(user: str | None, channel: str | None, message: str | None, mentions: bool = False) -> Selection:
    if mentions and user is None:
        raise SetupError("--mentions needs --user, to say whose mentions to look for.")
    if user is None and channel is None and message is None:
        raise SetupError("Say what to act on, with --user, --channel or --message.")
    if user is not None:
        user = _id(user, "UW", "--user takes a member id, such as U0123ABCD (profile, Copy member ID).")
    if channel is not None:
        link = _LINK.search(channel)
        if link and link["seconds"]:
            raise SetupError("That link names one message, so give it to --message and not to --channel.")
        hint = "--channel takes a channel's link or id, such as C0123ABCD (channel details), not its name."
        channel = link["channel"] if link else _id(channel, "CGD", hint)
    if message is None:
        return Selection(user, channel, None, mentions)
    if user:
        raise SetupError("--message names one message already, so leave out --user.")
    if (link := _LINK.search(message)) and link["seconds"]:
        if channel not in (None, link["channel"]):
            raise SetupError(f"That link is to a message in {link['channel']}, not in {channel}.")
        return Selection(None, link["channel"], f"{link['seconds']}.{link['micros']}")
    ts = re.fullmatch(r"p?(\d{10})\.?(\d{6})", message.strip())
    if not ts:
        raise SetupError("--message takes a message's link (Copy link), or a ts such as 1767225600.000100.")
    if channel is None:
        raise SetupError("A ts is unique only in its channel. Add --channel, or give the message's link.")
    return Selection(None, channel, f"{ts[1]}.{ts[2]}")


def _id(given: str, initials: str, hint: str) -> str:
    given = given.strip()
    if mention := re.fullmatch(r"<[@#](\w+)(\|.*)?>", given):
        given = mention[1]
    elif profile := re.fullmatch(r"https://\S+/team/(\w+)/?", given):
        given = profile[1]
    if not is_id(given, initials):
        raise SetupError(hint)
    return given.upper()
