"""Carries out a journaled erasure on a database that does not know it. The record has ids, and no words."""

from collections import defaultdict

from bot.forgetting import trace
from bot.forgetting.changeset import Cause, Changeset
from bot.forgetting.files import drop_canvas
from bot.forgetting.forget import Target, forget_in_replay
from bot.forgetting.reasoning import erase_narrowly
from bot.forgetting.record import Erasure, Horizon, answers_among, entries_of
from bot.forgetting.replacement import take_old_answer
from bot.memory.gate import TurnKey
from bot.memory.places import PLACES, Edit, Limits
from bot.memory.places.schedules import end
from bot.ports.reading import Post
from storage.sources import Source
from storage.tables import (
    audit,
    bans,
    channels,
    conversations,
    edits,
    ledger,
    notes,
    preferences,
    reads,
    schedules,
)
from storage.tables.bans import FOREVER, Ban
from storage.tables.ledger import Entry
from storage.transaction import Tx


def replay_erasure(tx: Tx, erasure: Erasure) -> None:
    changes = Changeset(tx)
    for answer in entries_of(tx, erasure.replaced):
        take_old_answer(tx, changes, answer)
    _erase_answers(tx, changes, erasure)
    for source in erasure.edited:
        _blank(tx, changes, source)
    for file_id in erasure.canvases:
        drop_canvas(tx, changes, file_id)
    with_tools = entries_of(tx, erasure.tools)
    changes.evict([answer.conversation for answer in with_tools])
    ledger.change(tx, with_tools, keeps_tools=False)
    _remove_rows(tx, erasure)
    horizons = {erasure.channel: erasure.horizon} if erasure.horizon else erasure.horizons
    for channel, horizon in horizons.items():
        _trim(tx, channel, horizon)
    # Any turn there may have them in its prompt.
    shaken = {erasure.channel} if erasure.notes or erasure.prompt else horizons
    changes.evict([c.id for c in conversations.running(tx) if c.channel in shaken])
    _pass_turns(tx, erasure)
    changes.queue_replayed(erasure)


def _erase_answers(tx: Tx, changes: Changeset, erasure: Erasure) -> None:
    listed = {answer for answer in entries_of(tx, erasure.answers) if not answer.traced}
    if erasure.unlisted and not erasure.narrow:
        reads.before_erasing(tx, erasure.edited)
    changed = trace.follow(tx, _readers(tx, erasure))
    onward = trace.follow(tx, [] if erasure.narrow else trace.readers_of(tx, [a.source for a in listed]))
    changes.evict([*changed.first_turn, *onward.first_turn, *(answer.conversation for answer in listed)])
    reached = changed.answers | _ban(tx, changes, erasure)
    if erasure.narrow:
        # This database may hold the text of answers that were trimmed, or unknown, at the time.
        cleared = set(erasure.searched)
        doubtful = {a for a in reached if a.state == "stored" and cleared.isdisjoint(answers_among([a]))}
        erase_narrowly(tx, changes, reached, listed | doubtful)
    else:
        unlisted = changed.answers if erasure.unlisted else set()
        changes.erase(listed | onward.answers | unlisted, traced=True)


def _readers(tx: Tx, erasure: Erasure) -> list[TurnKey]:
    """Of what was changed, as opposed to banned."""
    questions = (ledger.find(tx, post.channel, post.id, "question") for post in erasure.edited)
    return [
        *trace.own_turns(question for question in questions if question),
        *trace.readers_of(tx, [*erasure.edited, *(Source.file(each, "") for each in erasure.canvases)]),
        *(TurnKey(*read) for who, _ in erasure.about_me for read in preferences.first_reads(tx, who).items()),
    ]


def _ban(tx: Tx, changes: Changeset, erasure: Erasure) -> set[Entry]:
    """Returns the answers that came from what is banned."""
    by_time: dict[float, list[Ban]] = defaultdict(list, {FOREVER: []} if erasure.named else {})
    for ban, until in erasure.bans:
        # The bans from before there was a journal come as one record, and most backups have most of them.
        if erasure.counts or bans.reach_of(tx, ban) < until:
            by_time[until].append(ban)
    cause = Cause(erasure.actor, erasure.channel, erasure.reason)
    named = [(answer.channel, answer.ts) for answer in erasure.named]
    reached: set[Entry] = set()
    for until, banned in by_time.items():
        target = Target(banned, named, narrow=erasure.narrow, lost_at=erasure.lost_at)
        reached |= forget_in_replay(tx, changes, target, cause, until)
    return reached


def _blank(tx: Tx, changes: Changeset, post: Source) -> None:
    """Empties the post wherever it lies. Its revision stays old, so the next check brings the new text."""
    question = ledger.find(tx, post.channel, post.id, "question")
    if edits.outdated(tx, [post]):  # a later edit has been dealt with
        return
    edits.note(tx, post.channel, post.id, post.revision, float(post.revision or 0))
    empty = Post(post.channel, post.id, post.root, post.author, "", question.revision if question else "")
    for place in PLACES:
        changes.count(place.edit(tx, Edit(empty, is_newest=True, since="inf", outdates=lambda _: True)))


def _remove_rows(tx: Tx, erasure: Erasure) -> None:
    for channel, ts, note_id in erasure.notes:
        notes.remove(tx, [n for n in notes.under(tx, Ban("message", channel, ts)) if n.id <= note_id])
    end(tx, [found for each in erasure.schedules if (found := schedules.find(tx, each))], None)
    for person, saved_at in erasure.about_me:
        preferences.remove_wording(tx, person, saved_at)
    if erasure.prompt and "set prompt" not in audit.reasons_since(tx, erasure.channel, erasure.at):
        channels.choose(tx, erasure.channel, prompt=None)


def _trim(tx: Tx, channel: str, horizon: Horizon) -> None:
    stored = ledger.stored(tx, channel=channel)
    keep = sum((entry.at, entry.kind == "answer") >= horizon.oldest_kept for entry in stored)
    for place in PLACES:
        place.trim(tx, channel, Limits(keep, horizon.aged_before))


def _pass_turns(tx: Tx, erasure: Erasure) -> None:
    """A new answer must get a higher turn than the erased one had, or `verify` would take it for that one."""
    for each in erasure.answers:
        question = ledger.find(tx, each.channel, each.ts, "question")
        conversation = question and conversations.find(tx, question.conversation)
        if conversation and conversation.turn < each.turn:
            conversations.change(tx, conversation.id, turn=each.turn)
