"""The files of a forwarded message. They belong to its original, so a check against Slack looks there."""

from collections.abc import Collection
from dataclasses import replace

from bot.ports.reading import Post
from storage.sources import Source


def sources(post: Post) -> set[Source]:
    return {Source.file(file.id, copy.ts) for copy in post.copies for file in copy.files}


def keeping(post: Post, allowed: Collection[Source]) -> Post:
    copies = (
        replace(copy, files=tuple(file for file in copy.files if Source.file(file.id, copy.ts) in allowed))
        for copy in post.copies
    )
    return replace(post, copies=tuple(copies))
