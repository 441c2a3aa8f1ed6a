"""The table of methods, and the checks that they share."""

from collections.abc import Callable
from dataclasses import dataclass

from playground.slack.people import People
from playground.slack.records import Channel, Refusal
from playground.slack.text import Json

Handler = Callable[[People, Json], Json]


@dataclass(frozen=True)
class Method:
    handler: Handler
    scope: str | None
    required: tuple[str, ...]


METHODS: dict[str, Method] = {}


def method(name: str, scope: str | None = None, *required: str) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        METHODS[name] = Method(handler, scope, required)
        return handler

    return register


def invoke(slack: People, name: str, token: str, args: Json) -> Json:
    if name not in METHODS:
        raise Refusal("unknown_method")
    if not token:
        raise Refusal("not_authed")
    if token not in (slack.bot_token, slack.app_token):
        raise Refusal("invalid_auth")
    if (token == slack.app_token) != (name == "apps.connections.open"):
        raise Refusal("not_allowed_token_type")
    if token == slack.bot_token and not slack.installed:
        raise Refusal("account_inactive")
    entry = METHODS[name]
    if entry.scope:
        need_scope(slack, entry.scope)
    if missing := [key for key in entry.required if args.get(key) in (None, "")]:
        raise Refusal("invalid_arguments", response_metadata={"messages": [f"missing: {missing}"]})
    return entry.handler(slack, args)


def need_scope(slack: People, scope: str) -> None:
    if scope not in slack.scopes:
        raise Refusal("missing_scope", needed=scope, provided=",".join(slack.scopes))


def flag(args: Json, key: str, default: bool = False) -> bool:
    return default if args.get(key) is None else str(args[key]).lower() in ("1", "true")


def visible_channel(slack: People, id: str) -> Channel:
    place = slack.channels.get(id)
    if place is None or (place.kind != "channel" and slack.bot_user not in place.members):
        raise Refusal("channel_not_found")
    return place


def joined_channel(slack: People, id: str) -> Channel:
    place = visible_channel(slack, id)
    if slack.bot_user not in place.members:
        raise Refusal("not_in_channel")
    return place


def writable_channel(slack: People, id: str) -> Channel:
    place = joined_channel(slack, slack.dm(id) if id in slack.users else id)
    if place.archived:
        raise Refusal("is_archived")
    return place
