"""What reading a file yields, and the limits on it."""

import re
from dataclasses import dataclass, field

MEGABYTE = 1024 * 1024
MAX_BYTES = 20 * MEGABYTE
MAX_UNZIPPED_BYTES = 100 * MEGABYTE
MAX_PAGES = 1000
MAX_CHARACTERS = 60_000
PAGE_TYPE = "application/vnd.slack-docs"  # HTML that is read for its text; a shared .html file is source code

DAMAGED = "it is damaged or incomplete; save it again"
ENCRYPTED = "it is encrypted; save a copy without a password"
EMPTY = "it is empty"
ONLY_PICTURES = "it has no text, only pictures or other objects that cannot be read"
TOO_LARGE = f"it is larger than {MAX_BYTES // MEGABYTE} MB"
UNSUPPORTED = "its format is not supported; use text, CSV, PDF, docx, xlsx, PNG, JPEG, GIF or WebP"

# Broken fonts yield NULs, which PostgreSQL refuses, and lone surrogates, which UTF-8 cannot encode.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


@dataclass(frozen=True)
class Document:
    text: str
    notice: str = ""  # whole sentences on what was left out, for both the person and the model


@dataclass(frozen=True)
class Image:
    mimetype: str
    data: bytes = field(repr=False)


@dataclass
class Extract:
    """A file's text as a parser collects it. Once it is `cut`, the parser may stop."""

    limit: int | None = None
    sections: list[tuple[str, str]] = field(default_factory=list)  # a place such as "page 3", and its text
    notices: list[str] = field(default_factory=list)
    length: int = 0
    cut: bool = False

    def add(self, text: str, place: str = "") -> None:
        if self.cut or not text.strip():
            return
        if self.limit is not None and len(text) > (room := max(self.limit - self.length, 0)):
            self.cut = True
            # Cut at the end of a line, or the model could take half a number for the whole one.
            line_end = text.rfind("\n", max(room - 2000, 0), room + 1)
            text = text[: line_end if line_end >= 0 else room]
            where = f", from partway through {place} on," if place else ""
            self.notices.append(f"It is longer than {self.limit:,} characters; the rest{where} was left out.")
        self.sections.append((place, _UNSTORABLE.sub("\ufffd", text)))
        self.length += len(text) + 2

    def document(self) -> Document:
        return Document("\n\n".join(text for _, text in self.sections if text), " ".join(self.notices))
