"""What lies over a page: links, strikes, comments and the entries of a form."""

from collections.abc import Callable
from ctypes import POINTER, c_ushort, cast, create_string_buffer
from typing import Any

from pypdfium2 import PdfPage, raw

from bot.documents.pdf.drawing import Box, Glyph


class Annotations:
    def __init__(self, page: PdfPage, form: Any) -> None:
        self.remarks: list[str] = []
        self.has_attachments = False
        self._links: list[tuple[str, list[Box]]] = []
        self._strikes: list[Box] = []
        for index in range(raw.FPDFPage_GetAnnotCount(page)):
            if annotation := raw.FPDFPage_GetAnnot(page, index):
                self._note(annotation, page.pdf, form)
                raw.FPDFPage_CloseAnnot(annotation)

    def apply(self, glyphs: list[Glyph]) -> list[str]:
        """Marks the letters that are linked or struck, and returns lines for all the rest."""
        lines = list(self.remarks)
        for address, boxes in self._links:
            label = [glyph for box in boxes for glyph in glyphs if glyph.is_in(box)]
            for glyph in label:
                glyph.address = address
            if not label:
                lines.append(f"[Link: {address}]")
        for glyph in (glyph for box in self._strikes for glyph in glyphs if glyph.is_in(box)):
            glyph.is_struck = True
        return list(dict.fromkeys(lines))

    def _note(self, annotation: Any, document: Any, form: Any) -> None:
        match raw.FPDFAnnot_GetSubtype(annotation):
            case raw.FPDF_ANNOT_WIDGET:
                if entry := _entry(annotation, form):
                    name = _text(raw.FPDFAnnot_GetFormFieldAlternateName, form, annotation)
                    name = name or _text(raw.FPDFAnnot_GetFormFieldName, form, annotation)
                    self.remarks.append(f"[Field {name or _string(annotation, b'T')}: {entry}]")
                return
            case raw.FPDF_ANNOT_LINK:
                action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
                buffer = create_string_buffer(raw.FPDFAction_GetURIPath(document, action, None, 0))
                raw.FPDFAction_GetURIPath(document, action, buffer, len(buffer))
                if buffer.value:
                    self._links.append((buffer.value.decode(errors="replace"), _boxes(annotation)))
                return
            case raw.FPDF_ANNOT_STRIKEOUT:
                self._strikes += _boxes(annotation)
            case raw.FPDF_ANNOT_FILEATTACHMENT:
                self.has_attachments = True
        if comment := _string(annotation, b"Contents"):
            self.remarks.append(f"[Comment: {comment}]")


def _entry(widget: Any, form: Any) -> str:
    match raw.FPDFAnnot_GetFormFieldType(form, widget):
        case raw.FPDF_FORMFIELD_SIGNATURE:
            return "(signed)" if raw.FPDFAnnot_HasKey(widget, b"V") else ""
        case raw.FPDF_FORMFIELD_LISTBOX | raw.FPDF_FORMFIELD_COMBOBOX:
            options = range(raw.FPDFAnnot_GetOptionCount(form, widget))
            chosen = [option for option in options if raw.FPDFAnnot_IsOptionSelected(form, widget, option)]
            if chosen:
                return ", ".join(_text(raw.FPDFAnnot_GetOptionLabel, form, widget, at) for at in chosen)
    # Merging files often leaves the fields on the page and drops the form that lists them.
    return _text(raw.FPDFAnnot_GetFormFieldValue, form, widget) or _string(widget, b"V")


def _boxes(annotation: Any) -> list[Box]:
    """One for each line that it covers."""
    boxes, corners, whole = [], raw.FS_QUADPOINTSF(), raw.FS_RECTF()
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, index, corners)
        xs, ys = ([getattr(corners, f"{axis}{corner}") for corner in "1234"] for axis in "xy")
        boxes.append(Box(min(xs), min(ys), max(xs), max(ys)))
    raw.FPDFAnnot_GetRect(annotation, whole)
    (left, right), (bottom, top) = sorted((whole.left, whole.right)), sorted((whole.bottom, whole.top))
    return boxes or [Box(left, bottom, right, top)]


def _string(annotation: Any, key: bytes) -> str:
    return _text(raw.FPDFAnnot_GetStringValue, annotation, key)


def _text(function: Callable[..., int], *arguments: Any) -> str:
    """PDFium is asked twice for a string: for its length, and then to fill a buffer."""
    buffer = create_string_buffer(function(*arguments, None, 0))
    function(*arguments, cast(buffer, POINTER(c_ushort)), len(buffer))
    return "\n".join(buffer.raw.decode("utf-16-le", "replace").rstrip("\x00").strip().splitlines())
