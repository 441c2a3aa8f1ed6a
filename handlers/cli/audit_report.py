"""The audit log as a table for people, or whole as CSV and JSON."""

from collections.abc import Mapping
from datetime import UTC, datetime

from bot.settings import Settings
from handlers.cli.reports import aligned, as_csv, as_json, day_from, first_few, utc
from handlers.stores import existing_store
from storage.sources import ANYWHERE
from storage.tables import audit
from storage.tables.audit import Record

COLUMNS = ("time", "erasure", "actor", "channel", "reason", "subjects", "scope", "counts")
NAMED_IN_A_TABLE = 2


async def report(
    settings: Settings, user: str | None, channel: str | None, since: str | None, form: str
) -> str:
    first = None if since is None else day_from("--since", since)
    start = datetime.fromisoformat(first).replace(tzinfo=UTC).timestamp() if first else None
    async with existing_store(settings) as store:
        records = await store.read(audit.matching, user=user, channel=channel, since=start)
    if form == "json":
        return as_json({"user": user, "channel": channel, "since": first, "rows": [*map(_fields, records)]})
    if form == "csv":
        return as_csv(COLUMNS, (_fields(record) | _flat(record) for record in records))
    if not records:
        return "No audit rows match.\n" if user or channel or first else "The audit log is empty.\n"
    headings = ["Time (UTC)", *map(str.capitalize, COLUMNS[1:])]
    return "\n".join(aligned([headings, *map(_cells, records)], left=len(COLUMNS))) + "\n"


def _fields(record: Record) -> dict[str, object]:
    return {name: getattr(record, name, None) for name in COLUMNS} | {
        "time": datetime.fromtimestamp(record.at, UTC).isoformat(timespec="seconds"),
        "erasure": record.erasure or None,
        "channel": None if record.channel == ANYWHERE else record.channel,
    }


def _flat(record: Record) -> dict[str, object]:
    lists = {"subjects": " ".join(record.subjects), "scope": " ".join(record.scope)}
    return {**lists, "counts": _pairs(record.counts)}


def _cells(record: Record) -> list[str]:
    named = (first_few(names, NAMED_IN_A_TABLE) for names in (record.subjects, record.scope))
    cells = (record.erasure, record.actor, record.channel, record.reason, *named, _pairs(record.counts))
    return [utc(record.at), *(cell or "-" for cell in cells)]


def _pairs(counts: Mapping[str, int]) -> str:
    return " ".join(f"{what}={amount}" for what, amount in sorted(counts.items()))
