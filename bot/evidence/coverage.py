"""Decides whether a stored piece falls under an erasure.

It works from the erasure's record, and shares no rule with the code that erased. The ledger can show that
a piece should have gone. It is trusted to clear a piece only if the question was answered again since.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from bot.evidence.pieces import UNKNOWN, Piece
from bot.forgetting.record import Answer, Erasure
from storage.channel_id_change import ID_CHANGED
from storage.sources import ANYWHERE, Source
from storage.tables import audit, bans, edits, gaps, inbox, ledger, reads, replies
from storage.tables.bans import Ban
from storage.transaction import Tx


class Coverage:
    def __init__(self, tx: Tx, erasure: Erasure) -> None:
        self._erasure = erasure
        self._renamed = {
            row.scope[0].removeprefix("channel:"): row.channel
            for row in audit.matching(tx, reason=ID_CHANGED, since=erasure.at)
        }
        self._channel = self._current_id(erasure.channel)
        self.bans = [
            (ban._replace(channel=self._current_id(ban.channel)), until) for ban, until in erasure.bans
        ]
        self._bans: dict[tuple[str, str], list[tuple[str, float]]] = defaultdict(list)
        for ban, until in self.bans:
            self._bans[ban.scope, ban.id].append((ban.channel, until))
        self._answers, self._tools, self._reasoning = (
            self._by_ts(answers) for answers in (erasure.answers, erasure.tools, erasure.reasoning)
        )
        self.edited = [post._replace(channel=self._current_id(post.channel)) for post in erasure.edited]
        self._untraced = {} if erasure.narrow else self._standing_reads(tx)

    def leaks(self, tx: Tx, piece: Piece) -> list[str]:
        is_covered = (
            ("file", piece.file) in self._bans
            or any(self._covers(tx, piece, source) for source in (piece.part_of, piece.copy_of) if source)
            or (piece.part_of is not None and self._was_taken_from(tx, piece, piece.part_of))
            or self._is_named(tx, piece)
        )
        return [str(piece)] if is_covered else []

    def broken_bans(self, tx: Tx) -> Iterator[str]:
        for ban, until in self.bans:
            if (reach := bans.reach_of(tx, ban)) < until:
                name = ":".join(filter(None, ban))
                yield f"{name} {'ends too early' if reach else 'is missing'}"
        for post in self.edited:
            earlier = post._replace(revision=str(_number(post.revision) - 0.001))
            if post.revision and not edits.outdated(tx, [earlier]):
                yield f"the old wording of {post.id} in {post.channel} could be read again"

    def _current_id(self, channel: str) -> str:
        """The channel's id today, since Slack may have changed it after the erasure."""
        return self._renamed.get(channel, channel)

    def _is_in(self, source: Source, channel: str) -> bool:
        """A piece whose channel is unknown counts as being in every channel."""
        return channel == ANYWHERE or self._current_id(source.channel) in (channel, UNKNOWN)

    def _by_ts(self, answers: Iterable[Answer]) -> dict[str, list[Answer]]:
        found = defaultdict(list)
        for answer in answers:
            found[answer.ts].append(answer._replace(channel=self._current_id(answer.channel)))
        return dict(found)

    def _standing_reads(self, tx: Tx) -> dict[str, int]:
        """By conversation, the first turn that is still on record as having read something erased.

        A forget that is not narrow drops these reads, so one that is left shows a reader that it missed.
        """
        standing = [
            read
            for ban, until in self.bans
            for read in reads.under(tx, ban)
            if ban.scope == "file" or float(read.source.id) <= until
        ]
        erased = [Source("answer", a.channel, a.ts, "", "") for each in self._answers.values() for a in each]
        for read in reads.of(tx, erased):
            entry = ledger.find(tx, read.source.channel, read.source.id, "answer")
            if entry and entry.traced:  # else the question has been answered anew
                standing.append(read)
        first: dict[str, int] = {}
        for read in standing:
            first[read.conversation] = min(read.turn, first.get(read.conversation, read.turn))
        return first

    def _covers(self, tx: Tx, piece: Piece, source: Source) -> bool:
        return self._is_banned(source) or (
            source.kind == "answer" and self._is_among(tx, self._answers, piece, source)
        )

    def _is_banned(self, source: Source) -> bool:
        names = [("message", source.id), ("thread", source.root), ("author", source.author), ("channel", "")]
        if source.root == UNKNOWN:
            names += [name for name in self._bans if name[0] == "thread" and name[1] <= source.id]
        return any(
            self._is_in(source, channel) and float(source.id) <= until
            for name in names
            for channel, until in self._bans.get(name, ())
        )

    def _is_among(self, tx: Tx, answers: dict[str, list[Answer]], piece: Piece, source: Source) -> bool:
        for answer in answers.get(source.id, ()):
            if self._is_in(source, answer.channel):
                entry = ledger.find(tx, answer.channel, answer.ts, "answer")
                is_later = (
                    entry is not None
                    and (entry.turn or 0) > answer.turn
                    and not piece.is_outdated
                    and (source is piece.copy_of or entry.conversation == piece.conversation)
                )
                if not is_later:
                    return True
        return False

    def _was_taken_from(self, tx: Tx, piece: Piece, source: Source) -> bool:
        """For what goes from a message that is not banned."""
        if self._is_past_the_trim(tx, piece, source):
            return True
        if source.kind == "post":
            return self._is_old_wording(piece, source) or self._is_erased_run(tx, source)
        if piece.conversation in self._untraced:
            entry = ledger.find(tx, source.channel, source.id, "answer")
            if entry is None or (entry.turn or 0) >= self._untraced[piece.conversation]:
                return True
        return (piece.what == "tool traffic" and self._is_among(tx, self._tools, piece, source)) or (
            piece.has_reasoning and self._is_among(tx, self._reasoning, piece, source)
        )

    def _is_old_wording(self, piece: Piece, source: Source) -> bool:
        if getattr(piece.content, "text", None) == "":  # a replay leaves it so, until Slack is asked
            return False
        return piece.what in ("question", "note") and any(
            post.id == source.id
            and self._is_in(source, post.channel)
            and (piece.is_outdated or _number(source.revision) < _number(post.revision))
            for post in self.edited
        )

    def _is_erased_run(self, tx: Tx, source: Source) -> bool:
        """A schedule's run has the schedule's prompt as its question."""
        entry = source.id in self._answers and ledger.find(tx, source.channel, source.id, "question")
        return bool(entry and (entry.origin, entry.state) == ("schedule", "erased"))

    def _is_past_the_trim(self, tx: Tx, piece: Piece, source: Source) -> bool:
        horizon = self._erasure.horizon
        if not (horizon and self._erasure.reason == "trim" and self._is_in(source, self._channel)):
            return False
        if piece.what in ("note", "schedule"):
            return float(source.id) < horizon.aged_before
        is_older = (float(source.id), source.kind == "answer") < horizon.oldest_kept
        if not is_older or piece.column == "inbox.text" or source.id in horizon.passed_over:
            return False
        return piece.is_outdated or not self._was_answered_since(tx, source)

    def _was_answered_since(self, tx: Tx, source: Source) -> bool:
        """A trim bans nothing, so Regenerate, Retry or an edit reads an old question from Slack again."""
        if (source.channel, source.id) in inbox.unanswered(tx).values():
            return True
        erased_at = self._erasure.at + gaps.state(tx).clock_offset
        posted = replies.in_thread(tx, source.thread)
        return any(reply.question == source.id and float(reply.ts) > erased_at for reply in posted)

    def _is_named(self, tx: Tx, piece: Piece) -> bool:
        erasure = self._erasure
        match piece.what:
            case "note":
                ts = piece.part_of and piece.part_of.id
                return any((ts, piece.key) == removed[1:] for removed in erasure.notes)
            case "schedule":
                return piece.key in erasure.schedules
            case "about me":
                return self._is_old_about_me(str(piece.key), piece.saved_at)
            case "channel's prompt":
                return self._is_old_prompt(tx, str(piece.key))
        return False

    def _is_old_about_me(self, person: str, saved_at: float) -> bool:
        went = [at for whose, at in self._erasure.about_me if whose == person]
        everywhere = (Ban("author", ANYWHERE, person), Ban("channel", ANYWHERE))
        limits = [*went, *(until for ban, until in self.bans if ban in everywhere)]
        # Its time is a guess at Slack's clock, so one that was saved just after can look a little older.
        return saved_at in went or any(saved_at < at - gaps.CLOCK_PRECISION_SECONDS for at in limits)

    def _is_old_prompt(self, tx: Tx, channel: str) -> bool:
        erasure = self._erasure
        if not (erasure.prompt or erasure.lost_at) or self._channel not in (channel, ANYWHERE):
            return False
        since = erasure.lost_at - gaps.state(tx).clock_offset if erasure.lost_at else erasure.at
        return "set prompt" not in audit.reasons_since(tx, channel, since)


def _number(revision: str) -> float:
    return float(revision or 0)
