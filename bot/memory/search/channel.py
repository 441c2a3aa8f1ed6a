"""One channel's messages in the index: who is whose neighbour, and which match best."""

import itertools
from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from bot.agent.lines import MENTION
from storage.message_terms import Document, MessageTerms
from storage.tables.ledger import Entry
from storage.tables.ledger_spans import Span, Version

OVERHEAD = 500  # a message counts as so many characters more, for what is kept about it
NEIGHBOUR_CHARACTERS = 500  # the nearest ones; a long answer would drown its question's own words
BARE_CHARACTERS = 40  # a neighbour as short as "Noted." says little, so the one beyond it counts too
RANKED = 200
NAMED_SPEAKER = 1.5  # a factor, since BM25 gives no weight to a speaker who wrote half of the messages
ALWAYS_KEPT, WEAK = 5, 0.2  # later matches are dropped if they have less than this share of the best score


@dataclass(slots=True)
class Message:
    entry: Entry
    text: str  # empty in a damaged conversation, which is thus not opened again by every search
    row: int
    before: tuple[str, ...] | None = None  # its neighbours' texts as they are indexed; None if it is not
    after: tuple[str, ...] = ()

    @property
    def speaker(self) -> str:
        return self.entry.author if self.entry.kind == "question" else ""

    @property
    def people(self) -> list[str]:
        return [self.entry.author, *MENTION.findall(self.text)]

    @property
    def document(self) -> Document:
        before, after = " ".join(self.before or ()), " ".join(self.after)
        neighbours = f"{before[-NEIGHBOUR_CHARACTERS:]} {after[:NEIGHBOUR_CHARACTERS]}"
        return Document(self.speaker, self.text, neighbours)


class ChannelIndex:
    """For one thread at a time."""

    def __init__(self, most_characters: int) -> None:
        self.characters = 0
        self.since = 0.0  # older messages did not fit
        self._most_characters = most_characters
        self._terms = MessageTerms()
        self._needs_purge = False
        self._spans: Sequence[Span] = ()
        self._unread: set[Version] = set()
        self._messages: dict[Version, Message] = {}
        self._rows: dict[int, Message] = {}
        self._conversations: defaultdict[str, list[Message]] = defaultdict(list)  # each in order
        self._people = Counter[str]()
        self._newest = 0.0
        self._newer_rows, self._older_rows = itertools.count(1), itertools.count(0, -1)

    def close(self) -> None:
        self._terms.close()

    def follow(self, spans: Sequence[Span]) -> None:
        """Drops what the ledger no longer lists in that version, and notes what is new."""
        old, new = _only_in(self._spans, spans), _only_in(spans, self._spans)
        self._spans = spans
        self._unread -= old - new
        self._unread |= {version for version in new - old if version.entry.at >= self.since}
        self._remove(old - new)

    def unread(self, except_turns: Collection[str]) -> list[list[Version]]:
        """The messages whose text is lacking, by conversation, newest first.

        A conversation that lacks only turns which the search will pass over is not worth opening.
        """
        found = defaultdict(list)
        for version in sorted(self._unread, key=lambda version: -version.entry.at):
            found[version.entry.conversation].append(version)
        return [some for some in found.values() if any(v.entry.ts not in except_turns for v in some)]

    def add(self, texts: Mapping[Version, str]) -> None:
        added = []
        for version in sorted(self._unread.intersection(texts), key=lambda version: version.entry.at):
            # A channel is read backwards and then grows forwards. This keeps rows roughly in order of time.
            rows = self._newer_rows if version.entry.at >= self._newest else self._older_rows
            self._newest = max(self._newest, version.entry.at)
            message = Message(version.entry, texts[version], next(rows))
            self._unread.remove(version)
            self._messages[version] = message
            self.characters += len(message.text) + OVERHEAD
            if message.text:
                self._rows[message.row] = message
                self._people.update(message.people)
                insort(self._conversations[message.entry.conversation], message, key=_order)
                added.append(message)
        self._reindex(added, {})
        if self.characters > self._most_characters:
            self._drop_oldest()

    def purge(self) -> None:
        if self._needs_purge:
            self._terms.purge()
            self._needs_purge = False

    def people(self) -> list[str]:
        """Those who speak or are mentioned, the most frequent first."""
        return [user for user, count in self._people.most_common() if count]

    def search(
        self,
        terms: Sequence[str],
        named: Mapping[str, Collection[str]],
        limit: int,
        except_turns: Collection[str],
    ) -> list[Message]:
        """`named` are the people whom the terms name, each with the terms of their name."""
        # Beside a topic, a name only sorts the matches. Otherwise all that the person ever said would match.
        has_topic = bool(set(terms).difference(*named.values()))
        terms, bonus = (terms, [*named]) if has_topic else ([*terms, *named], [])
        passed_over = 2 * len(except_turns)
        rows = self._terms.best(
            terms, max(RANKED, limit) + passed_over, bonus=bonus, enough=limit + passed_over
        )
        scores = {
            row: score * (NAMED_SPEAKER if self._rows[row].speaker in named else 1)
            for row, score in rows.items()
            if self._rows[row].entry.ts not in except_turns
        }
        best: dict[tuple[str, str], Message] = {}  # what someone has said twice is shown once
        top = max(scores.values(), default=0)
        for row in sorted(scores, key=lambda row: (scores[row], self._rows[row].entry.at), reverse=True):
            if len(best) >= limit or (len(best) >= ALWAYS_KEPT and scores[row] < WEAK * top):
                break
            message = self._rows[row]
            best.setdefault((message.speaker, message.text), message)
        return list(best.values())

    def _drop_oldest(self) -> None:
        room = self._most_characters * 0.9  # so that the next message does not set this off again
        for message in sorted(self._messages.values(), key=_order, reverse=True):
            room -= len(message.text) + OVERHEAD
            if room < 0:
                self.since = message.entry.at + 1e-6
                break
        self._unread = {version for version in self._unread if version.entry.at >= self.since}
        self._remove([version for version in self._messages if version.entry.at < self.since])

    def _remove(self, versions: Iterable[Version]) -> None:
        gone = [self._messages.pop(version) for version in versions if version in self._messages]
        self.characters -= sum(len(message.text) + OVERHEAD for message in gone)
        gone = [message for message in gone if message.text]
        for message in gone:
            del self._rows[message.row]
            self._people.subtract(message.people)
            others = self._conversations[message.entry.conversation]
            del others[bisect_left(others, _order(message), key=_order)]
            if not others:
                del self._conversations[message.entry.conversation]
        self._reindex(gone, {message.row: message.document for message in gone})
        self._needs_purge |= bool(gone)

    def _reindex(self, changed: Iterable[Message], removed: dict[int, Document]) -> None:
        """Gives new neighbours to those near the messages that have come or gone."""
        near: set[tuple[str, int]] = set()
        for message in changed:
            others = self._conversations.get(message.entry.conversation, [])
            at = bisect_left(others, _order(message), key=_order)
            near.update(
                (message.entry.conversation, n) for n in range(max(at - 2, 0), min(at + 3, len(others)))
            )
        added = {}
        for conversation, at in near:
            others = self._conversations[conversation]
            message = others[at]
            before = _nearest(others[max(at - 2, 0) : at][::-1])[::-1]
            after = _nearest(others[at + 1 : at + 3])
            if (before, after) != (message.before, message.after):
                if message.before is not None:
                    removed[message.row] = message.document
                message.before, message.after = before, after
                added[message.row] = message.document
        if removed or added:
            self._terms.change(removed, added)


def _order(message: Message) -> tuple[float, str, bool]:
    return message.entry.at, message.entry.ts, message.entry.kind == "answer"


def _nearest(side: Sequence[Message]) -> tuple[str, ...]:
    is_bare = side and len(side[0].text) < BARE_CHARACTERS
    return tuple(message.text for message in side[: 2 if is_bare else 1])


def _only_in(spans: Sequence[Span], others: Sequence[Span]) -> set[Version]:
    shared = set(map(id, others))
    return {version for span in spans if id(span) not in shared for version in span.versions}
