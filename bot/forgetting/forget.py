"""The one routine that forgets, for the shortcuts, Slack's deletions, commands and the command line.

Each function is one transaction. From its commit on, nothing that it names can be read or written;
`finish.py` then makes the text leave the files, after a crash too. What is too much for one goes to `large/`.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from bot.agent.messages import all_text, tool_uses
from bot.channels.policy import policy_of
from bot.forgetting import aftermath, notice, opened_parts, trace, withdrawal
from bot.forgetting.changeset import Cause, Changeset, Erased
from bot.forgetting.large import plan as large_plan
from bot.forgetting.large.portions import fits_one_commit
from bot.forgetting.quotes import answers_quoting, answers_with_results, removed_words
from bot.forgetting.reasoning import erase_narrowly
from bot.forgetting.record import MENTIONS, Horizon, Taken, about_me_under, answers_among, scope_of
from bot.forgetting.sent_files import discard
from bot.memory import checkpoint, retention
from bot.memory.differences import EXPIRED, OFFLINE, RECHECKED
from bot.memory.gate import TurnKey
from bot.memory.places import PLACES, Counts, Forgotten
from bot.memory.places import notes as notes_place
from bot.ports.reading import Post
from bot.settings import Settings
from storage.sources import ANYWHERE
from storage.tables import (
    bans,
    conversations,
    gaps,
    inbox,
    ledger,
    notes,
    reads,
    replies,
    sent_files,
)
from storage.tables.bans import FOREVER, Ban
from storage.tables.ledger import Entry
from storage.tables.usage import DAY_SECONDS
from storage.transaction import Tx


@dataclass(frozen=True)
class Target:
    bans: Sequence[Ban] = ()  # a message ban may name a question, one of the bot's replies or any other post
    answers: Sequence[tuple[str, str]] = ()  # by channel and the question's ts
    narrow: bool = False  # only the message, its own answer and the answers that quote it
    text: str = ""  # for the narrow rule: the message as Slack shows it
    lost_at: float | None = None  # when the bot lost the channel, by Slack's clock; what came later stays
    by_filter: bool = False  # these were picked from the stored messages
    mentions: Ban | None = None  # the author whose mentions were looked for, and where

    @property
    def is_sweeping(self) -> bool:
        """Whether it names whole people or channels, and nothing else."""
        whole = all(ban.scope in ("author", "channel") for ban in self.bans)
        return whole and not (self.answers or self.narrow or self.by_filter)

    @property
    def spares_packs(self) -> bool:
        """Whether the narrow rule is sure to hold. Without a text to compare, the full one may apply."""
        return self.narrow and bool(self.text.strip())


@dataclass(frozen=True)
class _Found:
    """What a target names in the ledger, and what came from that."""

    until: float  # what came later stays
    questions: set[Entry]
    answers: set[Entry]
    reads: list[reads.Read]
    reach: trace.Reach


def forget(tx: Tx, target: Target, cause: Cause, previous: Post | None = None) -> Erased:
    """`previous` is a deleted message as Slack's event shows it. Nothing of it is stored."""
    if target.is_sweeping and not fits_one_commit(tx, target.bans, target.lost_at):
        return large_plan.queue(tx, target.bans, target.lost_at, cause)
    return forget_at_once(tx, target, cause, previous)


def forget_at_once(tx: Tx, target: Target, cause: Cause, previous: Post | None = None) -> Erased:
    tells_author = cause.actor == "slack" and cause.reason not in (EXPIRED, RECHECKED)
    aftermaths = aftermath.assess(tx, target.bans, previous) if tells_author else {}
    changes = Changeset(tx)
    packed = reads.left_packed(tx, bans=target.bans)
    changes.taken.unlisted = bool(packed)
    if packed and cause.withdraw and not target.spares_packs:
        withdrawal.request_packed(tx, packed, cause.actor, cause.channel)
    found = _find(tx, target, target.lost_at or FOREVER)
    # The time of asking is a little early or a guess, so the ban also covers every post that is known.
    known = [*(entry.at for entry in found.questions), *map(_posted_at, found.reads)]
    banned_until = target.lost_at or max([cause.at or gaps.slack_time(tx), *known])
    quoted = _quoted(tx, target, found) if target.narrow else ""
    for ban in target.bans:
        bans.add(tx, ban, banned_until)

    _describe(tx, changes.taken, target, found, banned_until)
    if target.by_filter and cause.channel == ANYWHERE:
        changes.taken.horizons = {each: _horizon(tx, each) for each in conversations.channels(tx)}
    elif target.by_filter:
        changes.taken.horizon = _horizon(tx, cause.channel)
    changes.evict(found.reach.first_turn)
    # With no text to compare, even a narrow forget takes the full rule.
    _take(tx, changes, target, cause, found, _quoting(tx, found, quoted) if quoted else None)
    erased = changes.queue(cause)
    notice.queue(tx, aftermaths, erased.job, erased.id, is_late=cause.reason == OFFLINE)
    return erased


def forget_in_replay(tx: Tx, changes: Changeset, target: Target, cause: Cause, until: float) -> set[Entry]:
    """For a replay. Returns the answers reached, among which the caller must apply the narrow rule."""
    found = _find(tx, target, until)
    for ban in target.bans:
        bans.add(tx, ban, until)
    changes.evict(found.reach.first_turn)
    _take(tx, changes, target, cause, found, set() if target.narrow else None)
    return found.reach.answers


def _find(tx: Tx, target: Target, until: float) -> _Found:
    if target.spares_packs:
        reads.before_narrow_rule(tx, bans=target.bans)
    else:
        reads.before_erasing(tx, bans=target.bans)
    for ban in target.bans:
        if ban.scope == "channel":
            ledger.retire_dormant(tx, ban.channel, until)
    questions = {entry for ban in target.bans for entry in ledger.under(tx, ban) if entry.at <= until}
    answers = _named_answers(tx, target)
    direct = [read for ban in target.bans for read in reads.under(tx, ban) if _posted_at(read) <= until]
    # An answer is traced from its question's turn, since resuming after an approval gives it a later one.
    begun = [ledger.find(tx, answer.channel, answer.ts, "question") or answer for answer in answers]
    readers = [TurnKey(read.conversation, read.turn) for read in direct]
    reach = trace.follow(tx, [*trace.own_turns([*questions, *begun]), *readers])
    return _Found(until, questions, answers, direct, reach)


def _quoted(tx: Tx, target: Target, found: _Found) -> str:
    named = checkpoint.load(tx, found.questions | found.answers, erasing=True)
    return " ".join([target.text, *map(all_text, named.values())]).strip()


def _quoting(tx: Tx, found: _Found, quoted: str) -> set[Entry]:
    """The answers that the narrow rule takes."""
    reach, asked = found.reach, {(entry.channel, entry.ts) for entry in found.questions}
    own = found.answers | {answer for answer in reach.answers if (answer.channel, answer.ts) in asked}
    openers, opened = opened_parts.of_posts(tx, found.reads, reach)
    quoting = own | openers | answers_quoting(tx, reach, removed_words(" ".join([quoted, *opened]), ""))
    if reads.of_files_in(tx, {*(ts for _, ts in asked), *(read.source.id for read in found.reads)}):
        quoting |= answers_with_results(tx, reach.answers)
    return quoting


def _take(
    tx: Tx, changes: Changeset, target: Target, cause: Cause, found: _Found, quoting: set[Entry] | None
) -> None:
    """`quoting` is None for the full rule."""
    changes.scrub_anyway()
    going = found.reach.answers if quoting is None else quoting
    lost_reads = [*found.reads, *reads.of(tx, [answer.source for answer in going])]
    if quoting is None:
        changes.erase(found.reach.answers, traced=True)
        reads.drop(tx, {read.source for read in found.reads})
    else:
        erase_narrowly(tx, changes, found.reach.answers, quoting)
    changes.erase(found.questions, traced=quoting is None)
    if cause.actor == "slack":  # a file outlives its deleted message, for whoever has the link
        discard(tx, [file.id for file in sent_files.carried_by(tx, _messages(target))])

    lost_channel = cause.channel if target.lost_at else None
    forgotten = Forgotten(
        target.bans, found.until, found.questions, found.answers, lost_reads, cause.asked_by, lost_channel
    )
    for place in PLACES:
        changes.count(place.forget(tx, forgotten))


def _describe(tx: Tx, taken: Taken, target: Target, found: _Found, banned_until: float) -> None:
    taken.bans = [(ban, FOREVER if ban.scope in ("message", "file") else banned_until) for ban in target.bans]
    taken.lost_at, taken.named = target.lost_at, answers_among(found.answers)
    taken.scope = [scope_of(*ban) for ban in target.bans] + [scope_of("answer", *a) for a in target.answers]
    if target.mentions:
        taken.scope.insert(1, scope_of(MENTIONS, *target.mentions[1:]))
    people = {ban.id for ban in target.bans if ban.scope == "author"}
    authors = {e.author for e in found.questions | found.answers} | {r.source.author for r in found.reads}
    taken.subjects = (people | authors) - {""}
    taken.about_me = about_me_under(tx, target.bans)


def _horizon(tx: Tx, channel: str, aged_before: float = 0) -> Horizon:
    """A backup may hold what has been trimmed since, which no filter could match and no trim count."""
    unanswered = set(inbox.unanswered(tx).values())  # a trim passes over these
    kept = [e for e in ledger.stored(tx, channel=channel) if (channel, e.ts) not in unanswered]
    oldest = (kept[0].at, kept[0].kind == "answer") if kept else (gaps.slack_time(tx), False)
    return Horizon(oldest, aged_before, tuple(sorted(ts for where, ts in unanswered if where == channel)))


def forget_file(tx: Tx, file_id: str) -> None:
    """For a file that was deleted in Slack, unless the bot did that itself."""
    if not ((sent := sent_files.find(tx, file_id)) and sent.withdrawn):
        forget(tx, Target([Ban("file", ANYWHERE, file_id)]), Cause("slack", ANYWHERE, "file deleted"))


def forget_channel(tx: Tx, channel: str, lost_at: float, reason: str) -> None:
    """For a channel that the bot has lost, or for all of them: its settings go too."""
    ban = Ban("channel", channel)
    if bans.reach_of(tx, ban) != lost_at:  # else Slack is repeating the event
        forget(tx, Target([ban], lost_at=lost_at), Cause("workspace", channel, reason))


def strip_tools(tx: Tx, answers: Collection[Entry], cause: Cause) -> Erased:
    """Removes tool calls and results, and keeps the answers' text."""
    changes = Changeset(tx)
    for answer, messages in checkpoint.load(tx, answers, erasing=True).items():
        if uses := len(tool_uses(messages)):
            changes.count(Counts({(answer.channel, "tool_uses"): uses}))
            changes.evict([answer.conversation])
            ledger.change(tx, [answer], keeps_tools=False)
            changes.taken.tools += answers_among([answer])
            changes.taken.subjects.add(answer.author)
            changes.taken.scope.append(scope_of("tools", answer.channel, answer.ts))
    changes.taken.horizon = _horizon(tx, cause.channel)
    return changes.queue(cause)


def remove_notes(tx: Tx, removed: Collection[notes.Note], cause: Cause) -> Erased:
    """The messages that the notes came from are not banned."""
    changes = Changeset(tx)
    changes.count(notes_place.remove(tx, removed))
    changes.taken.notes = [(note.channel, note.ts, note.id) for note in removed]
    changes.taken.subjects = {note.author for note in removed}
    changes.taken.scope = [scope_of("note", note.channel, note.ts) for note in removed]
    if removed:  # every running turn in the channel has its notes in its prompt
        changes.evict([c.id for c in conversations.running(tx) if c.channel == cause.channel])
    return changes.queue(cause)


def trim_now(tx: Tx, settings: Settings, cause: Cause) -> Erased:
    """A trim that someone asked for: it is scrubbed at once, audited and confirmed."""
    changes = Changeset(tx)
    trimmed = retention.trim(tx, cause.channel, settings)
    changes.count(Counts({(cause.channel, what): amount for what, amount in trimmed.items()}))
    days = policy_of(tx, cause.channel, settings).age_days
    changes.taken.horizon = _horizon(tx, cause.channel, tx.now - days * DAY_SECONDS if days else 0)
    changes.taken.scope = [scope_of("channel", cause.channel)]
    # A running turn would keep the trimmed text until its end, which may be long after the receipt.
    here = [c for c in conversations.running(tx) if c.channel == cause.channel]
    changes.evict([c.id for c in here if c.dirty or trimmed["notes"]])
    return changes.queue(cause)


def _posted_at(read: reads.Read) -> float:
    return float(read.source.id) if read.source.kind == "post" else 0


def _messages(target: Target) -> list[tuple[str, str]]:
    return [(ban.channel, ban.id) for ban in target.bans if ban.scope == "message"]


def _named_answers(tx: Tx, target: Target) -> set[Entry]:
    files = sent_files.among(tx, [ban.id for ban in target.bans if ban.scope == "file"])
    messages = [*_messages(target), *((file.channel, file.ts) for file in files)]
    posted = [replies.find(tx, channel, ts) for channel, ts in messages]
    showing = [reply for reply in posted if reply and not (reply.withdrawn or reply.is_notice)]
    keys = [*target.answers, *((reply.channel, reply.question) for reply in showing)]
    found = (ledger.find(tx, channel, ts, "answer") for channel, ts in keys)
    return {entry for entry in found if entry and not entry.traced}
