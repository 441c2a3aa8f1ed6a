"""What memory should hold, in plain lists and sets. It shares no code with the bot.

Every text is a set of markers. What a conversation read is taken from the requests that the model received.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from tests.forgetting.leaks import disguised


def legible(token):
    """As written, and as the model quotes it: in capitals, which tells a quotation from a read."""
    return {token, token.upper()}


def forms(token):
    return {*legible(token), disguised(token)}


@dataclass(eq=False)
class Thing:
    """A question, an answer, someone's post or a file."""

    kind: str
    thread: tuple[str, str]  # channel and root
    author: str
    markers: list[str]  # its own; an edit adds one
    message: object = None  # in Slack
    conversation: tuple[str, str] | None = None  # of a question or an answer; named after its first thread
    turn: int | None = None  # the one that first read a question, or that wrote an answer
    answer: "Thing | None" = None  # a question's latest
    text: set[str] = field(default_factory=set)  # of an answer, with its tool traffic
    enclosures: dict["Thing", set[str]] = field(default_factory=dict)
    stored: bool = False
    forgotten: bool = False
    traced: bool = False

    @property
    def channel(self):
        return self.thread[0]

    @property
    def marker(self):
        return self.markers[-1]

    def __str__(self):
        flags = [name for name in ("stored", "forgotten", "traced") if getattr(self, name)]
        return " ".join([self.kind, *self.thread, f"turn {self.turn}", *self.markers, *flags])

    def held(self):
        own = self.text if self.kind == "answer" else {self.marker}
        return own.union(*self.enclosures.values()) if self.stored else set()


class Memory:
    def __init__(self, keep):
        self.keep = keep
        self.things = []  # oldest first
        self.turn = 0
        self.kept_in_order = []  # questions and answers, as they were stored
        self.main_box = None  # the conversation that the DM goes on with
        self.notes = {}  # the marker kept, by the thing that it came from
        self.first_read = defaultdict(dict)  # the turn, by conversation and thing
        self.dead = set()  # may never again be seen anywhere
        self.trimmed = set()  # may lie in the files until the next scrub

    def of(self, *kinds, **fields):
        return [
            thing
            for thing in self.things
            if thing.kind in kinds and all(getattr(thing, name) == value for name, value in fields.items())
        ]

    def files_of(self, thing):
        shared = getattr(thing.message, "files", ())
        return [file for file in self.of("file", forgotten=False) if file.message in shared]

    def held(self):
        return set(self.notes.values()).union(*(thing.held() for thing in self.things))

    def begin(self, question):
        self.turn += 1
        if question.conversation is None:
            question.conversation, question.turn = self._conversation_of(question.thread), self.turn
        if not question.stored:
            self._store(question)

    def is_newest(self, question):
        return self.of("question", conversation=question.conversation, forgotten=False)[-1:] == [question]

    def note_request(self, question, tokens):
        for thing in self.things:
            if not tokens.isdisjoint(thing.markers):
                self.first_read[question.conversation].setdefault(thing, self.turn)

    def add_answer(self, question, answer):
        self.things.insert(self.things.index(question) + 1, answer)
        question.answer = answer
        self._store(answer)
        self.first_read[answer.conversation][answer] = question.turn
        self._trim([t for t in self.kept_in_order if t.stored and t.conversation == answer.conversation])

    def replace_answer(self, question):
        """Later answers in its own conversation stay, and with them what they took from it."""
        old = question.answer
        later = [
            a for a in self.of("answer", conversation=old.conversation, traced=False) if a.turn > old.turn
        ]
        self.first_read[old.conversation].pop(old, None)
        dead = set(self.dead)
        self.forget([old])
        if later:
            self.dead = dead

    def trim_channels(self):
        for channel in {thing.channel for thing in self.things}:
            self._trim(self.of("question", "answer", stored=True, channel=channel))
        self.trimmed = set()

    def forget(self, things):
        for thing in self._reach(things):
            self._erase(thing)
            thing.traced = True
            self.dead.update(*map(forms, thing.markers))

    def forget_channel(self, channel, things):
        """A conversation that held no text also loses its record of reads, so its later turns start clean."""
        live = {thing.conversation for thing in self.of("question", "answer", stored=True)}
        self.forget(things)
        for dormant in [each for each in self.first_read if each[0] == channel and each not in live]:
            del self.first_read[dormant]

    def forget_narrowly(self, question):
        own = [question.answer] if question.answer else []
        # The question goes last, or forwards of answers that are about to go would excuse its words.
        for thing in [*own, *self._quoting(question.marker), question]:
            self._erase(thing)

    def edit(self, thing, marker):
        removed = thing.marker
        for answer in self._quoting(removed):
            self._erase(answer)
        self._drop_what_repeats(thing)
        self.dead |= legible(removed) - self._still_forwarded()
        thing.markers.append(marker)

    def strip_tools(self, channel, shown):
        for answer in self.of("answer", stored=True, channel=channel):
            answer.text &= shown(answer)

    def _conversation_of(self, thread):
        known = [question.conversation for question in self.of("question", thread=thread) if question.turn]
        if known or not thread[0].startswith("D"):
            return known[0] if known else thread
        self.main_box = self.main_box or thread
        return self.main_box

    def _store(self, thing):
        thing.stored = True
        self.kept_in_order = [*(each for each in self.kept_in_order if each is not thing), thing]

    def _trim(self, stored):
        for thing in stored[: -self.keep]:
            self.trimmed |= thing.held()
            thing.stored = False

    def _reach(self, things):
        found, pending = set(), [thing for thing in things if not thing.traced]
        while pending:
            if (thing := pending.pop()) not in found:
                found.add(thing)
                pending += [
                    answer
                    for answer in self.of("answer", traced=False)
                    if answer.turn >= self.first_read[answer.conversation].get(thing, answer.turn + 1)
                ]
        return found

    def _quoting(self, marker):
        copies = [
            item for question in self.of("question", stored=True) for item in question.enclosures.items()
        ]
        forwarded = {thing for thing, text in copies if thing.kind == "answer" and legible(marker) & text}
        return forwarded | {answer for answer in self.of("answer") if legible(marker) & answer.held()}

    def _erase(self, thing):
        thing.stored, thing.forgotten = False, True
        self._drop_what_repeats(thing)
        if thing.kind != "answer":  # another answer may have recalled one that a narrow rule erases
            self.dead |= legible(thing.marker) - self._still_forwarded()

    def _still_forwarded(self):
        """The narrow rule cannot search a trimmed answer, so a summary may read a forward of it in Slack."""
        return {
            token
            for question in self.of("question", forgotten=False)
            for original, text in question.enclosures.items()
            if original.kind == "answer" and not original.stored
            for token in text
        }

    def _drop_what_repeats(self, thing):
        self.notes.pop(thing, None)
        for question in self.of("question"):
            if question.enclosures.pop(thing, None) is not None:
                for file in self.files_of(thing):  # they came with the copy
                    question.enclosures.pop(file, None)
