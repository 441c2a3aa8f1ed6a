"""Packs: the ledger's rows of conversations that lead to no text, compressed by the dozen.

No fact is dropped. A look-up that may concern a packed conversation first puts its pack's rows back, so the
rest of the code sees the plain ledger. `packing.py` chooses and packs, `unpacking.py` finds and unpacks,
`contents.py` is the format, and `later_erasures.py` applies the erasures that are too wide to unpack for.
"""
