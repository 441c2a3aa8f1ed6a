"""The background of a question: what a prompt reads unasked."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.agent.lines import clip, line_of
from bot.agent.scene import Background, Line
from bot.channels.policy import is_dm
from bot.memory.excerpts import Excerpt
from bot.memory.turn_reader import TurnReader
from bot.ports.reading import Post
from bot.turns.plans import Resume, Think

# Every thread that reads a message loses its answers when that message is forgotten, so these stay small.
EARLIER_QUESTIONS = 3
EARLIER_SECONDS = 30 * 60
MIN_MESSAGES = 60  # under a lower `keep`, other posts are still read from so far back


@dataclass(frozen=True)
class Context:
    background: Background
    posts: Sequence[Post]  # the conversation's, other than questions and answers
    human_text: str  # all of it that people wrote


async def gather(reader: TurnReader, plan: Think | Resume) -> Context:
    job = plan.turn.job
    channel, on_screen, chatter = await asyncio.gather(
        reader.this_channel(), reader.on_screen(), _chatter(reader, plan)
    )
    # Together, so that they share a commit.
    notes, earlier, about_asker = await asyncio.gather(
        reader.notes(),
        reader.earlier_questions(limit=EARLIER_QUESTIONS, seconds=EARLIER_SECONDS),
        reader.about_asker(),
    )
    posts = {
        post.ts: Line(post.ts, "" if post.from_bot else post.author, line_of(post)) for post in chatter.posts
    }
    # Of a stored question, only unfurls that came late are among the posts.
    is_root_stored = job.root in posts and any(unit.ts == job.root for unit in plan.turn.units)
    background = Background(
        channel,
        notes=[Line(note.ts, note.author, f"<@{note.author}>: {note.text}") for note in notes],
        earlier_questions=[
            Line(e.ts, e.author, f"<@{e.author}>: {clip(text)}") for e, text in earlier.items()
        ],
        root=None if is_dm(job.channel) or is_root_stored else posts.pop(job.root, None),
        posts=list(posts.values()),
        has_gap=not chatter.is_complete,
        about_asker=about_asker,
        on_screen=on_screen,
    )
    # Whoever wrote a page or an email does not get to choose the links that may be fetched.
    written = [about_asker, *(line.text for line in (*background.notes, *background.earlier_questions))]
    written += [line_of(replace(post, files=())) for post in chatter.posts if not post.from_bot]
    return Context(background, chatter.posts, "\n".join(written))


async def _chatter(reader: TurnReader, plan: Think | Resume) -> Excerpt:
    turn = plan.turn
    # Once the conversation is at its limit, posts older than its oldest message count as trimmed too.
    is_full = len(turn.units) >= max(turn.policy.keep, MIN_MESSAGES)
    oldest = min((unit.ts for unit in turn.units), key=float) if is_full else ""
    # Erased answers may mean that the bot was out of the channel, and so heard nothing for a while.
    return await reader.chatter(oldest=oldest, may_have_missed_posts=bool(plan.erased_answers))
