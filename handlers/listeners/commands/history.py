"""`history`."""

from bot.agent.lines import with_names
from bot.memory.history import Shown
from bot.memory.reader import Reader
from bot.ports.reading import SlackReader, is_person
from handlers.listeners.commands.filters import FilterParser
from handlers.listeners.commands.mentions import mentioned_names
from handlers.listeners.commands.paging import PAGE_SIZE, page_buttons, show_page
from handlers.listeners.interaction import Interaction
from handlers.listeners.wording import counted, in_words, withheld
from handlers.slack import blocks
from handlers.slack.blocks import Block, when

SHOWN_CHARACTERS = 700


async def show_history(
    reader: Reader, slack: SlackReader, parser: FilterParser, interaction: Interaction, text: str
) -> None:
    filters = await parser.parse(interaction, "history", text)
    page = await reader.history(
        interaction.user, interaction.channel, filters, interaction.page or 0, PAGE_SIZE
    )
    if not page.shown and not page.withheld:
        await show_page(
            interaction, "Nothing that I hold here matches." if text else "I hold no messages here."
        )
        return
    names = await mentioned_names(slack, (each.text for each in page.shown))
    last = page.first + len(page.shown) + page.withheld
    heading = (
        f"*What I remember here:* {page.first + 1:,} to {last:,} of "
        f"{counted(page.total, 'message')}{' matching' if text else ''}, newest last"
    )
    await show_page(
        interaction,
        f"{heading}\n{withheld(page.withheld, 'message')}".strip(),
        *(block for each in page.shown for block in _message(slack, each, names)),
        *page_buttons(f"history {text}", page.number, has_older=page.first > 0),
    )


def _message(slack: SlackReader, shown: Shown, names: dict[str, str]) -> list[Block]:
    entry = shown.entry
    asker = f"<@{entry.author}>" if is_person(entry.author) else "an app"
    speaker = {
        "human": asker if is_person(entry.author) else "An app",
        "ai": f"<@{slack.bot_user}> to {asker}",
        "tool": f"Tool calls for {asker}",
    }[shown.type]
    facts = [
        speaker,
        when(entry.at),
        blocks.link(slack.link(entry.channel, shown.ts, entry.root), "Open"),
    ]
    text = with_names(shown.text, names)
    if extras := in_words(shown.extras):
        facts.append(f"with {extras}")
    if len(text) > SHOWN_CHARACTERS:
        facts.append(f"the start of {len(text):,} characters")
    return [
        blocks.context(" · ".join(facts)),
        blocks.plain(blocks.clip(text, SHOWN_CHARACTERS) or "(no text)"),
    ]
