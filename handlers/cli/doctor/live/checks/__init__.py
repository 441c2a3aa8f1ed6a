"""Every assumption, in the order in which it is tried."""

from handlers.cli.doctor.live.checks import answers, charts, deletions, files, thread, workspace

CHECKS = (
    workspace.connections,
    workspace.clock,
    workspace.members,
    thread.post,
    thread.post_event,
    thread.post_listed,
    workspace.hidden_history,  # after the post, so that not all of the history is hidden
    answers.status,
    answers.stream,
    answers.stream_listed,
    answers.stream_ends,
    answers.stream_update,
    answers.update,
    answers.update_event,
    answers.approval,
    charts.limits,
    files.upload,
    files.upload_event,
    files.upload_message,
    files.download,
    thread.counts,
    thread.one_reply,
    thread.link,
    thread.dm_roots,
    thread.own_events,
    deletions.open_stream,
    deletions.file,
    deletions.file_event,
    deletions.reply,
    deletions.reply_event,
    deletions.parent,
    deletions.parent_event,
    deletions.whole_thread,
    deletions.late_answer,
    workspace.retry,
)

# What a bot cannot bring about, or not without harm.
OUT_OF_REACH = {
    "retention": "Whether a retention policy raises events. It takes an admin and a day.",
    "archiving": "Whether archiving or converting a channel sends channel_left. It takes a person.",
    "people": "People's mentions, edits, forwards, commands, buttons and Stop. They take a person.",
    "outsiders": "How guests, and people and files of other organizations, appear. It takes one of them.",
    "pings": "Whether Markdown in a stream can notify people. Trying it might.",
    "expiry": "When Slack ends a stream by itself, and its last retry of an event. Each takes five minutes.",
}
