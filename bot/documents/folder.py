"""Listing the documents in a folder, cheaply enough to do every few seconds."""

import os
from dataclasses import dataclass, field
from pathlib import Path

WEB_PAGES = (".html", ".htm", ".xhtml")
WEB_PAGE_TYPE = "application/x-wipeboard-web-page"  # not text/html, which in Slack is source code
WITH_HEADINGS = (".md", ".markdown", ".mdx", ".docx", *WEB_PAGES)
SUFFIXES = (*WITH_HEADINGS, ".txt", ".rst", ".adoc", ".csv", ".tsv", ".pdf", ".xlsx", ".pptx")
# People expect these to be searchable, so each is reported as refused. Pictures and the like are not.
_UNSUPPORTED = (".doc", ".xls", ".ppt", ".odt", ".ods", ".odp", ".rtf", ".pages", ".mht", ".mhtml")

Version = tuple[int, ...]


@dataclass
class Survey:
    """Both maps are keyed by relative path."""

    files: dict[str, tuple[str, Version]] = field(default_factory=dict)  # the full path, and its version
    refused: dict[str, str] = field(default_factory=dict)  # why each file is left out


def cannot_open(error: OSError) -> str:
    return f"it cannot be opened ({error.strerror})"


def survey(root: Path) -> Survey:
    found = Survey()
    pending = [(str(root), "")]
    while pending:
        folder, prefix = pending.pop()
        try:
            with os.scandir(folder) as listing:
                entries = [entry for entry in listing if not entry.name.startswith((".", "~$"))]
        except OSError as error:
            found.refused[prefix or "."] = cannot_open(error)
            continue
        for entry in entries:
            path = prefix + entry.name.encode(errors="backslashreplace").decode()  # names need not be UTF-8
            try:
                if entry.is_dir(follow_symlinks=False):
                    pending.append((entry.path, f"{path}/"))
                else:
                    _note(entry, path, root, found)
            except OSError as error:
                found.refused[path] = cannot_open(error)
    return found


def _note(entry: os.DirEntry[str], path: str, root: Path, found: Survey) -> None:
    name = entry.name.lower()
    if entry.is_dir():
        found.refused[path] = "it is a link to a folder"
    elif name.endswith(_UNSUPPORTED):
        found.refused[path] = (
            "its format is not supported; save it as Markdown, HTML, PDF, docx, xlsx or pptx"
        )
    elif name.endswith(SUFFIXES):
        status = entry.stat()
        # A symlink out of the folder would let whoever can add one make the bot quote the host's files.
        if entry.is_symlink() and not Path(entry.path).resolve().is_relative_to(root.resolve()):
            found.refused[path] = "it is a link that leads out of the folder"
        elif entry.is_file():
            found.files[path] = entry.path, (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
