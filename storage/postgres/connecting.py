"""Connection parameters, and failures in words that quote neither the URL nor a row."""

import re
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from storage.errors import SetupError

SCHEME = re.compile(r"postgres(ql)?(\+\w+)?://", re.IGNORECASE)  # SQLAlchemy adds a driver's name

# Without these, a server that vanishes would hold a call for as long as TCP keeps trying.
DEFAULTS = {
    "application_name": "wipeboard",
    "connect_timeout": 5,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,
}

MALFORMED = (
    "WIPEBOARD_DATABASE_URL must look like postgresql://user:password@host:5432/database, "
    "with characters such as @, / and % in the password percent-encoded."
)
CAUSES = {
    "password": "PostgreSQL refused the user name or password",
    "does not exist": "PostgreSQL has no such database or user",
    "pg_hba.conf": "PostgreSQL does not admit this host or user (see its pg_hba.conf)",
    "SSL": "No secure connection to PostgreSQL could be made (see sslmode)",
    "too many": "PostgreSQL has no free connection",
}


def parameters(url: str) -> dict[str, Any]:
    url = url.strip()
    if not (scheme := SCHEME.match(url)):
        raise SetupError(MALFORMED)
    try:
        given = conninfo_to_dict(f"postgresql://{url[scheme.end() :]}")
    except (psycopg.Error, ValueError):
        raise SetupError(MALFORMED) from None
    # After a bare @ or /, the rest of a password would be read as the host and sent to a name server.
    host, port, name = (str(given.get(part, "")) for part in ("host", "port", "dbname"))
    if "@" in host + name or not re.fullmatch(r"[\d,]*", port):
        raise SetupError(MALFORMED)
    return DEFAULTS | given | {"client_encoding": "utf8"}


def refusal(error: BaseException) -> SetupError:
    """The driver's own message is left out: in a mistyped URL, any part that it quotes may be secret."""
    cause = next((cause for sign, cause in CAUSES.items() if sign in str(error)), "Cannot reach PostgreSQL")
    return SetupError(f"{cause}. Check WIPEBOARD_DATABASE_URL and the server.")


def reason(error: BaseException) -> str:
    """The kind of failure, such as `DiskFull`. The server's message may quote a row."""
    return type(getattr(error, "orig", error)).__name__
