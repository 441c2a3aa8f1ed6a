"""A preview that is taken off its message, and a canvas that changes. Both follow the rule for edits."""

import re
from collections.abc import Collection, Iterator

from langchain_core.messages import BaseMessage, RemoveMessage

from bot.agent.file_results import part_in
from bot.agent.messages import attached
from bot.channels.policy import is_closed_dm
from bot.forgetting import trace
from bot.forgetting.changeset import Cause, Changeset
from bot.forgetting.forget import Target, forget
from bot.forgetting.quotes import answers_quoting, removed_words
from bot.forgetting.reasoning import erase_narrowly
from bot.forgetting.record import scope_of
from bot.memory import checkpoint
from bot.memory.places import Counts
from bot.ports.reading import Post, SharedFile
from bot.settings import Settings
from storage.sources import ANYWHERE, Source
from storage.tables import bans, conversations, reads
from storage.tables.bans import Ban
from storage.tables.conversations import Conversation
from storage.transaction import Tx


def lost_previews(before: Post, after: Post) -> list[SharedFile]:
    """Not those that vanish with an edit that keeps their link, since Slack may be about to renew them."""
    kept = {preview.id for preview in after.previews}
    lost = [preview for preview in before.previews if preview.id not in kept]
    return [preview for preview in lost if before.text == after.text or not _links_to(after, preview.name)]


def _links_to(post: Post, url: str) -> bool:
    """To that very address, and not to a longer one that begins with it."""
    return bool(re.search(rf"{re.escape(url)}(?![.,:;!?]?[\w/#&=%+-])", post.text))


def forget_previews(tx: Tx, channel: str, previews: Collection[SharedFile]) -> None:
    for preview in previews:
        ban = Ban("file", ANYWHERE, preview.id)
        if not bans.reach_of(tx, ban):
            forget(
                tx, Target([ban], narrow=True, text=preview.text), Cause("slack", channel, "preview removed")
            )


def canvas_in(message: BaseMessage) -> str | None:
    """The id of the canvas that a message holds, as an attachment or as a part that a tool opened."""
    if attached(message)[:1] == ("file",):
        return attached(message)[1] if message.text.startswith("[Canvas: ") else None
    return part.id if (part := part_in(message)) and part.is_canvas else None


def canvas_wordings(tx: Tx, file_id: str) -> set[str]:
    """As memory holds it. Empty if the file is no canvas."""
    return {message.text for _, message in _stored(tx, file_id) if attached(message)}


def opened_wordings(tx: Tx, file_id: str) -> set[str]:
    """The parts of a canvas that lie in answers."""
    return {part.text for _, message in _stored(tx, file_id) if (part := part_in(message))}


def erase_outdated_parts(tx: Tx, file_id: str, parts: Collection[str], text: str) -> None:
    """A result cannot be reworded, so one that holds something removed goes with its answer."""
    changed = [part for part in parts if not all(line in text for line in part.splitlines())]
    removed = {words for part in changed for words in removed_words(part, text)}
    if removed and (held := next(_stored(tx, file_id), None)):
        changes = _changing(tx, file_id)
        _erase_quoting(tx, changes, file_id, removed)
        changes.queue(Cause("slack", held[0].channel, "canvas edited"))


def reword_canvas(tx: Tx, file_id: str, outdated: Collection[str], text: str, settings: Settings) -> None:
    """`outdated` are the wordings from before `text` was fetched. Any other may be newer, so it stays."""
    stale = [(c, m) for c, m in _stored(tx, file_id) if m.text in outdated and m.text != text]
    if not stale:
        return
    changes = _changing(tx, file_id)
    for conversation, message in stale:
        is_closed = is_closed_dm(conversation.channel, settings)
        new = RemoveMessage(str(message.id)) if is_closed else message.model_copy(update={"content": text})
        checkpoint.revise(tx, conversation.id, [new])
        changes.count(Counts({(conversation.channel, "edited"): 1}))
    changes.evict([conversation.id for conversation, _ in stale])
    if removed := {words for _, message in stale for words in removed_words(message.text, text)}:
        _erase_quoting(tx, changes, file_id, removed)
    changes.queue(Cause("slack", stale[0][0].channel, "canvas edited"))


def drop_canvas(tx: Tx, changes: Changeset, file_id: str) -> None:
    """For a replay, which does not have the new text. A tool can open the canvas again."""
    for conversation, message in list(_stored(tx, file_id)):
        if attached(message):
            changes.evict([conversation.id])
            checkpoint.revise(tx, conversation.id, [RemoveMessage(str(message.id))])


def _changing(tx: Tx, file_id: str) -> Changeset:
    changes = Changeset(tx)
    changes.taken.scope = [scope_of("file", ANYWHERE, file_id)]
    changes.taken.canvases = [file_id]
    return changes


def _erase_quoting(tx: Tx, changes: Changeset, file_id: str, removed: Collection[str]) -> None:
    reach = trace.follow(tx, trace.readers_of(tx, [Source.file(file_id, "")]))
    quoting = answers_quoting(tx, reach, removed)
    changes.evict(reach.first_turn)
    erase_narrowly(tx, changes, reach.answers, quoting)


def _stored(tx: Tx, file_id: str) -> Iterator[tuple[Conversation, BaseMessage]]:
    readers = {read.conversation for read in reads.of(tx, [Source.file(file_id, "")])}
    for conversation in conversations.holding_text(tx, readers):
        for unit in checkpoint.held(tx, conversation).values():
            yield from ((conversation, m) for m in unit if canvas_in(m) == file_id)
