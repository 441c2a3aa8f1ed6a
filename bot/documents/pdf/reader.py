"""The text of each page, with filled-in fields and comments, and notices of what could not be read."""

from contextlib import closing

from pypdfium2 import PdfDocument, PdfiumError, raw

from bot.documents.content import DAMAGED, ENCRYPTED, MAX_PAGES, Extract
from bot.documents.notices import numbered
from bot.documents.pdf.annotations import Annotations
from bot.documents.pdf.drawing import UNKNOWN, Drawing
from bot.documents.pdf.tables import Layout
from bot.ports.failures import FileRefused


def read_pdf(data: bytes, extract: Extract) -> None:
    with closing(_open(data)) as document:
        if (count := len(document)) > MAX_PAGES:
            raise FileRefused(f"it has {count:,} pages and the limit is {MAX_PAGES:,}; split it up")
        document.init_forms()
        blank, broken, doubtful, illustrated = [], [], [], []
        has_attachments = document.count_attachments() > 0
        layout = Layout()
        for number in range(1, count + 1):
            try:
                with closing(document[number - 1]) as page:
                    drawing, annotations = Drawing(page), Annotations(page, document.formenv)
            except PdfiumError:  # one bad page should not cost the others
                broken.append(number)
                continue
            has_attachments = has_attachments or annotations.has_attachments
            unknown = sum(glyph.text == UNKNOWN for glyph in drawing.glyphs) / (len(drawing.glyphs) or 1)
            remarks = annotations.apply(drawing.glyphs)
            if unknown > 1 / 4:
                broken.append(number)
            elif not drawing.glyphs and not annotations.remarks:
                blank.append(number)
            else:
                lines = filter(None, [f"[Page {number} of {count}]", layout.text(drawing), *remarks])
                extract.add("\n".join(lines), f"page {number}")
                if drawing.has_pictures:
                    illustrated.append(number)
                if unknown > 1 / 100:
                    doubtful.append(number)
            if extract.cut:
                break
        is_xfa = document.get_formtype() in (raw.FORMTYPE_XFA_FULL, raw.FORMTYPE_XFA_FOREGROUND)
    if not extract.sections:
        if broken or not blank:
            raise FileRefused(DAMAGED)
        raise FileRefused("it has no text, so it is probably scanned; run OCR on it or share pages as images")
    for pages, notice in (
        (blank, "No text was found on {} (blank or scanned)."),
        (broken, "The text of {} could not be decoded."),
        (doubtful, "The text of {} may be garbled, since a font does not say which letters it draws."),
        (illustrated, "Pictures on {} were not read."),
    ):
        if pages:
            extract.notices.append(notice.format(numbered("page", pages)))
    if has_attachments:
        extract.notices.append("Files attached to it were not read.")
    if is_xfa:
        extract.notices.append("It is an XFA form, so entries may be missing; print it to a new PDF.")


def _open(data: bytes) -> PdfDocument:
    """A file that only restricts printing or editing opens without a password."""
    try:
        return PdfDocument(data)
    except PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise FileRefused(ENCRYPTED if is_locked else DAMAGED) from None
