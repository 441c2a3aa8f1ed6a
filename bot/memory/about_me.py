"""Reading a person's `about me`, for the two readers."""

from bot.memory import gate
from bot.memory.gate import TurnKey
from storage.tables import preferences
from storage.transaction import Tx


def text_of(tx: Tx, person: str) -> str:
    held = preferences.find(tx, person)
    return held.text if held else ""


def admit(tx: Tx, turn: TurnKey, asker: str) -> str:
    """Records the read, so that a change can evict the turn and find the answers that quote the old text."""
    if text := text_of(tx, asker):
        gate.require_current(tx, turn)
        preferences.record_read(tx, asker, *turn)
    return text
