"""Asks whether someone may use a command, and puts a refusal into words."""

from typing import assert_never

from bot.channels.policy import ceiling_in_the_way, is_closed_dm
from bot.forgetting.requests import Trim
from bot.permissions import Action, Permissions
from bot.settings import Settings
from bot.turns.notices import DMS_NOT_ALLOWED
from handlers.listeners.interaction import NO_WORD_FROM_SLACK, Interaction, Refusal
from handlers.listeners.wording import counted


async def require(
    permissions: Permissions, interaction: Interaction, action: Action, *, command: str, bot_user: str
) -> None:
    """Raises Refusal unless the person may take the action in this channel."""
    typed = interaction.typed
    match refusal := await permissions.refusal_to(action, interaction.user, interaction.channel):
        case None:
            return
        case "not_admin":
            instead = (
                "You can always use *Forget this message* in the ⋮ menu of your own messages, or "
                f"{typed('forget me')}."
                if action == "forget_any"
                else f"{typed('status')} shows this channel's settings and today's usage."
            )
            raise Refusal(f"Only a workspace admin can use `{command}` here. {instead}")
        case "not_workspace_admin":
            raise Refusal(f"Only a workspace admin can use `{command}`, even in a DM.")
        case "guest" | "outsider":
            raise Refusal(
                "I am not enabled for guests or people from other organizations here. You can still use "
                f"{typed('export me')} and {typed('forget me')}."
            )
        case "not_member":
            raise Refusal(
                "I show a conversation's memory only to its members, and Slack did not confirm that we "
                f"are both in this one. If I am missing, invite <@{bot_user}>."
            )
        case "unknown":
            raise Refusal(NO_WORD_FROM_SLACK)
        case _:
            assert_never(refusal)


def require_within_ceilings(change: Trim, settings: Settings) -> None:
    for limit, value in change.limits.items():
        if ceiling := ceiling_in_the_way(limit, value, settings):
            raise Refusal(
                f"Whoever runs Wipeboard has set a ceiling of "
                f"{counted(ceiling, 'message' if limit == 'keep' else 'day')}, which nobody can lift "
                "in Slack. Nothing was changed."
            )


def require_open(interaction: Interaction, settings: Settings) -> None:
    """Refuses in a DM while DMs are turned off. For what would store text there or lead to an answer."""
    if is_closed_dm(interaction.channel, settings):
        raise Refusal(DMS_NOT_ALLOWED)
