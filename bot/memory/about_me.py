"""Reading a person's `about me`, for the two readers."""

from bot.memory import gate
from bot.memory.gate import TurnKey
from storage.tables import inbox, ledger, preferences
from storage.transaction import Tx


def text_of(tx: Tx, person: str) -> str:
    held = preferences.find(tx, person)
    return held.text if held else ""


def admit(tx: Tx, turn: TurnKey, job: inbox.Job) -> str:
    """Records the read, so that a change can evict the turn and find the answers that quote the old text."""
    asker, question = job.details["asker"], ledger.find(tx, job.channel, job.ts, "question")
    # A person can ask an app's question again, and `forget me` would not reach that answer.
    if question is None or question.author != asker:
        return ""
    if text := text_of(tx, asker):
        gate.require_current(tx, turn)
        preferences.record_read(tx, asker, *turn)
    return text
