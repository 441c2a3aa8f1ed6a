"""Slack's events about people who leave, whose schedules then end."""

from slack_bolt.async_app import AsyncApp

from bot.schedules.ending import after_departure
from handlers.listeners.interaction import Json
from storage.store import Store


def register(app: AsyncApp, store: Store) -> None:
    async def left(event: Json, body: Json) -> None:
        at = float(event.get("event_ts") or body["event_time"])
        await store.write_urgently(after_departure, event["user"], event["channel"], "owner left", at)

    app.event("member_left_channel")(left)
