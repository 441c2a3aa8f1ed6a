"""The Home tab: what the bot holds of each person, and for admins every channel in numbers."""

import logging
from collections import Counter
from collections.abc import Mapping
from functools import partial
from itertools import islice

from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.channels import overview
from bot.channels.overview import Overview
from bot.channels.policy import is_dm
from bot.forgetting.requests import ForgetMe
from bot.ports import SlackFailure
from handlers.listeners.confirmation import carry_out, question, would_erase
from handlers.listeners.exports import send_export
from handlers.listeners.greetings import suggest_prompts
from handlers.listeners.interaction import Json, Visit
from handlers.listeners.services import Desk
from handlers.listeners.wording import counted, in_words, limits, next_trim, spending
from handlers.slack import blocks
from handlers.slack.blocks import Block
from handlers.slack.client import call
from storage.tables import holdings

DIALOG = "forget_me"
OWN_CHANNELS = 15
ALL_CHANNELS = 80  # a view holds 100 blocks

log = logging.getLogger(__name__)


def register(app: AsyncApp, desk: Desk) -> None:
    async def opened(event: Json) -> None:
        if event.get("tab") == "messages":
            desk.after_ack(suggest_prompts(desk, event["channel"]))
        else:
            desk.after_ack(_publish(Visit(desk, event["user"], "", desk.settings.command)))

    async def pressed(ack: AsyncAck, body: Json, action: Json) -> None:
        visit = Visit.of(desk, body)
        if action["action_id"] == "export_me":
            visit.later(partial(_export, visit))
        else:
            visit.later(partial(_ask_to_forget, visit, body["trigger_id"]))
        await ack()

    async def submitted(ack: AsyncAck, body: Json) -> None:
        visit = Visit.of(desk, body)
        await carry_out(visit, ForgetMe())
        desk.after_ack(_publish(visit, "Confirmed. Your receipt comes in the Messages tab."))
        await ack()

    app.event("app_home_opened")(opened)
    app.action("export_me")(pressed)
    app.action("forget_me")(pressed)
    app.view(DIALOG)(submitted)


async def _export(visit: Visit) -> None:
    await _publish(visit, f"{await send_export(visit)} See the Messages tab.")


async def _ask_to_forget(visit: Visit, trigger_id: str) -> None:
    asked = blocks.section(question(ForgetMe(), await would_erase(visit, ForgetMe())))
    dialog = blocks.dialog("Forget me", asked, submit="Erase", callback_id=DIALOG)
    await call(visit.desk.client.views_open(trigger_id=trigger_id, view=dialog))


async def _publish(visit: Visit, notice: str = "") -> None:
    desk = visit.desk
    try:
        names = await desk.directory.channels_of(visit.user)
        is_admin = await desk.roles.is_workspace_admin(visit.user)
    except SlackFailure:
        names, is_admin = {}, False
        notice += " Slack did not tell me your channels or your role just now, so some details are missing."
    shown = _own_part(visit, await desk.store.read(holdings.by_channel, author=visit.user), names, notice)
    if is_admin:
        shown += await _admin_part(desk, names)
    try:
        await call(desk.client.views_publish(user_id=visit.user, view={"type": "home", "blocks": shown}))
    except SlackFailure as failure:
        log.warning("could not show the Home tab", extra={"code": failure.code})


def _own_part(
    visit: Visit, held: Mapping[str, Counter[str]], names: Mapping[str, str], notice: str
) -> list[Block]:
    named = sorted(held.keys() & names, key=lambda channel: (-held[channel].total(), channel))[:OWN_CHANNELS]
    lines = [f"• {_name(channel, names)}: {in_words(held[channel])}" for channel in named]
    if elsewhere := in_words(_total({c: counts for c, counts in held.items() if c not in named})):
        lines.append(f"• Other conversations: {elsewhere}")
    return [
        blocks.header("What I hold of yours"),
        blocks.section("\n".join(lines) or "Nothing. Mention me in a channel, or write in the Messages tab."),
        blocks.actions(
            blocks.button("Export my data", "export_me"),
            blocks.button("Forget me", "forget_me", style="danger"),
        ),
        *([blocks.section(f"*{notice.strip()}*")] if notice else []),
        blocks.context(
            "I keep the questions that you ask me, my answers, and notes that I was asked to take. To make "
            "me forget one message, delete it, or choose *Forget this message* in its ⋮ menu. "
            f"{visit.typed('help')} lists my commands."
        ),
    ]


async def _admin_part(desk: Desk, names: Mapping[str, str]) -> list[Block]:
    held = await desk.store.read(overview.in_use)
    rows = dict(islice(((c, counts) for c, counts in held.items() if not is_dm(c)), ALL_CHANNELS))
    overviews = await desk.store.read(overview.of_channels, rows, desk.settings)
    shown = [
        blocks.divider(),
        blocks.header("Channels (only admins see this)"),
        blocks.context(f"{next_trim(desk.next_trim())} To change a limit, use my commands in that channel."),
        *(_channel(each, names) for each in overviews),
    ]
    dms = {channel: counts for channel, counts in held.items() if is_dm(channel)}
    more = {channel: counts for channel, counts in held.items() if channel not in rows and channel not in dms}
    for group, noun in ((more, "more channel"), (dms, "DM")):
        if group:
            shown.append(
                blocks.section(f"*{counted(len(group), noun)}:* {in_words(_total(group)) or 'empty'}")
            )
    return shown if held else [*shown, blocks.section("Nobody has asked me anything yet.")]


def _channel(each: Overview, names: Mapping[str, str]) -> Block:
    return blocks.section(
        f"*{_name(each.channel, names)}:* {in_words(each.held) or 'empty'}\n"
        f"Keeps {limits(each.policy)}. Today: {spending(each)}."
    )


def _name(channel: str, names: Mapping[str, str]) -> str:
    if channel not in names:
        return "A conversation that you are not in"
    return "Our DM" if is_dm(channel) else f"<#{channel}|{blocks.escape(names[channel])}>"


def _total(held: Mapping[str, Counter[str]]) -> Counter[str]:
    return sum(held.values(), Counter[str]())
