"""`wipeboard verify ID`: the statement for an auditor."""

import textwrap
import time
from collections import Counter
from datetime import UTC, datetime

from pydantic import ValidationError

from bot.backups import clear_by
from bot.evidence.verification import Verification, verify
from bot.forgetting import record
from bot.forgetting.record import MENTIONS, Erasure
from bot.settings import Settings
from handlers.cli.data_requests import on_backups
from handlers.cli.reports import checked, first_few, utc
from handlers.configuration import database_url
from handlers.listeners.wording import counted, in_words
from handlers.stores import journal_folders, open_as_found
from storage import backup_folder
from storage.errors import SetupError
from storage.journal import Line
from storage.journal.files import look_up
from storage.opening import require_store
from storage.sources import ANYWHERE
from storage.tables import erasures, identity

WIDTH, NAMED = 100, 20
_ACTORS = {"slack": "Slack (an event)", "workspace": "Slack (an event)", "operator": "the operator"}
_OUT_OF_REACH = (
    "Slack's own copy, with the bot's replies",
    "what the model provider, a tool's service or tracing had already received",
    "exports, and backups other than the daily ones",
    "what someone retyped or pasted",
    "freed disk blocks, snapshots, swap and the memory of processes",
)
_ON_POSTGRES = "PostgreSQL's own files until it vacuums and recycles its WAL, WAL archives, and their copies"


async def statement(settings: Settings, typed: str) -> tuple[str, bool]:
    """The text, and whether the erasure has held."""
    if (erasure_id := erasures.id_from(typed)) is None:
        raise SetupError(
            "That is no erasure's id. One looks like 7K2M-9QX4-AB3D; `wipeboard audit` lists them."
        )
    require_store(settings.data_dir, database_url(settings))
    async with open_as_found(settings) as store:
        bot_user = (await store.read(identity.state)).bot_user
        journals = {folder: look_up(folder, bot_user, erasure_id) for folder in journal_folders(settings)}
        try:
            erasure = await store.read(record.find, erasure_id) or _journaled(*journals.values())
        except ValidationError:
            raise SetupError(f"The record of {erasure_id} is damaged, so it cannot be verified.") from None
        if erasure is None:
            raise SetupError(f"No erasure has the id {erasure_id}. `wipeboard audit` lists them.")
        found = await verify(store, erasure)
        out_of_reach = _OUT_OF_REACH if store.database.scrubs_files else (*_OUT_OF_REACH, _ON_POSTGRES)
    holding = " and ".join(str(folder) for folder, line in journals.items() if line)
    lacking = [
        f"not in {folder}, so a restore could undo it" for folder, line in journals.items() if not line
    ]
    lines = [
        f"Erasure {erasure.id}: {'VERIFIED' if found.has_held else 'FAILED'}",
        "",
        *_facts(erasure),
        "",
        *_checks(found),
        *checked(
            "Journal",
            f"It is in the journal in {holding}." if holding else "No journal has it.",
            lacking,
            "WARN",
        ),
        *_backups(settings, erasure),
        "",
        *_list("Not covered by this check:", _limits(erasure)),
        *_list("Out of Wipeboard's reach:", out_of_reach),
    ]
    return "\n".join(lines).rstrip(), found.has_held


def _journaled(*lines: Line | None) -> Erasure | None:
    return next((Erasure.model_validate(line.data) for line in lines if line), None)


def _facts(erasure: Erasure) -> list[str]:
    total = sum(map(Counter, erasure.counts.values()), Counter[str]())
    channels = sorted(channel for channel, counts in erasure.counts.items() if counts and channel != ANYWHERE)
    erased = in_words(total) or ("a channel's prompt" if erasure.prompt else "no stored text")
    facts = {
        "Reason": erasure.reason,
        "Asked by": _ACTORS.get(erasure.actor, erasure.actor),
        "Erased at": f"{utc(erasure.at)} UTC",
        "About": first_few(sorted(erasure.subjects), NAMED) or "nobody in particular",
        "Scope": first_few(erasure.scope, NAMED) or "nothing that was stored",
        "Erased": f"{erased}, in {first_few(channels, NAMED)}" if channels else erased,
        "Checked at": f"{utc(time.time())} UTC",
    }
    return [
        textwrap.fill(fact, WIDTH, initial_indent=f"{name:<12}", subsequent_indent=" " * 12)
        for name, fact in facts.items()
    ]


def _checks(found: Verification) -> list[str]:
    leaks = "These fall under it:" if found.leaks else "None falls under it."
    standing = f"{found.bans - len(found.broken_bans):,} of {found.bans:,} in force."
    return [
        *checked("Text", f"Examined {counted(found.pieces, 'stored item')}. {leaks}", found.leaks),
        *checked("Bans", standing if found.bans else "This kind of erasure sets none.", found.broken_bans),
        *checked("Finished", "No:" if found.unfinished else "Yes, and audited.", found.unfinished),
        *checked("Readable", "Damaged, and not checked:" if found.damage else "No damage.", found.damage),
    ]


def _backups(settings: Settings, erasure: Erasure) -> list[str]:
    day = clear_by(settings, erasure.at)
    if not (day and settings.backup_dir):
        return checked("Backups", on_backups(settings, erasure.at), [], success="-")
    try:
        older = backup_folder.taken_by(settings.backup_dir, datetime.fromtimestamp(erasure.at, UTC))
    except OSError as error:
        return checked(
            "Backups", "Unknown:", [f"cannot read {settings.backup_dir} ({error.strerror})"], "WARN"
        )
    if not older:
        return checked("Backups", f"None from before it is left in {settings.backup_dir}.", [])
    if datetime.now(UTC).date() >= day:
        overdue = [f"{path} is still there" for path in older]
        return checked("Backups", f"They should have been clear by {day} (UTC):", overdue, "WARN")
    waiting = f"{counted(len(older), 'backup')} from before it may hold the text. Clear by {day} (UTC)."
    return checked("Backups", waiting, [], success="wait")


def _limits(erasure: Erasure) -> list[str]:
    has_old_wording = erasure.edited or erasure.about_me or erasure.prompt or erasure.canvases
    limits = {
        "the words themselves, which the record does not hold; `wipeboard verify --text` searches the "
        "files' bytes and the store for them": True,
        "whether a reworded text, or a copy of it, still has its old words": has_old_wording
        and not erasure.bans,
        "their name in plain words, since mentions were found by the member id": any(
            scope.startswith(MENTIONS) for scope in erasure.scope
        ),
        "answers that paraphrase it, which the narrow rule leaves": erasure.narrow,
        "the messages can be read from Slack again, since they are not banned": erasure.reason
        in ("trim", "note removed"),
    }
    return [limit for limit, applies in limits.items() if applies]


def _list(heading: str, items: tuple[str, ...] | list[str]) -> list[str]:
    return [
        heading,
        *(textwrap.fill(i, WIDTH, initial_indent="- ", subsequent_indent="  ") for i in items),
        "",
    ]
