"""The `wipeboard` command. Each command imports what it needs, so that `--help` is instant."""

import click

from storage.errors import SetupError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except SetupError as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands)
def main() -> None:
    """A Slack assistant whose memory people can see, bound and erase."""


@main.command()
def run() -> None:
    """Run the bot."""
    import asyncio
    import signal

    from handlers.configuration import load_settings
    from handlers.logs import configure_logging
    from handlers.service import running_bot

    settings = load_settings()
    configure_logging(settings.log_level)

    async def serve() -> None:
        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        async with running_bot(settings):
            await stop.wait()

    asyncio.run(serve())


@main.command("try")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, help="The page's port. Any free one by default."
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def try_(port: int, no_browser: bool) -> None:
    """Try the bot in a local workspace, with no keys and no Slack."""
    from handlers.trial import run_trial

    run_trial(port, open_browser=not no_browser)
