"""Slack's message objects as Posts."""

import re
from collections.abc import Mapping

from bot.ports.reading import Post, SharedFile
from handlers.slack.markup import Node, attachment_text, block_text, decode, nodes

_SPOKEN_SUBTYPES = {"", "bot_message", "file_share", "me_message", "reply_broadcast", "thread_broadcast"}
_COPY_MARKS = ("is_share", "is_msg_unfurl", "is_reply_unfurl")
_PREVIEW_MARKS = ("from_url", "original_url", "is_app_unfurl", "app_unfurl_url")
_PERMALINK = re.compile(r"/archives/(\w+)/p(\d+)(\d{6})")
_THREAD = re.compile(r"[?&;]thread_ts=(\d+\.\d+)")


def read_post(message: Node, channel: str, bot_user: str, bot_id: str) -> Post | None:
    """A message from an event, a shortcut or a listing. None for tombstones and housekeeping."""
    ts = _field(message, "ts")
    if not ts or _field(message, "subtype") not in _SPOKEN_SUBTYPES:
        return None
    user, bot = _field(message, "user"), _field(message, "bot_id")
    ours = bool({user, bot} & {bot_user, bot_id} - {""})
    from_bot = ours or bool(bot) or user == "USLACKBOT" or message.get("subtype") == "bot_message"
    copies = (_copy(each, bot_user, bot_id) for each in nodes(message.get("attachments")))
    replies, repliers = message.get("reply_count"), message.get("reply_users")
    return Post(
        channel=channel,
        ts=ts,
        thread=_field(message, "thread_ts") or ts,
        author=user or bot,
        text=_text(message, typed=not from_bot),
        revision=_field(message.get("edited"), "ts"),
        from_bot=from_bot,
        ours=ours,
        label=(_field(message, "username") or _field(message.get("bot_profile"), "name")) if from_bot else "",
        files=_files(message),
        copies=tuple(filter(None, copies)),
        is_finished_answer=ours
        and any(b.get("type") == "context_actions" for b in nodes(message.get("blocks"))),
        replies=replies if isinstance(replies, int) else 0,
        latest_reply=_field(message, "latest_reply"),
        repliers=tuple(map(str, repliers)) if isinstance(repliers, list) else (),
    )


def read_file(file: Node) -> SharedFile:
    size = file.get("size")
    return SharedFile(
        id=_field(file, "id"),
        name=_field(file, "name") or _field(file, "title"),
        mimetype=_field(file, "mimetype"),
        size=size if isinstance(size, int) else 0,
        url=_field(file, "url_private") or _field(file, "url_private_download"),
    )


def _field(node: object, key: str) -> str:
    value = node.get(key) if isinstance(node, Mapping) else None
    return value if isinstance(value, str) else ""


def _files(message: Node) -> tuple[SharedFile, ...]:
    files = nodes(message.get("files"))
    return tuple(read_file(file) for file in files if file.get("id") and file.get("mode") != "tombstone")


def _text(message: Node, *, typed: bool) -> str:
    text = decode(message.get("text"))
    # A person's rich text block repeats `text`, so it is skipped. An app's blocks are all read, because
    # its `text` may be only a summary of them.
    parts = [
        block_text(block)
        for block in nodes(message.get("blocks"))
        if not (typed and text and block.get("type") == "rich_text")
    ]
    parts += [
        attachment_text(attachment)
        for attachment in nodes(message.get("attachments"))
        if not any(attachment.get(mark) for mark in _COPY_MARKS + _PREVIEW_MARKS)
    ]
    said = _words(text)
    extra = "\n".join(part for part in parts if part.strip() and _words(part) not in said)
    if not extra:
        return text
    return extra if not text.strip() or said in _words(extra) else f"{text}\n{extra}"


def _words(text: str) -> str:
    """The text without emphasis or layout, so that two renderings of it compare equal."""
    return f" {' '.join(re.sub(r'[*_~`>•]', '', text).split())} "


def _copy(attachment: Node, bot_user: str, bot_id: str) -> Post | None:
    """A forwarded or linked message.

    A copy that does not name its original is dropped, because forgetting the original could not reach it.
    The original's files are left out: nothing reads them, and their names would wait in the inbox.
    """
    if not any(attachment.get(mark) for mark in _COPY_MARKS):
        return None
    url = _field(attachment, "from_url") or _field(attachment, "original_url")
    link, thread = _PERMALINK.search(url), _THREAD.search(url)
    channel = _field(attachment, "channel_id") or (link[1] if link else "")
    ts = _field(attachment, "ts") or (f"{link[2]}.{link[3]}" if link else "")
    if not channel or not ts:
        return None
    author = _field(attachment, "author_id")
    ours = bool(author) and author in (bot_user, bot_id)
    from_bot = ours or not author.startswith(("U", "W"))
    originals = nodes([each.get("message") for each in nodes(attachment.get("message_blocks"))])
    blocks = [block for source in (attachment, *originals) for block in nodes(source.get("blocks"))]
    return Post(
        channel=channel,
        ts=ts,
        thread=thread[1] if thread else _field(attachment, "thread_ts") or ts,
        author=author,
        text=_text({"text": attachment.get("text"), "blocks": blocks}, typed=not from_bot),
        from_bot=from_bot,
        ours=ours,
        label=_field(attachment, "author_name") if from_bot else "",
    )
