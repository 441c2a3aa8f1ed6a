"""One transaction's worth of erasing: it evicts turns, updates the ledger, counts, and queues the scrub."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from bot.forgetting import record, trace
from bot.forgetting.disclosure import FORGET_ME, ByChannel
from bot.forgetting.record import Erasure, Taken, answers_among
from bot.memory import waiting
from bot.memory.places import Counts
from bot.memory.places.schedules import end
from storage.outcomes import Outcome
from storage.sources import Thread
from storage.tables import conversations, erasures, inbox, ledger, reads, replies, runs, schedules
from storage.tables.ledger import Entry
from storage.transaction import Tx


@dataclass(frozen=True)
class Cause:
    """Who asked, where and why. It ends up in the audit log, so it holds no text."""

    actor: str  # a user id, "operator", or for an event "slack" or "workspace"
    channel: str
    reason: str
    receipt_to: Mapping[str, str] = field(default_factory=dict)  # for the handlers; empty for no receipt
    withdraw: bool = False  # also delete the erased answers' replies from Slack
    at: float | None = None  # when it was asked for, by Slack's clock

    @property
    def asked_by(self) -> str | None:
        """The person or "operator". None if Slack reported a deletion."""
        return None if self.actor in ("slack", "workspace") else self.actor

    def audited(self, counts: ByChannel) -> dict[str, dict[str, int]]:
        """Its own channel has a row even if only others lost text, or the gap would tell that they did."""
        by_channel: dict[str, dict[str, int]] = {channel: +Counter(each) for channel, each in counts.items()}
        if not by_channel or (self.receipt_to and self.reason != FORGET_ME):
            by_channel.setdefault(self.channel, {})
        return by_channel


@dataclass(frozen=True)
class Erased:
    counts: Counter[str]  # questions, answers, notes, schedules, copies, edited, tool_uses, replies
    job: int | None  # None if there is nothing to scrub and nobody waits for a receipt
    by_channel: Mapping[str, Counter[str]]
    id: str = ""  # empty if it concerned nothing that memory knows, and so gets no audit row
    is_large: bool = False  # it has only been queued, so nothing is counted


class Changeset:
    def __init__(self, tx: Tx) -> None:
        self.taken = Taken()  # `erase` notes the answers; the caller notes all else that it takes
        self._tx = tx
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)
        self._replies: list[tuple[str, str]] = []
        self._evicted: set[str] = set()
        self._erased: set[tuple[str, str, str]] = set()
        self._scrubs_anyway = False

    @property
    def by_channel(self) -> Mapping[str, Counter[str]]:
        return self._counts

    def scrub_anyway(self) -> None:
        """Even if nothing is counted, since a copy that left the inbox unread is still in the WAL."""
        self._scrubs_anyway = True

    def count(self, counts: Counts) -> None:
        """Even a count of 0 asks for a scrub, since trimmed text may still lie in the WAL."""
        for (channel, what), amount in counts.items():
            self._counts[channel][what] += amount

    def evict(self, conversation_ids: Collection[str]) -> None:
        """Ends their running turns, and marks their checkpoints for cleaning. Call it before `erase`."""
        new = set(conversation_ids) - self._evicted
        conversations.evict(self._tx, new)
        for conversation in conversations.among(self._tx, new):
            self._counts.setdefault(conversation.channel, Counter())
        self._evicted |= new

    def erase(self, entries: Collection[Entry], *, traced: bool) -> None:
        """`traced` if all that came from them is erased too, so that no later forget need follow them."""
        tx = self._tx
        entries = [e for e in self._with_runs(entries) if (e.channel, e.ts, e.kind) not in self._erased]
        # A run has its heading in Slack even before it has an answer.
        answers = {(e.thread, e.ts) for e in entries if e.kind == "answer" or e.origin == "schedule"}
        self._replies += sorted(
            (reply.channel, reply.ts)
            for reply in replies.in_threads(tx, {thread for thread, _ in answers})
            if ((reply.channel, reply.root), reply.question) in answers and not reply.withdrawn
        )
        if traced:
            reads.drop(tx, [entry.source for entry in entries])
        self.mark_erased(entries, traced=traced)

    def mark_erased(self, entries: Collection[Entry], *, traced: bool) -> None:
        """Just these rows. For a large erasure, which deals with their readers itself."""
        tx = self._tx
        self._erased |= {(entry.channel, entry.ts, entry.kind) for entry in entries}
        for entry in entries:
            is_waiting = entry.state == "waiting" and entry.kind == "question"
            self._counts[entry.channel][f"{entry.kind}s"] += is_waiting or entry.state == "stored"
            for job in waiting.jobs_for(tx, entry) if is_waiting and entry.origin == "schedule" else ():
                inbox.change(tx, job.id, text=None, outcome=Outcome.WITHDRAWN)
        self.taken.answers += answers_among(entries)
        ledger.change(tx, entries, state="erased", traced=traced)

    def _with_runs(self, entries: Collection[Entry]) -> set[Entry]:
        """Even under the narrow rule, a schedule's runs go whole with the answer that made it."""
        asked = runs.made_by(self._tx, [entry.source for entry in entries if entry.kind == "answer"])
        asked += [entry for entry in entries if (entry.kind, entry.origin) == ("question", "schedule")]
        reach = trace.follow(self._tx, trace.own_turns(asked))
        self.evict(reach.first_turn)
        return {*entries, *reach.answers}

    def queue(self, cause: Cause) -> Erased:
        self.end_schedules(cause.actor)
        total = sum(self._counts.values(), Counter(replies=len(self._replies)))
        posted = Counter(channel for channel, _ in self._replies)
        split = {
            channel: counts + Counter(replies=posted[channel]) for channel, counts in self._counts.items()
        }
        # Most of Slack's deletions and edits concern nothing that memory knows, and get no audit row.
        if not (self._counts or self.taken.unlisted or cause.receipt_to) and cause.actor == "slack":
            return Erased(total, self.queue_scrub(cause, None) if self._scrubs_anyway else None, split)
        erasure = Erasure(
            id=erasures.new_id(),
            at=self._tx.now,
            actor=cause.actor,
            channel=cause.channel,
            reason=cause.reason,
            counts=cause.audited(self._counts),
            **dict(self.taken),
        )
        record.save(self._tx, erasure)
        return Erased(total, self.queue_scrub(cause, erasure), split, erasure.id)

    def queue_replayed(self, erasure: Erasure) -> None:
        """For a replay. The audit rows are those of the first time, if it got that far."""
        self.end_schedules(erasure.actor)
        cause = Cause(erasure.actor, erasure.channel, erasure.reason)
        if erasure.bans and erasures.find(self._tx, erasure.id) is None:  # a large one, which never ended
            erasure = erasure.model_copy(update={"counts": cause.audited(self._counts), "at": self._tx.now})
            record.save(self._tx, erasure)
        self.queue_scrub(cause, erasure)

    def end_schedules(self, actor: str) -> None:
        answers = [(channel, ts) for channel, ts, kind in self._erased if kind == "answer"]
        self.count(end(self._tx, schedules.made_by(self._tx, answers), "forgotten", asked_by=actor))

    def queue_scrub(self, cause: Cause, erasure: Erasure | None) -> int:
        details: dict[str, Any] = {
            "actor": cause.actor,
            "reason": cause.reason,
            "counts": {},
            "receipt_to": dict(cause.receipt_to),
            "withdraw": self._replies if cause.withdraw else [],
        }
        if erasure:
            details |= erasure.model_dump(mode="json", include={"id", "counts", "subjects", "scope"})
        return inbox.add(self._tx, "erasure", inbox.ERASURES, Thread(cause.channel, ""), "", details)
