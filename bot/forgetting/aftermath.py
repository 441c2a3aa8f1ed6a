"""What a deletion in Slack means for its author. It is worked out before the text is erased."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from langchain_core.messages import BaseMessage

from bot.agent.messages import all_text, attached
from bot.forgetting import trace
from bot.forgetting.quotes import has_sent_result, quotes, removed_words
from bot.memory import checkpoint
from bot.memory.gate import TurnKey
from bot.memory.places import Counts
from bot.ports.reading import PREVIEW_PREFIX, Post, is_person
from storage.tables import bans, conversations, ledger, leftover_replies, notes, reads, replies
from storage.tables.bans import Ban
from storage.tables.ledger import Entry
from storage.tables.leftover_replies import Leftover
from storage.tables.packs.unpacking import PacksByKey
from storage.tables.replies import PostedReply
from storage.transaction import Tx

OTHERS = "others"  # counts the erased answers that are not the deleted message's own


class Aftermath(NamedTuple):
    """Of all that one person had posted among the deleted."""

    channel: str  # where it had been posted
    counts: Counts
    replies: list[Leftover]
    packed: PacksByKey  # these hold further replies, and are too many to open now


class _Deleted(NamedTuple):
    ban: Ban
    channel: str
    ts: str  # of the message, or of the one that carried the file
    author: str
    question: Entry | None  # that same message, if it was put to the bot
    reads: Sequence[reads.Read]


def assess(tx: Tx, deleted: Iterable[Ban], previous: Post | None) -> dict[str, Aftermath]:
    """By author. `previous` is the deleted message as Slack's event shows it."""
    if previous and previous.from_bot:
        return {}
    by_author: dict[str, list[_Deleted]] = {}
    for ban in deleted:
        # If the ban is in force, Slack is repeating itself, or the message was forgotten before.
        if not bans.reach_of(tx, ban) and (found := _identify(tx, ban, previous)):
            by_author.setdefault(found.author, []).append(found)
    return {author: _assess(tx, author, theirs, previous) for author, theirs in by_author.items()}


def _identify(tx: Tx, ban: Ban, previous: Post | None) -> _Deleted | None:
    """None if no person is known to have posted it."""
    direct = reads.under(tx, ban)
    channel, ts, of_post = ban.channel, ban.id, direct
    if ban.scope == "file":
        if not direct or ban.id.startswith(PREVIEW_PREFIX):  # people remove previews just to tidy up
            return None
        first = min(direct, key=lambda read: float(read.source.root))  # later posts only pass it on
        ts = first.source.root
        carriers = (read.source for read in reads.by(tx, first.conversation) if read.source.kind == "post")
        own_channel = conversations.get(tx, first.conversation).channel
        channel = next((post.channel for post in carriers if post.id == ts), own_channel)
        of_post = reads.under(tx, Ban("message", channel, ts))
    question = ledger.find(tx, channel, ts, "question")
    author = next((post.author for post in (question, previous, *(r.source for r in of_post)) if post), "")
    return _Deleted(ban, channel, ts, author, question, direct) if is_person(author) else None


def _assess(tx: Tx, author: str, deleted: Sequence[_Deleted], previous: Post | None) -> Aftermath:
    messages = [each for each in deleted if each.ban.scope == "message"]
    questions = [each.question for each in messages if each.question]
    readers = [TurnKey(read.conversation, read.turn) for each in deleted for read in each.reads]
    readers += trace.own_turns(q for q in questions if not q.traced)
    reached = trace.follow(tx, readers, with_traced=True).answers
    # An earlier erasure may have taken a question's own answer, and left its reply in Slack.
    own = {answer for q in questions if (answer := ledger.find(tx, q.channel, q.ts, "answer"))}
    posted = _replies_of(tx, reached | own)
    compared = [*posted.values(), *(each.question for each in deleted if each.question)]
    held = checkpoint.load(tx, compared) if posted else {}
    words = removed_words(_text_of(deleted, held, previous), "")

    def may_quote(answer: Entry) -> bool:
        """A task card may show a call's arguments. An answer that has left memory may hold anything."""
        if answer not in held or has_sent_result(held[answer]):
            return True
        return quotes(all_text(m for m in held[answer] if m.type != "tool"), words)

    left = [
        Leftover(reply.channel, reply.ts, not reply.is_notice and may_quote(answer))
        for reply, answer in posted.items()
        if (answer in reached and not answer.traced)
        or not leftover_replies.was_offered(tx, author, reply.channel, reply.ts)
    ]
    erased = [answer for answer in reached if (answer.kind, answer.state) == ("answer", "stored")]
    theirs = {(each.channel, each.ts) for each in deleted}
    counts = Counter((q.channel, "questions") for q in questions if q.state in ("stored", "waiting"))
    counts.update((answer.channel, "answers") for answer in erased)
    counts.update((answer.channel, OTHERS) for answer in erased if (answer.channel, answer.ts) not in theirs)
    counts.update((note.channel, "notes") for each in messages for note in notes.under(tx, each.ban))
    packed = reads.left_packed(tx, bans=[each.ban for each in deleted])
    return Aftermath(deleted[-1].channel, counts, left, packed)


def _replies_of(tx: Tx, answers: Collection[Entry]) -> dict[PostedReply, Entry]:
    """Not those of a turn that is still writing, since it deletes them itself."""
    finished = {(answer.channel, answer.ts): answer for answer in answers if answer.state != "waiting"}
    return {
        reply: finished[reply.channel, reply.question]
        for reply in replies.in_threads(tx, {answer.thread for answer in finished.values()})
        if (reply.channel, reply.question) in finished and not reply.withdrawn
    }


def _text_of(
    deleted: Collection[_Deleted], held: Mapping[Entry, list[BaseMessage]], previous: Post | None
) -> str:
    texts = [previous.text, *(copy.text for copy in previous.copies)] if previous else []
    for each in deleted:
        for message in held.get(each.question, []) if each.question else ():
            if each.ban.scope == "message" or attached(message) == ("file", each.ban.id):
                # An attachment's first line is a label of ours.
                texts.append(message.text.partition("\n")[2] if attached(message) else message.text)
    return "\n".join(texts)
