"""Python before 3.11.5, which Debian 12 has, gets a possessive repeat of a group wrong."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[\d,]+\}+)\+")


def test_a_group_is_repeated_inside_an_atomic_group_and_not_possessively():
    assert POSSESSIVE_GROUP.search("(?:ab)++") and not POSSESSIVE_GROUP.search("(?>(?:ab)+)[ab]++")
    files = [
        file for top in ("bot", "handlers", "playground", "storage") for file in (ROOT / top).rglob("*.py")
    ]
    assert len(files) > 100
    assert [str(file) for file in files if POSSESSIVE_GROUP.search(file.read_text(encoding="utf-8"))] == []
