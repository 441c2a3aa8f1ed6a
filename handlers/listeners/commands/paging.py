"""Replies that come in pages. Page 0 holds the newest items."""

from handlers.listeners.interaction import Interaction
from handlers.slack import blocks
from handlers.slack.blocks import Block

PAGE_SIZE = 10


async def show_page(interaction: Interaction, heading: str, *more: Block) -> None:
    """After Older or Newer, the page replaces the one on screen."""
    await interaction.tell(heading, *more, replace=interaction.page is not None)


def page_buttons(command: str, page: int, *, has_older: bool) -> list[Block]:
    buttons = [blocks.button("Older", "older", f"{page + 1} {command}")] if has_older else []
    if page:
        buttons.append(blocks.button("Newer", "newer", f"{page - 1} {command}"))
    return [blocks.actions(*buttons)] if buttons else []
