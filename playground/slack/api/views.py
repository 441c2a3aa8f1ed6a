"""Dialogs and the Home tab."""

import time

from playground.slack.api.directory import known_user
from playground.slack.api.methods import method
from playground.slack.block_limits import check_view
from playground.slack.forms import form_state
from playground.slack.people import People
from playground.slack.records import Refusal, View
from playground.slack.text import Json


def show_view(slack: People, user: str, body: Json) -> View:
    return View(slack.new_id("V"), user, slack.new_ts(), body)


def view_payload(slack: People, view: View, state: Json | None = None) -> Json:
    return {
        "private_metadata": "",
        "callback_id": "",
        **view.body,
        "id": view.id,
        "hash": view.hash,
        "root_view_id": view.id,
        "team_id": slack.team_id,
        "app_installed_team_id": slack.team_id,
        "app_id": slack.app_id,
        "bot_id": slack.bot_id,
        "state": {"values": form_state(view, {}) if state is None else state},
    }


@method("views.open", None, "trigger_id", "view")
def open_view(slack: People, args: Json) -> Json:
    check_view(args["view"], "modal")
    if args["trigger_id"] not in slack.triggers:
        raise Refusal("invalid_trigger_id")
    if (trigger := slack.triggers[args["trigger_id"]]) is None:
        raise Refusal("exchanged_trigger_id")
    user, issued = trigger
    if time.monotonic() - issued > slack.trigger_seconds:
        raise Refusal("expired_trigger_id")
    slack.triggers[args["trigger_id"]] = None
    view = show_view(slack, user, args["view"])
    slack.modals[user] = [view]
    return {"view": view_payload(slack, view)}


@method("views.update", None, "view_id", "view")
def update_view(slack: People, args: Json) -> Json:
    shown = [*slack.homes.values(), *(view for stack in slack.modals.values() for view in stack)]
    view = next((view for view in shown if view.id == args["view_id"]), None)
    if view is None:
        raise Refusal("not_found")
    if args.get("hash") not in (None, view.hash):
        raise Refusal("hash_conflict")
    check_view(args["view"], view["type"])
    view.body, view.hash, view.chosen = args["view"], slack.new_ts(), {}
    return {"view": view_payload(slack, view)}


@method("views.publish", None, "user_id", "view")
def publish_view(slack: People, args: Json) -> Json:
    if not slack.features.get("app_home", {}).get("home_tab_enabled"):
        raise Refusal("not_enabled")
    check_view(args["view"], "home")
    user = known_user(slack, args["user_id"])["id"]
    slack.homes[user] = show_view(slack, user, args["view"])
    return {"view": view_payload(slack, slack.homes[user])}
