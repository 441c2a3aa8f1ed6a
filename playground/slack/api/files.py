"""Looking up, uploading and deleting files."""

import asyncio
from contextlib import suppress

from playground.slack.api.chat import bot_message
from playground.slack.api.methods import method, writable_channel
from playground.slack.faults import Faults
from playground.slack.file_places import shared_in
from playground.slack.people import People
from playground.slack.records import File, Refusal
from playground.slack.text import Json


def known_file(slack: People, id: str) -> File:
    if id not in slack.files:
        raise Refusal("file_deleted" if id in slack.deleted_files else "file_not_found")
    return slack.files[id]


def begun_upload(slack: People, id: str) -> File:
    if id not in slack.begun_uploads:
        raise Refusal("file_not_found")
    return slack.begun_uploads[id]


@method("files.info", "files:read", "file")
def file_info(slack: People, args: Json) -> Json:
    file = known_file(slack, args["file"])
    return {"file": file.info() | shared_in(slack, file)}


@method("files.delete", "files:write", "file")
def delete_file(slack: People, args: Json) -> Json:
    file = known_file(slack, args["file"])
    if file.user != slack.bot_user:
        raise Refusal("cant_delete_file")
    slack.dispatch(slack.remove_file(file))
    return {}


@method("files.getUploadURLExternal", "files:write", "filename", "length")
def begin_upload(slack: People, args: Json) -> Json:
    if not 0 < int(args["length"]) <= 2**30:
        raise Refusal("invalid_arguments")
    file = slack.add_file(args["filename"], b"")
    file.user = slack.bot_user
    slack.begun_uploads[file.id] = slack.files.pop(file.id)
    return {"file_id": file.id, "upload_url": f"{slack.url}/upload/{file.id}"}


@method("files.completeUploadExternal", "files:write", "files")
def complete_upload(slack: People, args: Json) -> Json:
    """It works once for each file. The message comes later, so the response cannot name it."""
    files = [begun_upload(slack, entry["id"]) for entry in args["files"]]
    if not all(file.data for file in files):
        raise Refusal("file_not_found")
    if channel := args.get("channel_id") or args.get("channels"):
        if channel in slack.users:  # unlike chat.postMessage, this takes no user id
            raise Refusal("invalid_arguments")
        slack.in_background(_share(slack, writable_channel(slack, channel).id, files, args))
    for file in files:
        slack.files[file.id] = slack.begun_uploads.pop(file.id)
    slack.uploads += files
    return {"files": [{"id": file.id, "title": file.name} for file in files]}


async def _share(slack: People, channel: str, files: list[File], args: Json) -> None:
    """Even if the files have been deleted meanwhile: Slack's docs do not say that this would stop it."""

    def post() -> None:
        message = bot_message(slack, writable_channel(slack, channel).id, args.get("thread_ts"))
        message.files, message.subtype = files, "file_share"
        message.raw_text = args.get("initial_comment") or ""
        message.show(message.raw_text)
        slack.notice_side_effects(message)
        slack.dispatch(slack.add_message(message))

    assert isinstance(slack, Faults)
    await asyncio.sleep(slack.share_seconds)
    with suppress(Refusal):
        await slack.perform("share", args, post)
