"""The slash command: which words lead where, and who may use them."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from typing import Literal

from slack_bolt.async_app import AsyncAck, AsyncApp

from handlers.listeners import confirmation
from handlers.listeners.commands import forget, history, status
from handlers.listeners.commands import set as choices
from handlers.listeners.commands.arguments import first_word, quoted, unwrapped
from handlers.listeners.exports import send_export
from handlers.listeners.interaction import Json, Refusal, Visit
from handlers.listeners.services import Desk
from handlers.slack import blocks

Right = Literal["member", "admin"]

_SET_TO = re.compile(r"\A(to\s+|=\s*)", re.IGNORECASE)
# What other bots call these.
_MEANT = {
    **dict.fromkeys(("clear", "reset", "delete", "erase", "wipe"), ("forget me", "forget all")),
    **dict.fromkeys(("mute", "unmute", "quiet"), ("set answer",)),
}


@dataclass(frozen=True)
class Command:
    name: str
    run: Callable[[Visit, str], Awaitable[None]]
    purpose: str
    rights: tuple[Right, ...] = ()
    arguments: str = ""  # as help shows them; empty if it takes none


async def _help(visit: Visit, _: str) -> None:
    def lines(*, admin: bool) -> str:
        return "\n".join(
            f"{visit.typed(f'{c.name} {c.arguments}'.strip())}  {c.purpose}"
            for c in COMMANDS
            if ("admin" in c.rights) == admin and c.run is not _help
        )

    await visit.tell(
        f"Mention <@{visit.desk.directory.bot_user}> or send me a DM to ask something. I keep those "
        "questions and my answers, for each channel separately.\n"
        "*To make me forget a message,* delete it, or choose *Forget this message* in its ⋮ menu.",
        blocks.section(f"*For everyone*\n{lines(admin=False)}"),
        blocks.section(f"*For workspace admins, and for you in your DM with me*\n{lines(admin=True)}"),
        blocks.context(
            "Filters: `from:@name`, `type:human`, `type:ai`, `type:tool`, `id:LINK`, `last:5`. Each one "
            "narrows the others, and a leading `-` excludes. `reset` in place of a value undoes a setting. "
            "Only you see my replies to commands, and I ask before I erase."
        ),
    )


async def _export(visit: Visit, _: str) -> None:
    await visit.tell(await send_export(visit))


_MEMBER: tuple[Right, ...] = ("member",)
_ADMIN: tuple[Right, ...] = ("admin",)

# The first match wins, so `forget me` stands before `forget`.
COMMANDS = (
    Command("help", _help, "This list", arguments="[anything]"),
    Command("status", status.status, "What I hold here, my limits, and where text is sent", _MEMBER),
    Command("history", history.history, "Read what I remember of this channel", _MEMBER, "[filters]"),
    Command("notes", history.notes, "See and remove what I was asked to remember here", _MEMBER),
    Command("export me", _export, "Get what I hold of yours as a file"),
    Command("forget me", forget.forget_me, "Erase what I hold of yours, in every channel"),
    Command("forget all", forget.forget_all, "Erase this channel's memory", _ADMIN),
    Command("forget", forget.forget, "Erase the messages that match", _ADMIN, "FILTERS"),
    Command("keep", forget.keep, "Keep only the newest N messages", _ADMIN, "N"),
    Command("age", forget.age, "Keep nothing older than this", _ADMIN, "DAYS|off"),
    Command("trim", forget.trim, "Apply those two limits now", _ADMIN),
    Command("set prompt", choices.prompt, "Give me standing instructions", _ADMIN, "TEXT"),
    Command("set model", choices.model, "Choose the model", _ADMIN, "NAME"),
    Command("set answer", choices.answer, "Choose when I answer", _ADMIN, "auto|mentions|all"),
    Command("set budget", choices.budget, "Limit tokens a day (workspace admins only)", _ADMIN, "TOKENS"),
    Command("usage", status.usage, "Tokens and feedback", _ADMIN + _MEMBER),
    Command("audit", history.audit, "Who erased or changed something, and when", _ADMIN + _MEMBER),
)


def register(app: AsyncApp, desk: Desk) -> None:
    async def typed(ack: AsyncAck, body: Json) -> None:
        visit = Visit.of(desk, body)
        visit.later(partial(_run, visit, body.get("text") or ""))
        await ack()

    app.command(re.compile("/"))(typed)  # Slack sends only this app's command, whatever it is named
    history.register(app, desk, _run)
    confirmation.register(app, desk)


async def _run(visit: Visit, text: str) -> None:
    command, arguments = _find(visit, unwrapped(text).removeprefix(visit.command) or "help")
    if arguments and not command.arguments:
        raise Refusal(
            f"`{command.name}` takes nothing after it, so I did nothing. Try {visit.typed(command.name)}."
        )
    if "admin" in command.rights:
        instead = (
            "You can always use *Forget this message* in the ⋮ menu of your own messages, or "
            f"{visit.typed('forget me')}."
            if command.name.startswith("forget")
            else f"{visit.typed('status')} shows this channel's settings and today's usage."
        )
        await visit.require_admin(f"Only a workspace admin can use `{command.name}` here. {instead}")
    if "member" in command.rights:
        await visit.require_member()
    is_free_text = command.run is choices.prompt
    await command.run(visit, arguments if is_free_text else _SET_TO.sub("", arguments))


def _find(visit: Visit, text: str) -> tuple[Command, str]:
    first, rest = first_word(text)
    second, after = first_word(rest)
    if first == "set" and second in ("keep", "age"):
        first, rest = second, after
    for command in COMMANDS:
        if command.name in (first, f"{first} {second}"):
            return command, rest if command.name == first else after
    names = [command.name for command in COMMANDS]
    undoing = [f"{name} reset" for name in names if name in (second, f"set {second}") and _is_setting(name)]
    near = (
        (undoing if first == "reset" else [])
        or _MEANT.get(first)
        or get_close_matches(f"{first} {second}"[:40], names, 1, 0.8)
        or [name for name in names if first in name.split()]
        or get_close_matches(first[:40], names, 1)
    )
    guess = f"Did you mean {' or '.join(map(visit.typed, near))}? " if near else ""
    raise Refusal(
        f"I have no command {quoted(text)}. {guess}{visit.typed('help')} lists them all. "
        f"To ask me something, mention <@{visit.desk.directory.bot_user}>."
    )


def _is_setting(name: str) -> bool:
    return name.startswith("set ") or name in ("keep", "age")
