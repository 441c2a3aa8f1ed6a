"""Applies to a pack's rows the erasures of people, channels and widely read posts that came meanwhile.

Those erasures would have to unpack years of rows, so they leave the packs alone. That is safe, since a packed
conversation holds no text and nobody has read its answers: the trace would end in it.
"""

from functools import cache

from storage.sources import ANYWHERE
from storage.tables import bans, preferences
from storage.tables.bans import Ban
from storage.tables.packs.contents import Contents, Record, key
from storage.transaction import Tx


def catch_up(tx: Tx, contents: Contents) -> None:
    _apply_bans(tx, contents)
    _apply_about_me(tx, contents)


def _apply_bans(tx: Tx, contents: Contents) -> None:
    """The full rule, for the bans of authors and channels, and for the sources that were given up."""
    reach_of = cache(lambda ban: bans.reach_of(tx, ban))

    def is_banned(channel: str, author: str, ts: str) -> bool:
        wide = (ban for at in (channel, ANYWHERE) for ban in (Ban("channel", at), Ban("author", at, author)))
        return float(ts) <= max(map(reach_of, wide))

    questions = [
        row
        for row in contents.rows["messages"]
        if row["kind"] == "question" and is_banned(row["channel"], row["author"], row["ts"])
    ]
    standing: list[Record] = []
    lost: list[Record] = []
    for row in contents.rows["reads"]:
        source = row["source_channel"], row["source_author"], row["source_id"]
        is_lost = _is_given_up(contents, row) or (row["source_kind"] == "post" and is_banned(*source))
        (lost if is_lost else standing).append(row)
    contents.rows["reads"] = standing
    for row in (*questions, *_answers_since(contents, [*questions, *lost])):
        row.update(state="erased", traced=True)


def _is_given_up(contents: Contents, read: Record) -> bool:
    keys = (key("read", read["source_channel"], read[name]) for name in ("source_id", "source_thread"))
    return bool(contents.given_up) and any(str(each) in contents.given_up for each in keys)


def _apply_about_me(tx: Tx, contents: Contents) -> None:
    """The narrow rule. Which words were removed is no longer known, so any change counts."""
    read = contents.rows["preference_reads"]
    saved = {person: preferences.saved_at(tx, person) for person in {row["person"] for row in read}}
    changed = [row for row in read if saved[row["person"]] != contents.about_me.get(row["person"])]
    for answer in _answers_since(contents, changed):
        answer["may_quote"] |= answer["state"] == "trimmed"
    contents.rows["preference_reads"] = [row for row in read if saved[row["person"]] is not None]


def _answers_since(contents: Contents, beginnings: list[Record]) -> list[Record]:
    """Each conversation's answers from the earliest turn of its rows among `beginnings`."""
    first: dict[str, int] = {}
    for row in beginnings:
        conversation, turn = row["conversation"], row["turn"]
        if turn is not None and turn <= first.get(conversation, turn):
            first[conversation] = turn
    reached = (row for row in contents.rows["messages"] if row["conversation"] in first)
    return [
        row for row in reached if row["kind"] == "answer" and (row["turn"] or 0) >= first[row["conversation"]]
    ]
