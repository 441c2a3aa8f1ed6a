"""`status` and `usage`."""

from yarl import URL

from bot.channels import overview
from bot.channels.policy import is_dm
from bot.turns.intake import is_allowed
from bot.turns.notices import CHANNEL_NOT_ALLOWED
from handlers.listeners.interaction import Visit
from handlers.listeners.wording import ANSWERING, counted, in_words, limits, next_trim, spending
from handlers.slack import blocks
from storage.tables import usage as spent


async def status(visit: Visit, _: str) -> None:
    desk = visit.desk
    here = await desk.store.read(overview.of_channel, visit.channel, desk.settings)
    lines = [
        f"*Memory:* I hold {in_words(here.held) or 'nothing'} here. {visit.typed('history')} shows it.",
        f"*Limit:* I keep {limits(here.policy)}. {next_trim(desk.next_trim())}",
        f"*I answer* {'every message' if is_dm(visit.channel) else ANSWERING[here.policy.answer]}.",
        f"*Today:* {spending(here)}.",
    ]
    if not is_allowed(visit.channel, desk.settings):
        lines.insert(0, f"*{CHANNEL_NOT_ALLOWED}*")
    prompt = here.policy.prompt
    await visit.tell(
        "\n".join(lines),
        *([blocks.section("*Standing instructions*"), blocks.plain(prompt)] if prompt else []),
        *_where_text_goes(visit, here.policy.model),
    )


def _where_text_goes(visit: Visit, model: str) -> list[blocks.Block]:
    settings = visit.desk.settings
    host = URL(settings.openai_base_url).host if settings.openai_base_url else "OpenAI"
    by_service: dict[str, list[str]] = {}
    for name, spec in visit.desk.toolbox.for_channel(visit.channel).items():
        by_service.setdefault(spec.sends_to, []).append(name)
    inside = by_service.pop("", [])
    outside = [f"• Questions and their context go to the model `{model}` at {host}."]
    if settings.tracing:
        outside.append("• Tracing is on: every prompt is copied to LangSmith.")
    outside += [f"• Tool arguments go to {to}: {_names(names)}" for to, names in by_service.items()]
    return [
        blocks.section("*Sent outside, where I cannot erase it*\n" + blocks.escape("\n".join(outside))),
        blocks.section(f"*Tools that use no outside service:* {blocks.escape(_names(inside)) or 'none'}"),
    ]


def _names(tools: list[str], most: int = 8) -> str:
    more = f" and {len(tools) - most} more" if len(tools) > most else ""
    return ", ".join(f"`{name}`" for name in tools[:most]) + more


async def usage(visit: Visit, _: str) -> None:
    store, channel = visit.desk.store, visit.channel
    here = await store.read(overview.of_channel, channel, visit.desk.settings)
    lines = ["*Usage in this channel* (days are UTC)"]
    for label, days in (("Today", 1), ("Last 7 days", 7), ("Last 30 days", 30)):
        used = await store.read(spent.recent, channel, days)
        lines.append(
            f"{label}: {counted(used.turns, 'answer')}, {counted(used.tokens, 'token')} "
            f"({used.input_tokens:,} in, {used.output_tokens:,} out)"
        )
    up, down = await store.read(spent.votes, channel)
    budget = spending(here) if here.policy.budget else f"none. To set one: {visit.typed('set budget 200k')}"
    await visit.tell("\n".join([*lines, f"Budget: {budget}", f"Feedback so far: {up:,} good, {down:,} bad"]))
