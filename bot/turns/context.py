"""The background of a question: what a prompt reads unasked. It is never copied into the checkpoint."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from bot.agent.lines import line_of, remembered_line
from bot.agent.messages import by_unit, messages_in
from bot.agent.prompt import Section
from bot.memory.excerpts import Excerpt
from bot.memory.turn_reader import TurnReader
from bot.ports import Post
from bot.turns.plans import Resume, Think

# Every thread that reads a message loses its answers when that message is forgotten, so these stay small.
EARLIER_QUESTIONS = 3
EARLIER_SECONDS = 30 * 60
THREAD_POSTS = 60


@dataclass(frozen=True)
class Background:
    sections: Sequence[Section]
    posts: Sequence[Post]  # the thread's
    human_text: str  # all of it that people wrote


async def gather(reader: TurnReader, plan: Think | Resume) -> Background:
    root, chatter = plan.turn.job.root, await _chatter(reader, plan)
    # Together, so that they share a commit.
    notes, recent = await asyncio.gather(
        reader.notes(), reader.earlier_questions(limit=EARLIER_QUESTIONS, seconds=EARLIER_SECONDS)
    )
    sections = [
        Section(
            "Also posted in this thread, oldest first",
            [line_of(post) for post in chatter.posts if post.ts != root],
            pinned=[line_of(post) for post in chatter.posts if post.ts == root],
            has_gap=not chatter.is_complete,
        ),
        Section("Notes kept for this channel", [f"<@{note.author}>: {note.text}" for note in notes]),
        Section(
            "Recently in other threads of this channel",
            [remembered_line(entry, text) for entry, text in recent.items()],
        ),
    ]
    written = [
        *(line_of(post) for post in chatter.posts if not post.from_bot),
        *(note.text for note in notes),
        *(text for entry, text in recent.items() if entry.kind == "question"),
    ]
    return Background(sections, chatter.posts, "\n".join(written))


async def _chatter(reader: TurnReader, plan: Think | Resume) -> Excerpt:
    turn = plan.turn
    if turn.job.ts == turn.job.root:
        return Excerpt(())
    # Erased answers may mean that the bot was out of the channel, and so heard nothing for a while.
    if not (plan.erased_answers or await reader.may_have_chatter()):
        return Excerpt(())
    # Once the conversation is at its limit, posts older than its oldest message count as trimmed too.
    units = by_unit(messages_in(turn.checkpoint))
    is_full = len(units) >= max(turn.policy.keep, THREAD_POSTS)
    oldest = min((unit.ts for unit in units), key=float) if is_full else ""
    chatter = await reader.chatter(oldest=oldest, limit=THREAD_POSTS)
    return Excerpt(chatter.posts, chatter.is_complete and not is_full)
