"""`wipeboard export`."""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

import click

from handlers.cli.selection import select, selecting
from storage.errors import SetupError


@click.command()
@selecting
@click.option("--output", "-o", type=click.Path(path_type=Path), help="A new, private file to write to.")
@click.option("--dry-run", is_flag=True, help="Only count.")
def export(
    user: str | None,
    channel: str | None,
    message: str | None,
    mentions: bool,
    output: Path | None,
    dry_run: bool,
) -> None:
    """Print a person's, channel's or message's data as JSON.

    It lists all that `forget` would erase. What belongs to other people stands apart, for you to review.
    """
    chosen = select(user, channel, message, mentions)
    if output:  # Path.expanduser would raise for a name such as ~old.json
        output = None if str(output) == "-" else Path(os.path.expanduser(output))  # noqa: PTH111
    import asyncio

    from handlers.cli import data_requests
    from handlers.configuration import load_settings

    settings = load_settings()
    document = asyncio.run(data_requests.exported(settings, chosen))
    contents, remarks = data_requests.contents_of(document), data_requests.remarks_on(document)
    if dry_run:
        click.echo("\n".join([f"Exporting {chosen} would give {contents}.", *remarks]))
        return
    # A lone surrogate becomes a JSON escape.
    data = json.dumps(document, indent=2, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"
    if output is None:
        asyncio.run(data_requests.audit_export(settings, document))
        click.echo(data, nl=False)
    else:
        with _new_private_file(output) as file:
            asyncio.run(data_requests.audit_export(settings, document))
            file.write(data)
        click.echo(
            f"Wrote {output}, which holds {contents}. "
            "It keeps what is forgotten later, so delete it once it is handed over."
        )
    for remark in remarks:
        click.echo(remark, err=output is None)


@contextmanager
def _new_private_file(path: Path) -> Iterator[BinaryIO]:
    """It is removed again unless all of it was written."""
    try:
        with ExitStack() as undo:
            with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                undo.callback(path.unlink)
                yield file
            undo.pop_all()
    except OSError as error:
        raise SetupError(f"Cannot write {path} ({error.strerror}). Choose another name.") from None
