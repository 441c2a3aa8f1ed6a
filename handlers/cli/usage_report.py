"""`wipeboard usage`: a table for people, or CSV and JSON with exact amounts."""

from collections.abc import Mapping, Sequence

from bot.channels.spending import grouped, has_no_price
from bot.money.dollars import plain, rounded
from bot.settings import Settings
from handlers.cli.reports import aligned, as_csv, as_json, day_from
from handlers.stores import existing_store
from storage.errors import SetupError
from storage.tables import usage
from storage.tables.usage import Usage, total

Groups = Mapping[tuple[str, ...], Usage]

_HEADINGS = ("Answers", "Input", "Cache read", "Cache write", "Output", "Cost")


async def report(
    settings: Settings, since: str, until: str | None, channel: str | None, by: Sequence[str], form: str
) -> str:
    first, last = day_from("--since", since), day_from("--until", until or "today")
    if first > last:
        raise SetupError(f"The period would begin on {first} and end before that, on {last}.")
    async with existing_store(settings) as store:
        entries = await store.read(usage.entries, first, last, channel)
    by = list(dict.fromkeys(by))
    groups = grouped(entries, lambda entry: tuple(getattr(entry, name) or "unknown" for name in by))
    if "day" in by:
        groups = dict(sorted(groups.items(), key=lambda group: group[0][by.index("day")]))
    if form == "table":
        period = f"from {first} to {last} (UTC) in {channel or 'all channels and DMs'}"
        return f"Usage {period}\n\n{_table(groups, by)}\n" if groups else f"No usage {period}.\n"
    rows = [dict(zip(by, key, strict=True)) | _fields(used) for key, used in groups.items()]
    if form == "json":
        heading = {"since": first, "until": last, "channel": channel}
        return as_json(heading | {"rows": rows, "total": _fields(total(*groups.values()))})
    return as_csv([*by, *_fields(Usage())], rows)


def _fields(used: Usage) -> dict[str, object]:
    counts = used._asdict()
    return (
        {"answers": counts.pop("turns")}
        | counts
        | {"dollars": None if has_no_price(used) else plain(used.dollars)}
    )


def _table(groups: Groups, by: Sequence[str]) -> str:
    whole = total(*groups.values())
    rows = [
        [*map(str.capitalize, by), *_HEADINGS],
        *([*key, *_cells(used)] for key, used in groups.items()),
        ["Total", *[""] * (len(by) - 1), *_cells(whole)],
    ]
    lines = [*aligned(rows, left=len(by)), "", "Cached tokens are part of the input."]
    if whole.unpriced_tokens:
        lines.append(f"The cost leaves out {whole.unpriced_tokens:,} tokens whose price is unknown.")
    if whole.estimated_tokens:
        lines.append(f"{whole.estimated_tokens:,} tokens are estimated, since the provider sent no count.")
    return "\n".join(lines)


def _cells(used: Usage) -> list[str]:
    counts = (
        used.turns,
        used.input_tokens,
        used.cache_read_tokens,
        used.cache_write_tokens,
        used.output_tokens,
    )
    cost = rounded(used.dollars) + (" + unknown" if used.unpriced_tokens else "")
    return [*(f"{count:,}" for count in counts), "unknown" if has_no_price(used) else cost]
