"""What people press and type, each returning what they then see in private."""

import json

from handlers.listeners.deletion_notice import OPENING
from tests.world import ADA, BEN, GENERAL


def receipts(world, user):
    return told(world, user, "Erased")


def notices(world, user):
    """Those that follow a deletion in Slack."""
    return told(world, user, OPENING)


def told(world, user, opening):
    """Oldest first. One that cannot be shown in its channel comes by DM."""
    slack = world.slack
    by_dm = [m for m in slack.messages(slack.dm(user)) if m.user == slack.bot_user]
    shown = sorted([*slack.privates(user), *by_dm], key=lambda message: float(message.ts))
    return [message for message in shown if message.text.startswith(opening)]


async def next_receipt(world, user, seen):
    return (await world.slack.until(lambda: receipts(world, user)[seen:]))[0]


async def open_dialog(world, message, user=BEN, shortcut="forget_message"):
    """The dialog, or the private refusal."""
    slack, seen = world.slack, len(world.slack.privates(user))
    slack.modals.pop(user, None)
    await slack.shortcut(user, message, shortcut)
    return await slack.until(lambda: slack.modal(user) or _new_private(slack, user, seen))


async def forget_by_shortcut(
    world, message, user=BEN, rule="full", withdraw=False, shortcut="forget_message", wait=True
):
    """The receipt. With `wait=False`, returns at the ack."""
    shown = await open_dialog(world, message, user, shortcut)
    assert world.slack.modal(user), f"refused: {shown.text}"
    seen = len(receipts(world, user))
    await world.slack.submit(user, {"rule": rule, "withdraw": withdraw})
    assert not shown.errors, shown.errors
    return await next_receipt(world, user, seen) if wait else None


async def command(world, text, user=ADA, channel=GENERAL):
    """The private reply to `/wipeboard text`."""
    slack, seen = world.slack, len(world.slack.privates(user))
    await slack.command(user, channel, text)
    return await slack.until(lambda: _new_private(slack, user, seen))


def asks(reply):
    """Whether the reply has the button that confirms."""
    return any(e.get("action_id") == "confirm" for block in reply.blocks for e in block.get("elements", ()))


async def confirm(world, card, wait=True):
    """Presses the danger button and returns the receipt. With `wait=False`, returns at the ack."""
    assert asks(card), card.text
    seen = len(receipts(world, card.user))
    await world.slack.click(card.user, card, "confirm")
    return await next_receipt(world, card.user, seen) if wait else None


async def confirmed(world, text, user=ADA, channel=GENERAL, wait=True):
    """A command, and its confirmation if it asks for one. Returns the receipt, else the reply."""
    reply = await command(world, text, user, channel)
    return await confirm(world, reply, wait) if asks(reply) else reply


async def press(world, card, action_id, value=None):
    """A button on a private message. Returns that message once it has changed, or the new one."""
    slack, before, seen = world.slack, card.blocks, len(world.slack.privates(card.user))
    await slack.click(card.user, card, action_id, value)
    return await slack.until(
        lambda: card if card.blocks is not before else _new_private(slack, card.user, seen)
    )


async def export_me(world, user=BEN, channel=GENERAL):
    """The parsed file."""
    seen = len(world.slack.uploads)
    await command(world, "export me", user, channel)
    [file] = world.slack.uploads[seen:]
    return json.loads(file.data)


async def home(world, user):
    slack = world.slack
    slack.homes.pop(user, None)
    await slack.open_home(user)
    return await slack.until(lambda: slack.home(user))


async def open_home_dialog(world, user=BEN):
    """The dialog behind the Home tab's Forget me."""
    await world.slack.click(user, await home(world, user), "forget_me")
    return await world.slack.until(lambda: world.slack.modal(user))


def _new_private(slack, user, seen):
    """Receipts and notices of earlier erasures may arrive at any time."""
    return next((p for p in slack.privates(user)[seen:] if not p.text.startswith(("Erased", OPENING))), None)
