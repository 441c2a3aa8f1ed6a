"""Applies to a pack's rows the erasures of people, channels and widely read posts that came meanwhile.

Those erasures would have to unpack years of rows, so they leave the packs alone. That is safe, since a packed
conversation holds no text and nobody has read its answers: the trace would end in it.
"""

from collections.abc import Collection
from functools import cache, partial

from storage.sources import ANYWHERE
from storage.tables import bans, edits, leftover_replies, preferences
from storage.tables.bans import Ban
from storage.tables.leftover_replies import Leftover
from storage.tables.packs.contents import Contents, Record, keys_of_read
from storage.transaction import Tx


def apply_later_erasures(tx: Tx, contents: Contents) -> None:
    _apply_bans(tx, contents)
    _apply_narrowed(tx, contents)
    _apply_about_me(tx, contents)


def offer_replies(tx: Tx, contents: Contents) -> None:
    """Call it before `apply_later_erasures`, which drops the reads that lead to them."""
    for offer in contents.offers:
        readers = [row for row in contents.rows["reads"] if _is_among([offer.source], row)]
        erased = {(row["channel"], row["ts"]) for row in _answers_since(contents, readers)}
        left = (
            Leftover(row["channel"], row["ts"], quotes=not row["is_notice"])
            for row in contents.rows["replies"]
            if (row["channel"], row["question"]) in erased and not row["withdrawn"]
        )
        leftover_replies.add(tx, offer.notice, offer.person, left)


def _apply_bans(tx: Tx, contents: Contents) -> None:
    """The full rule, for the bans of authors and channels, and for the sources that were given up."""
    reach_of = cache(lambda ban: bans.reach_of(tx, ban))

    def is_banned(channel: str, author: str, ts: str) -> bool:
        wide = (ban for at in (channel, ANYWHERE) for ban in (Ban("channel", at), Ban("author", at, author)))
        return float(ts) <= max(map(reach_of, wide))

    # A traced question was erased before the packing, so the answers that came since have not read it.
    untraced = (row for row in contents.rows["messages"] if row["kind"] == "question" and not row["traced"])
    questions = [row for row in untraced if is_banned(row["channel"], row["author"], row["ts"])]
    standing: list[Record] = []
    lost: list[Record] = []
    for row in contents.rows["reads"]:
        source = row["source_channel"], row["source_author"], row["source_id"]
        is_lost = _is_among(contents.given_up, row) or (row["source_kind"] == "post" and is_banned(*source))
        (lost if is_lost else standing).append(row)
    contents.rows["reads"] = standing
    for row in (*questions, *_answers_since(contents, [*questions, *lost])):
        row.update(state="erased", traced=True)


def _is_among(sources: Collection[int], read: Record) -> bool:
    return bool(sources) and not keys_of_read(read).isdisjoint(sources)


def _apply_narrowed(tx: Tx, contents: Contents) -> None:
    """The reads stay, so that a later erasure by the full rule still finds these answers' replies."""
    readers = [row for row in contents.rows["reads"] if _is_among(contents.narrowed, row)]
    _mark_as_quoting(_answers_since(contents, readers))
    revision_of = cache(partial(edits.revision_of, tx))
    for row in readers:  # or a comparison with Slack would take the edit for a new one
        row["source_revision"] = (
            revision_of(row["source_channel"], row["source_id"]) or row["source_revision"]
        )


def _mark_as_quoting(answers: list[Record]) -> None:
    for answer in answers:
        answer["may_quote"] |= answer["state"] == "trimmed"


def _apply_about_me(tx: Tx, contents: Contents) -> None:
    """The narrow rule. Which words were removed is no longer known, so any change counts."""
    read = contents.rows["preference_reads"]
    saved = {person: preferences.saved_at(tx, person) for person in {row["person"] for row in read}}
    changed = [row for row in read if saved[row["person"]] != contents.about_me.get(row["person"])]
    _mark_as_quoting(_answers_since(contents, changed))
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
