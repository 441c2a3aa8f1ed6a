"""PDF: the text of each page, with filled-in fields and comments."""

import unicodedata
from collections.abc import Iterator
from io import BytesIO
from itertools import groupby
from typing import Any

from pypdf import PageObject, PdfReader
from pypdf.generic import DictionaryObject

from bot.documents.content import DAMAGED, ENCRYPTED, MAX_PAGES, Extract
from bot.ports.failures import FileRefused

_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}


def read_pdf(data: bytes, extract: Extract) -> None:
    reader = _open(data)
    if (count := len(reader.pages)) > MAX_PAGES:
        raise FileRefused(f"it has {count:,} pages and the limit is {MAX_PAGES:,}; split it up")
    blank, broken, illustrated = [], [], []
    for number, page in enumerate(reader.pages, 1):
        try:
            text = page.extract_text().translate(_LIGATURES).strip()
            remarks = list(dict.fromkeys(_remarks(page)))
            pictures = _has_pictures(page)
        except MemoryError:
            raise
        except Exception:  # one bad page should not cost the others
            broken.append(number)
            continue
        if _garbled(text):
            broken.append(number)
        elif not text and not remarks:
            blank.append(number)
        else:
            lines = filter(None, [f"[Page {number} of {count}]", text, *remarks])
            extract.add("\n".join(lines), f"page {number}")
            if pictures:
                illustrated.append(number)
        if extract.cut:
            break
    if not extract.sections:
        if broken or not blank:
            raise FileRefused(DAMAGED)
        raise FileRefused("it has no text, so it is probably scanned; run OCR on it or share pages as images")
    if blank:
        extract.notices.append(f"No text was found on {_pages(blank)} (blank or scanned).")
    if broken:
        extract.notices.append(f"The text of {_pages(broken)} could not be decoded.")
    if illustrated:
        extract.notices.append(f"Pictures on {_pages(illustrated)} were not read.")
    if "/EmbeddedFiles" in _child(reader.root_object, "/Names"):
        extract.notices.append("Files attached to it were not read.")
    if "/XFA" in _child(reader.root_object, "/AcroForm"):
        extract.notices.append("It is an XFA form, so entries may be missing; print it to a new PDF.")


def _open(data: bytes) -> PdfReader:
    try:
        reader = PdfReader(BytesIO(data))
    except NotImplementedError:  # encrypted to a certificate
        raise FileRefused(ENCRYPTED) from None
    # A file that only restricts printing or editing opens with the empty password.
    if reader.is_encrypted and not reader.decrypt(""):
        raise FileRefused(ENCRYPTED)
    return reader


def _child(parent: Any, key: str) -> Any:
    child = parent[key] if key in parent else None  # noqa: SIM401 (get() does not follow references)
    return child if isinstance(child, DictionaryObject) else {}


def _remarks(page: PageObject) -> Iterator[str]:
    for reference in page.annotations or ():
        annotation = reference.get_object()
        if not isinstance(annotation, DictionaryObject):
            continue
        if annotation.get("/Subtype") == "/Widget":
            field = annotation if "/T" in annotation else _child(annotation, "/Parent")
            value = field["/V"] if "/V" in field else ""  # noqa: SIM401
            if isinstance(value, list):
                value = ", ".join(map(str, value))
            elif isinstance(value, dict):  # a signature, or long text in a stream
                value = "(signed)" if field.get("/FT") == "/Sig" else "(filled in, not readable)"
            if value:
                shown = str(value).removeprefix("/") if field.get("/FT") == "/Btn" else value
                yield f"[Field {field.get('/TU') or field.get('/T', '')}: {shown}]"
        elif "/Contents" in annotation and (comment := str(annotation["/Contents"]).strip()):
            yield f"[Comment: {comment}]"


def _has_pictures(holder: Any, depth: int = 3) -> bool:
    objects = _child(_child(holder, "/Resources"), "/XObject")
    return any(
        drawn.get("/Subtype") == "/Image" or (depth > 0 and _has_pictures(drawn, depth - 1))
        for drawn in (_child(objects, name) for name in objects)
    )


def _garbled(text: str) -> bool:
    """A font without a character map yields control and private-use codes."""
    odd = sum(not (letter.isprintable() or letter.isspace()) for letter in text)
    return odd > len(text) / 4


def _pages(numbers: list[int]) -> str:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])]
    spans = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:12]]
    more = f" and {sum(map(len, runs[12:]))} more" if len(runs) > 12 else ""
    return f"{'page' if len(numbers) == 1 else 'pages'} {', '.join(spans)}{more}"
