"""Detects a file's format and hands it to a parser. Each library is imported only when it is needed."""

from collections.abc import Callable
from pathlib import PurePath

from bot.documents.content import EMPTY, ENCRYPTED, ONLY_PICTURES, PAGE_TYPE, UNSUPPORTED, Extract
from bot.documents.folder import WEB_PAGE_TYPE
from bot.documents.office.package import ZIP, Package
from bot.ports.failures import FileRefused, NoText

PDF = b"%PDF-"

_OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"  # old Office files, and new ones with a password
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252"]
_UNKNOWN_ENCODING = "its format or text encoding is not supported; if it is text, save it as UTF-8"
_NEVER_TEXT = {".pdf", ".docx", ".xlsx", ".pptx", ".png", ".jpg", ".jpeg", ".gif", ".webp"}


def parse(name: str, mimetype: str, data: bytes, extract: Extract) -> None:
    suffix = PurePath(name).suffix.lower()
    named_pdf = suffix == ".pdf" or mimetype == "application/pdf"
    if not data:
        raise NoText(EMPTY)
    if mimetype == PAGE_TYPE:
        from bot.documents.html import read_html

        read_html(data, extract)
    elif mimetype == WEB_PAGE_TYPE:
        from bot.documents.web_page import read_web_page

        _read_text(data, extract, read_web_page)
    elif data.startswith(PDF) or (named_pdf and PDF in data[:1024]):
        from bot.documents.pdf.reader import read_pdf

        read_pdf(data, extract)
    elif data.startswith(ZIP):
        _read_office(Package(data), extract)
    else:
        refuse_old_formats(data)
        if named_pdf or suffix in _NEVER_TEXT:
            raise FileRefused("its content is not what its name says, so it may be damaged; save it again")
        _read_text(data, extract, lambda text, into: into.add(text))
    if not extract.sections:
        raise NoText(ONLY_PICTURES if extract.notices else EMPTY)


def refuse_old_formats(data: bytes) -> None:
    if data.startswith(_OLE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise FileRefused(ENCRYPTED)
        raise FileRefused("it is in an old Office format (.doc, .xls or .ppt); save it as docx, xlsx or pptx")
    if data.startswith(b"{\\rtf"):
        raise FileRefused("it is in Rich Text Format; save it as docx or PDF")


def _read_office(package: Package, extract: Extract) -> None:
    if package.kind == "workbook":
        from bot.documents.office.excel import read_workbook

        read_workbook(package, extract)
    elif package.kind == "document":
        from bot.documents.office.word import read_word

        read_word(package, extract)
    elif package.kind == "presentation":
        from bot.documents.office.slides import read_slides

        read_slides(package, extract)
    else:
        raise FileRefused(UNSUPPORTED)


def _read_text(data: bytes, extract: Extract, read: Callable[[str, Extract], None]) -> None:
    text, notice = decode(data)
    read(text.strip("\n"), extract)
    if extract.sections and notice:
        extract.notices.append(notice)


def decode(data: bytes) -> tuple[str, str]:
    """The text with Unix line ends, and a notice if its encoding is a guess. Raises FileRefused."""
    from charset_normalizer import from_bytes

    # Take the first encoding that fits every byte. The library scores samples as prose, which makes UTF-8
    # full of symbols lose, so its sample is one byte. A charset that the text declares is often out of date.
    match = from_bytes(
        data, steps=1, chunk_size=1, threshold=100, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is None or (text := str(match)).count("\x00") > len(text) / 20:  # more than a stray one
        raise FileRefused(f"{UNSUPPORTED}, and save text as UTF-8" if b"\x00" in data else _UNKNOWN_ENCODING)
    notice = ""
    if not match.bom and match.encoding not in ("ascii", "utf_8"):
        notice = f"It is not UTF-8 and was read as {match.encoding}; if letters look wrong, save it as UTF-8."
    return text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff"), notice
