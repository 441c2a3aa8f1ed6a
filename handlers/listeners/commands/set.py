"""`set prompt`, `set model`, `set answer` and `set budget`. Without a value, each shows the one in force."""

import re

from bot.channels.policy import ANSWER_MODES, Policy, is_dm, policy_of
from bot.forgetting.requests import choose
from handlers.listeners.commands.arguments import folded, is_off, is_reset, number, quoted, unwrapped
from handlers.listeners.interaction import Refusal, Visit
from handlers.listeners.wording import ANSWERING, listed
from handlers.slack import blocks
from handlers.slack.markup import decode

MAX_PROMPT = 3000
MAX_BUDGET = 10**12

_MULTIPLES = {"k": 1000, "m": 10**6, "million": 10**6}
_TOKENS_A_DAY = re.compile(r" ?(tokens?)? ?((/ ?|per |a )day|daily)?\Z")


async def prompt(visit: Visit, text: str) -> None:
    words = decode(unwrapped(text))
    if not words:
        await visit.require_member()
        current = (await _policy(visit)).prompt
        await visit.tell(
            f"{'These are my' if current else 'I have no'} standing instructions here. To change that: "
            f"{visit.typed('set prompt Answer in French.')} or {visit.typed('set prompt reset')}",
            *blocks.plain_sections(current),
        )
    elif is_reset(text) or is_off(text):
        await _choose(visit, "prompt", None)
        await visit.tell("Done. I have no standing instructions here.")
    elif len(words) > MAX_PROMPT:
        raise Refusal(
            f"That is {len(words):,} characters, and a prompt can have {MAX_PROMPT:,}. Nothing was changed."
        )
    else:
        await _choose(visit, "prompt", words)
        await visit.tell(
            "Done. I follow this in every answer here, and members can read it in `status`:",
            blocks.plain(words),
        )


async def model(visit: Visit, text: str) -> None:
    settings = visit.desk.settings
    offered = {folded(name): name for name in (settings.model, *settings.models)}
    chosen = settings.model if is_reset(text) else offered.get(folded(decode(text)))
    if chosen:
        await _choose(visit, "model", None if chosen == settings.model else chosen)
        await visit.tell(f"Done. Here I use {_code(chosen)}.")
        return
    cause = f"{quoted(text)} is not on the list. " if text else ""
    await visit.tell(
        f"{cause}Here I use {_code((await _policy(visit)).model)}. You can choose "
        f"{listed([_code(name) for name in offered.values()], 'or')}, as in "
        f"{visit.typed(f'set model {blocks.escape(settings.model)}')}. "
        "Whoever runs Wipeboard can add models to `WIPEBOARD_MODELS`."
    )


async def answer(visit: Visit, text: str) -> None:
    if is_dm(visit.channel):
        raise Refusal("In a DM I answer every message. Use this command in a channel.")
    mode = {"mention": "mentions"}.get(folded(text), folded(text))
    if mode in ANSWER_MODES or is_reset(text):
        await _choose(visit, "answer", mode if mode in ANSWER_MODES else None)
        policy = await _policy(visit)
        await visit.tell(f"Done. Here I answer {ANSWERING[policy.answer]}.")
        return
    cause = f"{quoted(text)} is not one of the choices. " if text else ""
    options = "\n".join(f"{visit.typed(f'set answer {name}')}  {what}" for name, what in ANSWERING.items())
    await visit.tell(f"{cause}This channel is set to `{(await _policy(visit)).answer}`.\n{options}")


async def budget(visit: Visit, text: str) -> None:
    if not await visit.desk.roles.is_workspace_admin(visit.user):
        raise Refusal("Only a workspace admin can set a budget, even in a DM.")
    tokens = number(_TOKENS_A_DAY.sub("", folded(text)), _MULTIPLES, MAX_BUDGET)
    if tokens or is_reset(text) or is_off(text):
        await _choose(visit, "budget", tokens)
        await visit.tell(f"Done. {_budget(tokens)}")
        return
    cause = f"I need a number of tokens from 1 to {MAX_BUDGET:,}, not {quoted(text)}. " if text else ""
    await visit.tell(
        f"{cause}{_budget((await _policy(visit)).budget)} To change that: "
        f"{visit.typed('set budget 200k')} or {visit.typed('set budget off')}"
    )


def _code(name: str) -> str:
    return f"`{blocks.escape(name)}`"


def _budget(tokens: int | None) -> str:
    if tokens is None:
        return "This channel has no daily budget."
    return f"This channel may use {tokens:,} tokens a day. Past that I decline questions until 00:00 UTC."


async def _policy(visit: Visit) -> Policy:
    return await visit.desk.store.read(policy_of, visit.channel, visit.desk.settings)


async def _choose(visit: Visit, name: str, value: int | str | None) -> None:
    await visit.desk.store.write(choose, visit.user, visit.channel, name, value)
