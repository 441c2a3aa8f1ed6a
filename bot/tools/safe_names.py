"""Names for the files that the bot sends."""

import re
import unicodedata

MAX_STEM_BYTES = 100

_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)  # Windows cannot save these


def safe_name(name: str) -> str:
    """No path, markup or invisible character is left, and every system can save it."""
    last = re.split(r"[/\\]", unicodedata.normalize("NFC", name).rstrip("/\\ "))[-1]
    plain = "".join(c if unicodedata.category(c)[0] in "LMN" or c in " .,-()" else "_" for c in last)
    stem, suffix = split(re.sub(r"([_. ])\1+", r"\1", plain).rstrip("_. "))
    stem = stem.encode()[:MAX_STEM_BYTES].decode(errors="ignore").lstrip("-_., ").rstrip("_. ") or "file"
    return f"{'file-' if _DEVICES.match(stem) else ''}{stem}{suffix}"


def split(name: str) -> tuple[str, str]:
    """The stem, and the suffix in lower case with its dot. "Sales 2026.10" has none."""
    match = re.search(r"\.[a-z][a-z0-9]{0,7}\Z", name, re.IGNORECASE)
    return (name[: match.start()], match[0].lower()) if match else (name, "")
