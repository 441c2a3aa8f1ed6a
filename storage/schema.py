"""Every table of ours. The module of the same name in `storage.tables` says what the columns mean.

Text stands only in `ErasableText` columns and in LangGraph's checkpoints, and `bot.memory.places` lists them.
"""

from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, MetaData, String, Table, false

from storage.padding import ErasableText

metadata = MetaData()


def _key(name: str) -> Column[str]:
    return Column(name, String, primary_key=True)


def _serial() -> Column[int]:
    return Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True)


def _required(name: str, kind: Any = String, *, default: Any = None) -> Column[Any]:
    """`default` is what the revision that added the column gave the older rows."""
    return Column(name, kind, nullable=False, server_default=default)


gaps = Table(
    "gaps",
    metadata,
    _required("last", BigInteger),
    _required("last_lossy", BigInteger),
    _required("listening_at", Double),
    _required("clock_offset", Double),
)

conversations = Table(
    "conversations",
    metadata,
    _key("id"),
    _required("channel"),
    _required("checked", BigInteger),
    _required("turn", Integer),
    Column("running", Integer),
    _required("dirty", Boolean),
    _required("told_too_long", Boolean, default=false()),
    Index("conversations_dirty", "dirty"),
    Index("conversations_running", "running"),
)

threads = Table(
    "threads",
    metadata,
    _key("channel"),
    _key("thread"),
    _required("seen_at", Double),
    Column("conversation", String),
    _required("speaker"),
    _required("crowded", Boolean),
    _required("has_chatter", Boolean),
    _required("follow_ups"),
    _required("stopped_at", Double),
    Index("threads_conversation", "conversation", "seen_at"),
)

dms = Table(
    "dms",
    metadata,
    _key("channel"),
    Column("conversation", String),
    _required("since", Double),
    _required("active_at", Double),
    _required("heard", BigInteger),
)

screens = Table(
    "screens",
    metadata,
    _key("channel"),
    _key("ts"),
    _required("source_channel"),
    _required("source_ts"),
    _required("at", Double),
    Index("screens_at", "at"),
)

repeats = Table("repeats", metadata, _required("author", String), _required("at", Double))

messages = Table(
    "messages",
    metadata,
    _key("channel"),
    _key("ts"),
    _key("kind"),
    _required("thread"),
    _required("conversation"),
    _required("author"),
    _required("at", Double),
    Column("turn", Integer),
    _required("state"),
    _required("traced", Boolean),
    _required("keeps_tools", Boolean),
    _required("revision"),
    _required("origin"),
    _required("may_quote", Boolean, default=false()),
    Index("messages_conversation", "conversation", "state", "at"),
    Index("messages_thread", "channel", "thread"),
    Index("messages_channel", "channel", "state", "at"),
    Index("messages_author", "author", "at"),
)

replies = Table(
    "replies",
    metadata,
    _key("channel"),
    _key("ts"),
    _required("thread"),
    _required("question"),
    _required("job", BigInteger),
    _required("withdrawn", Boolean),
    _required("is_notice", Boolean, default=false()),
    _required("is_extra", Boolean, default=false()),
    Index("replies_question", "channel", "thread", "question"),
)

sent_files = Table(
    "sent_files",
    metadata,
    _key("id"),
    _required("channel"),
    _required("thread"),
    _required("question"),
    _required("job", BigInteger),
    _required("ts"),
    _required("withdrawn", Boolean),
    Index("sent_files_message", "channel", "ts"),
    Index("sent_files_thread", "channel", "thread"),
)

leftover_replies = Table(
    "leftover_replies",
    metadata,
    _key("notice"),
    _key("channel"),
    _key("ts"),
    _required("person"),
    _required("at", Double),
    _required("quotes", Boolean),
    Index("leftover_replies_at", "at"),
)

reads = Table(
    "reads",
    metadata,
    _key("conversation"),
    _key("source_kind"),
    _key("source_channel"),
    _key("source_id"),
    _required("source_thread"),
    _required("source_author"),
    _required("source_revision"),
    _required("turn", Integer),
    Index("reads_source", "source_channel", "source_id"),
    Index("reads_source_thread", "source_channel", "source_thread"),
    Index("reads_source_author", "source_author"),
)

channel_reads = Table(
    "channel_reads",
    metadata,
    _key("conversation"),
    _key("source_channel"),
    Index("channel_reads_source", "source_channel"),
)

packs = Table(
    "packs",
    metadata,
    _serial(),
    _required("newest", Double),
    _required("contents"),
    _required("given_up"),
    Index("packs_newest", "newest"),
)

pack_keys = Table(
    "pack_keys",
    metadata,
    Column("key", BigInteger, primary_key=True),
    Column("pack", BigInteger, primary_key=True),
    sqlite_with_rowid=False,
)

packed_people = Table(
    "packed_people", metadata, _key("person"), _required("asked_at", Double), _required("posted_at", Double)
)

bans = Table("bans", metadata, _key("channel"), _key("name"), _required("until", Double))

edits = Table(
    "edits",
    metadata,
    _key("channel"),
    _key("ts"),
    _required("revision"),
    _required("at", Double),
)

inbox = Table(
    "inbox",
    metadata,
    _serial(),
    _required("kind"),
    _required("lane"),
    _required("channel"),
    _required("thread"),
    _required("ts"),
    _required("at", Double),
    _required("received_at", Double),
    _required("phase"),
    Column("outcome", String),
    _required("attempts", Integer),
    _required("restarts", Integer),
    _required("stopped", Boolean),
    _required("has_attachments", Boolean),
    _required("details"),
    Column("text", ErasableText),
    Index("inbox_lane", "lane", "at"),
    sqlite_autoincrement=True,  # replies and audit rows name a job after it is gone
)

notes = Table(
    "notes",
    metadata,
    _serial(),
    _required("channel"),
    _required("thread"),
    _required("ts"),
    _required("author"),
    _required("at", Double),
    _required("revision"),
    _required("conversation"),
    _required("text", ErasableText),
    Index("notes_channel", "channel", "at"),
    sqlite_autoincrement=True,  # an old Remove button must not hit a newer note
)

schedules = Table(
    "schedules",
    metadata,
    _key("id"),
    _required("channel"),
    _required("thread"),
    _required("ts"),
    _required("owner"),
    _required("owner_team"),
    _required("at", Double),
    _required("conversation"),
    _required("cron"),
    _required("timezone"),
    Column("due", Double),
    _required("is_skipping", Boolean),
    _required("text", ErasableText),
    Index("schedules_channel", "channel", "ts"),
    Index("schedules_due", "due"),
)

channels = Table(
    "channels",
    metadata,
    _key("channel"),
    Column("keep", Integer),
    Column("age_days", Integer),
    Column("model", String),
    Column("answer", String),
    Column("budget", BigInteger),
    Column("trim_due", Double),
    Column("budget_dollars", String),
    Index("channels_trim_due", "trim_due"),
)

prompts = Table("prompts", metadata, _key("channel"), _required("text", ErasableText))

preferences = Table(
    "preferences", metadata, _key("person"), _required("at", Double), _required("text", ErasableText)
)

preference_reads = Table(
    "preference_reads", metadata, _key("person"), _key("conversation"), _required("turn", Integer)
)

usage = Table(
    "usage",
    metadata,
    _key("channel"),
    _key("day"),
    _key("model"),
    _required("turns", Integer),
    _required("input_tokens", BigInteger),
    _required("output_tokens", BigInteger),
    _required("cache_read_tokens", BigInteger),
    _required("cache_write_tokens", BigInteger),
    _required("estimated_tokens", BigInteger),
    _required("unpriced_tokens", BigInteger),
    _required("dollars"),
)

accounts = Table(
    "accounts",
    metadata,
    _key("person"),
    _required("seen_at", Double),
    Column("left_at", Double),
    Column("due", Double),
    Index("accounts_due", "due"),
)

rechecks = Table(
    "rechecks",
    metadata,
    _key("channel"),
    _key("thread"),
    _required("at", Double),
    _required("due", Double),
    _required("is_refused", Boolean),
    Index("rechecks_at", "at"),
    Index("rechecks_due", "due"),
)

feedback = Table("feedback", metadata, _key("channel"), _key("ts"), _key("person"), _required("up", Boolean))

sealing_keys = Table("sealing_keys", metadata, _key("id"), _required("state"), _required("since", Double))

confirmations = Table("confirmations", metadata, _key("id"), _required("at", Double))

approvals = Table(
    "approvals",
    metadata,
    _key("id"),
    _required("conversation"),
    _required("channel"),
    _required("thread"),
    _required("question"),
    _required("asker"),
    _required("asker_team"),
    _required("card"),
    _required("state"),
    _required("expires_at", Double),
    Index("approvals_conversation", "conversation"),
    Index("approvals_state", "state", "expires_at"),
)

audit = Table(
    "audit",
    metadata,
    _serial(),
    _required("at", Double),
    _required("actor"),
    _required("channel"),
    _required("reason"),
    _required("counts"),
    _required("key", default=""),
    _required("erasure", default=""),
    _required("subjects", default=""),
    _required("scope", default=""),
    Index("audit_channel", "channel", "id"),
    Index("audit_key", "key", unique=True),
)

erasures = Table(
    "erasures",
    metadata,
    _serial(),
    _required("key"),
    _required("at", Double),
    _required("record"),
    Index("erasures_key", "key", unique=True),
)

identity = Table("identity", metadata, _required("bot_user"), _required("marks", BigInteger))
