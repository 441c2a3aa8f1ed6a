"""What Slack adds to a question a moment after it was sent: previews of its links, and linked messages."""

import asyncio
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from bot.agent.messages import attached
from bot.memory import checkpoint, gate, waiting
from bot.ports.failures import SlackFailure
from bot.ports.reading import Post, SlackReader
from storage.store import Store
from storage.tables import edits, inbox, ledger, threads
from storage.transaction import Tx

WAIT_SECONDS = 2.0  # from the question's arrival; Slack takes about one
POLL_SECONDS = 0.05  # the event may go to another replica
LOOK_SECONDS = 1.0
MAX_LINKS = 5  # Slack previews none in a message with more

_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_LINK = re.compile(r"https?://[^\s)]+")


def links_to_unfurl(text: str) -> int:
    links = len(set(_LINK.findall(_CODE.sub(" ", text)))) if "://" in text else 0
    return links if links <= MAX_LINKS else 0


async def wait_for(store: Store, slack: SlackReader, job: inbox.Job, post: Post) -> Post:
    """The question with its unfurls. Slack does not say that a link gets none, so those wait to the end."""
    if job.asks_again and not post.revision:  # it was just fetched, and its links are not new
        return post
    deadline = time.monotonic() + min(job.received_at + WAIT_SECONDS - time.time(), WAIT_SECONDS)
    while _lacks_some(post) and time.monotonic() < deadline:
        await asyncio.sleep(POLL_SECONDS)
        now = await store.read(inbox.find, job.id)
        post = _merged(post, waiting.post_of(now) if now else None)
    if _lacks_some(post):  # the event may be lost, or have overtaken the question's own
        with suppress(SlackFailure, TimeoutError):
            async with asyncio.timeout(LOOK_SECONDS):
                post = _merged(post, await slack.post(job.channel, job.ts, job.root))
    return post


def has_gained(before: Post | None, after: Post) -> bool:
    before = before or replace(after, copies=(), files=())
    return _merged(before, after) != before


def arrived(tx: Tx, post: Post, at: float) -> None:
    """Never starts an answer. What comes too late for this one is read from Slack with the next question."""
    question = ledger.find(tx, post.channel, post.ts, "question")
    if question is None or question.state == "erased" or at < edits.last_at(tx, post.channel, post.ts):
        return
    is_in_time = False
    for job in waiting.jobs_for(tx, question):
        if held := waiting.post_of(job):
            inbox.change(tx, job.id, **waiting.columns(tx, _merged(held, post)))
            is_in_time = not job.begun or (_lacks_some(held) and tx.now < job.received_at + WAIT_SECONDS)
    if not is_in_time:
        threads.change(tx, question.thread, has_chatter=True)


def missed(tx: Tx, questions: Sequence[Post]) -> list[Post]:
    """Of stored questions, the unfurls that memory lacks. Each post has lost its words and all the rest."""
    found = []
    for post in (post for post in questions if post.copies or post.previews):
        entry = ledger.find(tx, post.channel, post.ts, "question")
        if entry and (stored := checkpoint.load(tx, [entry]).get(entry)):
            held = set(map(attached, stored))
            originals = {copy: gate.source_of_copy(tx, copy, post) for copy in post.copies}
            copies = tuple(copy for copy, source in originals.items() if (source.kind, source.id) not in held)
            previews = tuple(preview for preview in post.previews if ("file", preview.id) not in held)
            if copies or previews:
                found.append(replace(post, text="", copies=copies, files=previews))
    return found


def _lacks_some(post: Post) -> bool:
    linked_files = [file for file in post.files if file.kind == "link preview" or file.id in post.text]
    linked_posts = [copy for copy in post.copies if copy.ts.replace(".", "") in post.text]
    return len(linked_posts) + len(linked_files) < links_to_unfurl(post.text)


def _merged(post: Post, later: Post | None) -> Post:
    """Only adds, since events overtake each other. Edits and deletions take things off by themselves."""
    if later is None:
        return post
    copies = {(copy.channel, copy.ts) for copy in post.copies}
    files = {file.id for file in post.files}
    return replace(
        post,
        copies=(*post.copies, *(copy for copy in later.copies if (copy.channel, copy.ts) not in copies)),
        files=(*post.files, *(file for file in later.files if file.id not in files)),
    )
