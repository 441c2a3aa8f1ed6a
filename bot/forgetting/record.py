"""What an erasure took, by ids and times alone: enough to do it again after a restore, and to verify it.

It is stored and journaled as JSON, so a field is never renamed, and a new one needs a default.
"""

from collections.abc import Iterable
from typing import NamedTuple

from pydantic import BaseModel

from storage.sources import ANYWHERE, Source
from storage.tables import erasures, ledger, preferences
from storage.tables.bans import Ban
from storage.tables.ledger import Entry
from storage.transaction import Tx

MENTIONS = "mentions"  # a kind of scope


class Answer(NamedTuple):
    channel: str
    ts: str  # its question's
    turn: int  # a new answer to that question has a higher one


class Horizon(NamedTuple):
    """What had been trimmed in a channel."""

    oldest_kept: tuple[float, bool]  # the time of the oldest stored message, and whether it is an answer
    aged_before: float = 0  # notes and schedules older than this had gone too
    passed_over: tuple[str, ...] = ()  # the questions that were still being answered, by ts


class Taken(BaseModel):
    subjects: set[str] = set()  # the people whom it is about
    scope: list[str] = []  # what was named, each as `kind:channel:id`
    bans: list[tuple[Ban, float]] = []  # each with the time up to which it holds
    lost_at: float | None = None  # set if the bot lost the channel, whose settings then went too
    narrow: bool = False  # answers that came from it may have stayed
    named: list[Answer] = []  # the answers that were asked for, and not just reached
    answers: list[Answer] = []  # all that were erased
    unlisted: bool = False  # further answers went, in packs that were too many to open
    replaced: list[Answer] = []  # by a new answer; the result of an approved call stayed
    searched: list[Answer] = []  # the narrow rule found no quotation in these, so they stayed
    reasoning: list[Answer] = []  # these lost only their reasoning
    tools: list[Answer] = []  # and these their tool traffic
    edited: list[Source] = []  # posts, whose wordings from before this revision went
    canvases: list[str] = []  # by file id; their old text went
    notes: list[tuple[str, str, int]] = []  # removed by themselves: the channel, the message's ts and the id
    schedules: list[str] = []  # ended by themselves
    about_me: list[tuple[str, float]] = []  # the person, and when the wording that went had been saved
    prompt: bool = False  # the channel's prompt was replaced or reset
    horizon: Horizon | None = None
    horizons: dict[str, Horizon] = {}  # by channel, for an erasure that picked from them all


class Erasure(Taken):
    id: str
    at: float  # by our clock
    actor: str
    channel: str
    reason: str
    counts: dict[str, dict[str, int]] = {}  # by channel


def save(tx: Tx, erasure: Erasure) -> None:
    erasures.add(tx, erasure.id, erasure.at, erasure.model_dump_json(exclude_defaults=True))


def save_part(tx: Tx, part: Erasure) -> None:
    """A large erasure's first part has its bans, and each later one the answers of a step."""
    erasures.add_part(tx, part.id, part.at, part.model_dump_json(exclude_defaults=True))


def find(tx: Tx, erasure_id: str) -> Erasure | None:
    """With all of its parts. One that is still under way has no counts."""
    parts = [Erasure.model_validate_json(part) for part in erasures.parts(tx, erasure_id)]
    record = erasures.find(tx, erasure_id)
    whole = next(iter(parts), None) if record is None else Erasure.model_validate_json(record)
    if whole and parts:
        whole.at = parts[0].at
        whole.answers = [answer for part in parts for answer in part.answers]
        whole.about_me = [wording for part in parts for wording in part.about_me]
    return whole


def about_me_under(tx: Tx, bans: Iterable[Ban]) -> list[tuple[str, float]]:
    people = (ban.id for ban in bans if ban[:2] == ("author", ANYWHERE))
    return [(held.person, held.at) for person in people if (held := preferences.find(tx, person))]


def answers_among(entries: Iterable[Entry]) -> list[Answer]:
    return sorted(Answer(e.channel, e.ts, e.turn or 0) for e in entries if e.kind == "answer")


def entries_of(tx: Tx, answers: Iterable[Answer]) -> set[Entry]:
    """Those that the ledger knows."""
    return {entry for each in answers if (entry := ledger.find(tx, each.channel, each.ts, "answer"))}


def scope_of(kind: str, channel: str, name: object = "") -> str:
    return f"{kind}:{channel}:{name}".rstrip(":")
