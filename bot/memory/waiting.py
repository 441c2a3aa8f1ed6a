"""Questions as they wait in the inbox."""

import json
from collections.abc import Callable
from dataclasses import asdict, replace
from itertools import filterfalse
from typing import Any

from pydantic import TypeAdapter

from bot.memory import gate
from bot.ports import Post
from storage.tables import inbox
from storage.tables.bans import Source
from storage.tables.conversations import Thread
from storage.transaction import Tx

_POST = TypeAdapter(Post)


def columns(tx: Tx, post: Post) -> dict[str, Any]:
    post = gate.screened(tx, post)
    text = json.dumps(asdict(post), ensure_ascii=False)
    return {"text": text, "has_enclosures": bool(post.files or post.copies)}


def post_of(job: inbox.Job) -> Post | None:
    # The job's channel is the current one if Slack has changed the id since.
    return (
        None if job.text is None else _POST.validate_python(json.loads(job.text) | {"channel": job.channel})
    )


def jobs_for(tx: Tx, thread: Thread, ts: str) -> list[inbox.Job]:
    return [job for job in inbox.in_lane(tx, thread.lane) if job.ts == ts]


def enclosed(tx: Tx) -> list[tuple[Thread, Source]]:
    """The copies and files in waiting questions, each with its thread. No read records them yet."""
    posts = ((job.thread, post_of(job)) for job in inbox.with_enclosures(tx))
    return [(thread, source) for thread, post in posts if post for source in gate.parts_of(tx, post)]


def drop_copies(tx: Tx, unwanted: Callable[[Post], bool] = lambda copy: False) -> list[inbox.Job]:
    """Takes these copies, and newly banned copies and files, out of waiting questions. Returns those."""
    changed = []
    for job in inbox.with_enclosures(tx):
        if post := post_of(job):
            kept = gate.screened(tx, replace(post, copies=tuple(filterfalse(unwanted, post.copies))))
            if kept != post:
                inbox.change(tx, job.id, **columns(tx, kept))
                changed.append(job)
    return changed
