"""One transaction's worth of erasing: it updates the ledger, counts, and queues the scrub."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from bot.agent.messages import all_text, enclosed
from bot.forgetting.trace import Reach
from bot.memory import checkpoint, gate
from bot.words import words_in
from storage.tables import conversations, inbox, ledger, notes, reads, replies
from storage.tables.conversations import Thread
from storage.tables.ledger import Entry
from storage.transaction import Tx

LANE = "erasures"


@dataclass(frozen=True)
class Cause:
    """Who asked, where and why. It ends up in the audit log, so it holds no text."""

    actor: str  # a user id, "slack" or "operator"
    channel: str
    reason: str
    receipt_to: Mapping[str, str] = field(default_factory=dict)  # opaque here; empty for no receipt
    withdraw: bool = False  # also delete the erased answers' replies from Slack
    at: float | None = None  # when it was asked for, by Slack's clock


@dataclass(frozen=True)
class Erased:
    counts: Counter[str]  # questions, answers, notes, copies, edited, tool_uses, replies
    job: int | None  # None if there is nothing to scrub and nobody waits for a receipt


class Changeset:
    def __init__(self, tx: Tx) -> None:
        self._tx = tx
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)
        self._replies: list[tuple[str, str]] = []
        self._threads: set[Thread] = set()
        self._scrubs_anyway = False

    def scrub_anyway(self) -> None:
        """A forwarded copy that waited in the inbox and was never read leaves no record, only bytes."""
        self._scrubs_anyway = True

    def count(self, channel: str, what: str, amount: int = 1) -> None:
        """Even a count of nothing asks for a scrub: trimmed text may still lie in the WAL."""
        self._counts[channel][what] += amount

    def seize(self, threads: Collection[Thread]) -> None:
        """Evicts the turns that run in these conversations, and marks their checkpoints for cleaning."""
        conversations.seize(self._tx, set(threads) - self._threads)
        for channel in {thread.channel for thread in threads}:
            self._counts.setdefault(channel, Counter())
        self._threads.update(threads)

    def entries(self, entries: Collection[Entry], *, traced: bool) -> None:
        tx = self._tx
        for entry in entries:
            self.count(entry.channel, f"{entry.kind}s", int(self._holds_text(entry)))
        answers = {(entry.thread, entry.ts) for entry in entries if entry.kind == "answer"}
        self._replies += sorted(
            (reply.channel, reply.ts)
            for reply in replies.in_threads(tx, {thread for thread, _ in answers})
            if ((reply.channel, reply.root), reply.question) in answers and not reply.withdrawn
        )
        if traced:
            reads.drop(tx, list(map(gate.source_of_entry, entries)))
        ledger.change(tx, entries, state="erased", traced=traced)

    def all_of(self, reach: Reach) -> None:
        self.seize(reach.first_turn)
        self.entries(reach.answers, traced=True)

    def quoting(self, reach: Reach, words: Collection[str], also: Collection[Entry] = ()) -> None:
        self.seize(reach.first_turn)
        texts = checkpoint.load(self._tx, reach.answers)
        quoting = {entry for entry, text in texts.items() if not words_in(all_text(text)).isdisjoint(words)}
        forwarded = {  # these outlive an answer that was trimmed
            enclosed(message)
            for conversation in conversations.holding_text(self._tx, reach.first_turn)
            for unit in checkpoint.held(self._tx, conversation).values()
            for message in unit
            if enclosed(message) and not words_in(message.text).isdisjoint(words)
        }
        quoting |= {a for a in reach.answers if a.state == "trimmed" and ("answer", a.ts) in forwarded}
        self.entries(quoting | set(also), traced=False)

    def notes(self, removed: Collection[notes.Note]) -> None:
        notes.remove(self._tx, removed)
        for note in removed:
            self.count(note.channel, "notes")

    def queue(self, cause: Cause) -> Erased:
        total = sum(self._counts.values(), Counter(replies=len(self._replies)))
        unnoticed = not self._counts and not cause.receipt_to and cause.actor == "slack"
        if unnoticed and not self._scrubs_anyway:
            return Erased(total, None)
        by_channel = self._counts or {cause.channel: Counter()}
        details: dict[str, Any] = {
            "actor": cause.actor,
            "reason": cause.reason,
            "counts": {} if unnoticed else {channel: +counts for channel, counts in by_channel.items()},
            "receipt_to": dict(cause.receipt_to),
            "withdraw": self._replies if cause.withdraw else [],
        }
        return Erased(total, inbox.add(self._tx, "erasure", LANE, Thread(cause.channel, ""), "", details))

    @staticmethod
    def _holds_text(entry: Entry) -> bool:
        return entry.state == "stored" or (entry.state == "waiting" and entry.kind == "question")
