"""`wipeboard doctor --live`: tries what the bot assumes about Slack, in a real channel."""

import asyncio
from contextlib import suppress

import click

from bot.settings import Settings
from handlers.cli.doctor.finding import Finding, show
from handlers.cli.doctor.live.run import perform, prepare

INTERRUPTED = 130  # as a shell reports Ctrl-C

PLAN = """\
As the bot, this will post in that {kind}:
  - one message that says that it is a test;
  - in its thread, three answers, an approval card, a small text file and a blank PDF;
  - one more answer after the thread is deleted, which may show in the channel for a moment.
It mentions no person, and deletes all of it again, also after Ctrl-C. Members may see it meanwhile.
"""


def try_live(settings: Settings, channel: str, *, ask: bool) -> int:
    """Returns the exit status. The report goes to standard output, and all else to standard error."""
    preflight = asyncio.run(prepare(settings, channel))
    click.echo(PLAN.format(kind=preflight.place.kind), err=True)
    if ask:
        click.confirm("Go on?", abort=True, err=True)
    verdicts = set()

    def report(finding: Finding) -> None:
        verdicts.add(finding.verdict)
        with suppress(OSError):  # a closed pipe or terminal must not stop the clean-up
            show(finding)

    if not asyncio.run(perform(settings, preflight, report)):
        return INTERRUPTED
    return int("FAIL" in verdicts)
