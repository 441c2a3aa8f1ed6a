"""Ties a file that the bot sent to its answer.

Once Slack has posted the file's message, that is one of the answer's replies, and the file is deleted with
it. A file that must go without its answer is discarded, by a job of its own.
"""

from collections.abc import Collection

from bot.ports.writing import SlackWriter
from storage.store import Store
from storage.tables import inbox, replies, sent_files
from storage.tables.replies import PostedReply
from storage.tables.sent_files import SentFile
from storage.transaction import Tx


def note_message(tx: Tx, channel: str, ts: str, file_ids: Collection[str]) -> None:
    """For a message of the bot's, whether an event, a listing or a look-up has shown it."""
    for file in sent_files.among(tx, file_ids):
        if file.channel == channel and not file.ts:
            sent_files.change(tx, file.id, ts=ts)
            reply = PostedReply(
                channel, ts, file.root, file.question, file.job, file.withdrawn, is_extra=True
            )
            replies.add(tx, reply)
            if file.withdrawn:  # Slack shared it after we had given it up
                _queue(tx, file)


def discard(tx: Tx, file_ids: Collection[str]) -> None:
    for file in sent_files.among(tx, file_ids):
        if not file.withdrawn:
            sent_files.change(tx, file.id, withdrawn=True)
            replies.mark_withdrawn(tx, file.channel, [file.ts] if file.ts else [])
            _queue(tx, file)


def _queue(tx: Tx, file: SentFile) -> None:
    inbox.add(tx, "discard", f"discard:{file.id}", file.thread, "", {"file": file.id})


async def delete_discarded(store: Store, writer: SlackWriter, job: inbox.Job) -> None:
    file = await store.read(sent_files.find, job.details["file"])
    assert file
    if file.ts:
        await writer.withdraw(file.channel, [file.ts])
        return
    # Asked first, since Slack says nothing about a deleted file. Noting a message queues its deletion.
    if ts := await writer.message_of_file(file.channel, file.id):
        await store.write(note_message, file.channel, ts, [file.id])
    else:
        await writer.delete_file(file.id)


def note_own_deletion(tx: Tx, channel: str, ts: str) -> str | None:
    """Slack reports the bot's own deletions like anyone's, and they must not count as a wish to forget.

    Returns the id of the file that must go with the message.
    """
    replies.mark_withdrawn(tx, channel, [ts])
    return next((file.id for file in sent_files.carried_by(tx, [(channel, ts)])), None)
