"""Finds the subcommand that was typed, checks that the person may use it, and runs it."""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial

from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.permissions import Permissions
from handlers.listeners.commands.arguments import first_word, quoted, unwrapped
from handlers.listeners.commands.table import COMMANDS, Command
from handlers.listeners.interaction import Interaction, Interactions, Json, Refusal
from handlers.listeners.refusals import require

Run = Callable[[Interaction, str], Awaitable[None]]  # the string is what was typed after the name

_SET_TO = re.compile(r"\A(to\s+|=\s*)", re.IGNORECASE)
# Other bots' commands, and the ones of ours to suggest in their place.
_MEANT = {
    **dict.fromkeys(("clear", "reset", "delete", "erase", "wipe"), ("forget me", "forget all")),
    **dict.fromkeys(("start", "restart", "fresh"), ("new",)),
    **dict.fromkeys(("mute", "unmute", "quiet"), ("set answer",)),
}


@dataclass(frozen=True)
class Router:
    runs: Mapping[str, Run]  # by the names in COMMANDS
    permissions: Permissions
    bot_user: str

    def register(self, app: AsyncApp, interactions: Interactions) -> None:
        async def typed(ack: AsyncAck, body: Json) -> None:
            interaction = interactions.of(body)
            interaction.later(partial(self._run, interaction, body.get("text") or ""))
            await ack()

        async def turned_page(ack: AsyncAck, body: Json, action: Json) -> None:
            """Runs the whole command again, so that the person's rights are checked again too."""
            page, text = action["value"].split(" ", 1)
            interaction = replace(interactions.of(body), page=int(page))
            interaction.later(partial(self._run, interaction, text))
            await ack()

        app.command(re.compile("/"))(typed)  # Slack sends only this app's command, whatever it is named
        app.action("older")(turned_page)
        app.action("newer")(turned_page)

    async def _run(self, interaction: Interaction, text: str) -> None:
        command, arguments = self._find(
            interaction, unwrapped(text).removeprefix(interaction.command) or "help"
        )
        if arguments and not command.arguments:
            raise Refusal(
                f"`{command.name}` takes nothing after it, so I did nothing. "
                f"Try {interaction.typed(command.name)}."
            )
        await require(
            self.permissions, interaction, command.action, command=command.name, bot_user=self.bot_user
        )
        is_free_text = command.name in ("set prompt", "about me")
        await self.runs[command.name](interaction, arguments if is_free_text else _SET_TO.sub("", arguments))

    def _find(self, interaction: Interaction, text: str) -> tuple[Command, str]:
        first, rest = first_word(text)
        second, after = first_word(rest)
        if first == "set" and second in ("keep", "age"):
            first, rest = second, after
        for command in COMMANDS:
            if command.name in (first, f"{first} {second}"):
                return command, rest if command.name == first else after
        names = [command.name for command in COMMANDS]
        undoing = [
            f"{name} reset" for name in names if name in (second, f"set {second}") and _is_setting(name)
        ]
        near = (
            (undoing if first == "reset" else [])
            or _MEANT.get(first)
            or get_close_matches(f"{first} {second}"[:40], names, 1, 0.8)
            or [name for name in names if first in name.split()]
            or get_close_matches(first[:40], names, 1)
        )
        guess = f"Did you mean {' or '.join(map(interaction.typed, near))}? " if near else ""
        raise Refusal(
            f"I have no command {quoted(text)}. {guess}{interaction.typed('help')} lists them all. "
            f"To ask me something, mention <@{self.bot_user}>."
        )


def _is_setting(name: str) -> bool:
    return name.startswith("set ") or name in ("keep", "age")
