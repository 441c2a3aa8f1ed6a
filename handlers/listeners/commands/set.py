"""`set prompt`, `set model`, `set answer` and `set budget`. Without a value, each shows the one in force."""

import re
from dataclasses import dataclass

from bot.channels.policy import ANSWER_MODES, Policy, is_dm, policy_of
from bot.forgetting.requests import choose
from bot.permissions import Permissions
from bot.settings import Settings
from handlers.listeners.commands.arguments import folded, is_off, is_reset, number, quoted, unwrapped
from handlers.listeners.interaction import Interaction, Refusal
from handlers.listeners.refusals import require
from handlers.listeners.wording import ANSWERING, listed
from handlers.slack import blocks
from handlers.slack.markup import decode
from storage.store import Store

MAX_PROMPT = 3000
MAX_BUDGET = 10**12

_MULTIPLES = {"k": 1000, "m": 10**6, "million": 10**6}
_TOKENS_A_DAY = re.compile(r" ?(tokens?)? ?((/ ?|per |a )day|daily)?\Z")


@dataclass(frozen=True)
class SetCommands:
    store: Store
    settings: Settings
    permissions: Permissions
    bot_user: str

    async def prompt(self, interaction: Interaction, text: str) -> None:
        words = decode(unwrapped(text))
        if not words:
            await require(
                self.permissions, interaction, "read_memory", command="set prompt", bot_user=self.bot_user
            )
            current = (await self._policy(interaction)).prompt
            await interaction.tell(
                f"{'These are my' if current else 'I have no'} standing instructions here. To change that: "
                f"{interaction.typed('set prompt Answer in French.')} or "
                f"{interaction.typed('set prompt reset')}",
                *blocks.plain_sections(current),
            )
        elif is_reset(text) or is_off(text):
            await self._choose(interaction, "prompt", None)
            await interaction.tell("Done. I have no standing instructions here.")
        elif len(words) > MAX_PROMPT:
            raise Refusal(
                f"That is {len(words):,} characters, and a prompt can have {MAX_PROMPT:,}. "
                "Nothing was changed."
            )
        else:
            await self._choose(interaction, "prompt", words)
            await interaction.tell(
                "Done. I follow this in every answer here, and members can read it in `status`:",
                blocks.plain(words),
            )

    async def model(self, interaction: Interaction, text: str) -> None:
        settings = self.settings
        offered = {folded(name): name for name in (settings.model, *settings.models)}
        chosen = settings.model if is_reset(text) else offered.get(folded(decode(text)))
        if chosen:
            await self._choose(interaction, "model", None if chosen == settings.model else chosen)
            await interaction.tell(f"Done. Here I use {_code(chosen)}.")
            return
        cause = f"{quoted(text)} is not on the list. " if text else ""
        await interaction.tell(
            f"{cause}Here I use {_code((await self._policy(interaction)).model)}. You can choose "
            f"{listed([_code(name) for name in offered.values()], 'or')}, as in "
            f"{interaction.typed(f'set model {blocks.escape(settings.model)}')}. "
            "Whoever runs Wipeboard can add models to `WIPEBOARD_MODELS`."
        )

    async def answer(self, interaction: Interaction, text: str) -> None:
        if is_dm(interaction.channel):
            raise Refusal("In a DM I answer every message. Use this command in a channel.")
        mode = {"mention": "mentions"}.get(folded(text), folded(text))
        if mode in ANSWER_MODES or is_reset(text):
            await self._choose(interaction, "answer", mode if mode in ANSWER_MODES else None)
            policy = await self._policy(interaction)
            await interaction.tell(f"Done. Here I answer {ANSWERING[policy.answer]}.")
            return
        cause = f"{quoted(text)} is not one of the choices. " if text else ""
        options = "\n".join(
            f"{interaction.typed(f'set answer {name}')}  {what}" for name, what in ANSWERING.items()
        )
        await interaction.tell(
            f"{cause}This channel is set to `{(await self._policy(interaction)).answer}`.\n{options}"
        )

    async def budget(self, interaction: Interaction, text: str) -> None:
        tokens = number(_TOKENS_A_DAY.sub("", folded(text)), _MULTIPLES, MAX_BUDGET)
        if tokens or is_reset(text) or is_off(text):
            await self._choose(interaction, "budget", tokens)
            await interaction.tell(f"Done. {_budget(tokens)}")
            return
        cause = f"I need a number of tokens from 1 to {MAX_BUDGET:,}, not {quoted(text)}. " if text else ""
        await interaction.tell(
            f"{cause}{_budget((await self._policy(interaction)).budget)} To change that: "
            f"{interaction.typed('set budget 200k')} or {interaction.typed('set budget off')}"
        )

    async def _policy(self, interaction: Interaction) -> Policy:
        return await self.store.read(policy_of, interaction.channel, self.settings)

    async def _choose(self, interaction: Interaction, name: str, value: int | str | None) -> None:
        await self.store.write(choose, interaction.user, interaction.channel, name, value)


def _code(name: str) -> str:
    return f"`{blocks.escape(name)}`"


def _budget(tokens: int | None) -> str:
    if tokens is None:
        return "This channel has no daily budget."
    return f"This channel may use {tokens:,} tokens a day. Past that I decline questions until 00:00 UTC."
