"""An edit replaces the stored text, and erases only what repeats the words or phrases that it removed."""

from collections.abc import Collection, Sequence

from bot.channels.policy import is_closed_dm
from bot.forgetting import trace
from bot.forgetting.changeset import Cause, Changeset
from bot.forgetting.forget import Target, forget
from bot.forgetting.quotes import answers_quoting, quotes, removed_words
from bot.forgetting.reasoning import erase_narrowly
from bot.forgetting.record import scope_of
from bot.memory import gate
from bot.memory.places import PLACES, Counts, Edit
from bot.ports.reading import Post
from bot.settings import Settings
from storage.tables import bans, edits, ledger, reads
from storage.tables.bans import Ban
from storage.transaction import Tx


def apply_edit(tx: Tx, post: Post, previous: Post | None, at: float | None, settings: Settings) -> bool:
    """Returns whether this is news of the post's latest wording.

    `at` orders Slack's events. It and `previous` are None for an edit found by reading the thread.
    """
    source = gate.source_of(post)
    last = edits.last_at(tx, post.channel, post.ts)
    if at == last or bans.banned(tx, [source]):
        return False
    question = ledger.find(tx, post.channel, post.ts, "question")
    taken_off = lost_copies(previous, post) if previous else []
    earlier = [previous.text, *(copy.text for copy in taken_off)] if previous else []
    is_newest = not edits.outdated(tx, [source]) and (at is None or at > last)
    if is_newest:
        earlier += [text for place in PLACES for text in place.wordings(tx, post)]
        edits.note(tx, post.channel, post.ts, post.revision, at or max(last, float(post.revision or 0)))
    is_blind = is_newest and not earlier  # the old text was never stored, so anything may repeat it
    removed = {words for text in earlier for words in removed_words(text, post.text)}
    is_reworded = is_newest and earlier[:1] != [post.text]

    def outdates(copy: str) -> bool:
        """Even one added word can turn a message's sense around."""
        return copy != post.text if is_reworded else quotes(copy, removed)

    edit = Edit(post, is_newest, previous.revision if previous else "", outdates)
    changes, changed = Changeset(tx), Counts()
    mark_packs = reads.before_erasing if is_blind else reads.before_narrow_rule
    has_packed_readers = mark_packs(tx, [source])
    is_held = question is not None and question.state in ("waiting", "stored")
    if question and is_held and is_reworded and is_closed_dm(post.channel, settings):
        # The old words must go and the new ones may not be stored, so the question leaves memory.
        changes.evict([question.conversation])
        ledger.change(tx, [question], state="trimmed")
        changed[post.channel, "edited"] += 1
    for place in PLACES:
        changed.update(place.edit(tx, edit))
    changes.count(changed)
    own_turns = trace.own_turns([question] if question else [])
    if (post.channel, "edited") in changed:
        changes.evict([turn.conversation for turn in own_turns])
    if removed or is_blind or any(what == "copies" for _, what in +changed):
        changes.scrub_anyway()
        changes.taken.unlisted = has_packed_readers
        reach = trace.follow(tx, [*trace.readers_of(tx, [source]), *own_turns])
        erased = reach.answers if is_blind else answers_quoting(tx, reach, removed)
        # An app may update its post every few seconds, and restarting for each would never end.
        # So unless stored text has changed, running turns finish, and `state.settle` checks their answers.
        if erased or changed.total() or taken_off or is_blind or not post.from_bot:
            changes.evict(reach.first_turn)
        if is_blind:
            changes.erase(erased, traced=True)
        else:
            erase_narrowly(tx, changes, reach.answers, erased)
    changes.taken.edited, changes.taken.subjects = [source], {post.author} - {""}
    changes.taken.scope = [scope_of("message", post.channel, post.ts)]
    changes.queue(Cause("slack", post.channel, "edit"))
    return is_reworded


def catch_up(
    tx: Tx, deleted: Sequence[Ban], edited: Collection[Post], reason: str, *, settings: Settings
) -> None:
    """For what a comparison with Slack has found."""
    if deleted:
        forget(tx, Target(deleted), Cause("slack", deleted[0].channel, reason))
    for post in edited:
        apply_edit(tx, post, previous=None, at=None, settings=settings)


def lost_copies(before: Post, after: Post) -> list[Post]:
    """The forwarded or linked messages that were taken off a post."""
    kept = {(copy.channel, copy.ts) for copy in after.copies}
    return [copy for copy in before.copies if (copy.channel, copy.ts) not in kept]
