"""PostgreSQL's own programs, and `pg_dump`."""

import os
import re
import shutil
import subprocess
import threading
from binascii import unhexlify
from collections.abc import Iterator
from pathlib import Path

import psycopg
from psycopg.conninfo import make_conninfo

from storage import programs
from storage.errors import SetupError
from storage.postgres import connecting

# Debian and Red Hat install each version in a folder of its own, which is not on the PATH.
VERSIONED = ("/usr/lib/postgresql/{}/bin", "/usr/pgsql-{}/bin")
# Its messages may quote a row or the URL, so only these are passed on.
CAUSES = ("No space left", "quota exceeded", "File too large", "permission denied", "connection")


def find_program(name: str, url: str) -> str:
    """One that is at least as new as the server. Raises SetupError."""
    try:
        with psycopg.connect(**connecting.parameters(url)) as server:
            needed = server.info.server_version // 10_000
    except (psycopg.Error, UnicodeError) as error:
        raise connecting.refusal(error) from None
    paths = (None, *(folder.format(needed) for folder in VERSIONED))
    found = {program: _version(program) for path in paths if (program := shutil.which(name, path=path))}
    for program, version in found.items():
        if version >= needed:
            return program
    newest = max(found.values(), default=0)
    problem = f"is version {newest}, which is older than the server" if newest else "is not installed"
    raise SetupError(
        f"{name} {problem}. Install PostgreSQL's client programs, version {needed} or newer, on the PATH."
    )


def dump(url: str, target: Path, stop: threading.Event) -> None:
    program, parameters = find_program("pg_dump", url), connecting.parameters(url)
    # Every user of the machine can read a program's arguments.
    environment = {**os.environ, "LC_ALL": "C"}
    if password := parameters.pop("password", None):
        environment["PGPASSWORD"] = password
    if "sslpassword" in parameters:
        raise SetupError(
            "pg_dump would show sslpassword to every user of this machine. "
            "Move it from WIPEBOARD_DATABASE_URL to a service file (PGSERVICE)."
        )
    options = ["--format=custom", "--no-password", f"--file={target}"]
    command = [program, *options, f"--dbname={make_conninfo(**parameters)}"]
    if complaint := programs.run(command, environment, stop):
        cause = next((f" ({cause.lower()})" for cause in CAUSES if cause in complaint), "")
        raise SetupError(f"pg_dump failed{cause}. Check the disk, and the log of the database server.")


def rows_in(path: Path, url: str) -> Iterator[bytes]:
    """The lines of a dump's data, with binary values as they are stored. Raises OSError."""
    try:
        command = [find_program("pg_restore", url), "--data-only", "--file=-", str(path.absolute())]
    except SetupError:
        raise OSError(0, "pg_restore is missing or too old") from None
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as program:
        for line in program.stdout or ():
            yield re.sub(rb"\\\\x((?>(?:[0-9a-f]{2})+))", lambda value: unhexlify(value[1]), line)
    if program.returncode:
        raise OSError(0, "pg_restore cannot read it")


def _version(program: str) -> int:
    """0 for one that does not run."""
    try:
        said = subprocess.run([program, "--version"], capture_output=True, check=False).stdout
    except OSError:
        return 0
    return int(number[1]) if (number := re.search(rb"\(PostgreSQL\) (\d+)", said)) else 0
