"""One line of the doctor's report."""

from collections.abc import Awaitable
from typing import Literal, NamedTuple

import click

from storage.errors import SetupError, StorageFailure


class Finding(NamedTuple):
    verdict: Literal["ok", "FAIL", "skip"]
    part: str
    detail: str


def show(finding: Finding) -> None:
    verdict, part, detail = finding
    colour = {"ok": "green", "FAIL": "red", "skip": "yellow"}[verdict]
    click.echo(f"{click.style(f'{verdict:4}', fg=colour)}  {part:10}  {detail}")


async def check(part: str, trial: Awaitable[str]) -> Finding:
    try:
        return Finding("ok", part, await trial)
    except SetupError as error:
        return Finding("FAIL", part, str(error))
    except StorageFailure as failure:
        return Finding("FAIL", part, f"The database failed ({failure}). Check its permissions and the disk.")
