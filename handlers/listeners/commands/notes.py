"""`notes`."""

from bot.agent.lines import with_names
from bot.memory.history import paged
from bot.memory.reader import Reader
from bot.ports.reading import SlackReader
from handlers.listeners.commands.mentions import mentioned_names
from handlers.listeners.commands.paging import PAGE_SIZE, page_buttons, show_page
from handlers.listeners.interaction import Interaction
from handlers.listeners.wording import counted, withheld
from handlers.slack import blocks
from handlers.slack.blocks import when

NO_NOTES = "I have no notes here. To leave one, mention me and say “remember that …”."


async def show_notes(reader: Reader, slack: SlackReader, interaction: Interaction, _: str) -> None:
    notes = await reader.notes(interaction.channel)
    kept, left_out = notes.kept, withheld(notes.withheld, "note")
    if not kept:
        await show_page(interaction, left_out or NO_NOTES)
        return
    number, first, on_page = paged(kept, interaction.page or 0, PAGE_SIZE)
    names = await mentioned_names(slack, (note.text for note in on_page))
    rows = []
    for note in on_page:
        link = blocks.link(slack.link(note.channel, note.ts, note.root), "Open")
        remove = blocks.button("Remove", "remove_note", str(note.id))
        rows += [
            blocks.context(f"<@{note.author}> · {when(note.at)} · {link}"),
            blocks.plain(with_names(note.text, names), remove),
        ]
    heading = f"*{counted(len(kept), 'note')}* that I read before every answer here\n{left_out}".strip()
    await show_page(interaction, heading, *rows, *page_buttons("notes", number, has_older=first > 0))
