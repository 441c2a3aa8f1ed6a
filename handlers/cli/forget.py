"""`wipeboard forget`."""

import click

from handlers.cli.selection import select, selecting


@click.command()
@selecting
@click.option("--dry-run", is_flag=True, help="Only count.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def forget(
    user: str | None, channel: str | None, message: str | None, mentions: bool, dry_run: bool, yes: bool
) -> None:
    """Erase a person, channel or message from memory.

    What came from it goes too. It is safe beside a running bot.
    """
    chosen = select(user, channel, message, mentions)
    import asyncio

    from handlers.cli import data_requests
    from handlers.configuration import load_settings

    settings = load_settings()
    while True:
        counts = asyncio.run(data_requests.count(settings, chosen))
        verb = "would erase" if dry_run else "erases"
        click.echo(f"Forgetting {chosen} {verb} {data_requests.described(counts)}.")
        if mentions:
            click.echo(data_requests.ONLY_BY_ID)
        if dry_run:
            return
        if not yes:
            click.confirm("The bot will never read it again, and this cannot be undone. Go on?", abort=True)
        if receipt := asyncio.run(data_requests.forget(settings, chosen, shown=None if yes else counts)):
            click.echo(receipt)
            return
        click.echo("That would now erase more than was shown, so nothing was erased.")
