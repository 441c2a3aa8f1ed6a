"""Builders for sample files."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import docx
from openpyxl import Workbook
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from bot.documents.content import MAX_CHARACTERS, Extract
from bot.documents.formats import parse

RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" '
    f'xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" xmlns:r="{RELATIONSHIPS}"'
)


def read(name, data):
    """What the child process does, without the cost of starting it."""
    extract = Extract(MAX_CHARACTERS)
    parse(name, "", data, extract)
    return extract.document()


def saved(write):
    buffer = BytesIO()
    write(buffer)
    return buffer.getvalue()


def zipped(members):
    buffer = BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def patched(data, member, old, new, more=()):
    with ZipFile(BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert old.encode() in members[member]
    return zipped(members | {member: members[member].replace(old.encode(), new.encode())} | dict(more))


def names(**entries):
    return DictionaryObject(
        {NameObject(f"/{key}"): NameObject(v) if type(v) is str else v for key, v in entries.items()}
    )


def pdf_writer(*pages):
    writer = PdfWriter()
    for text in pages:
        page = writer.add_blank_page(600, 800)
        font = names(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica", Encoding="/WinAnsiEncoding")
        page[NameObject("/Resources")] = names(Font=names(F1=font))
        content = DecodedStreamObject()
        content.set_data(f"BT /F1 12 Tf 50 700 Td ({text}) Tj ET".encode("cp1252"))
        page.replace_contents(content)
    return writer


def pdf(*pages, password=None):
    writer = pdf_writer(*pages)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    return saved(writer.write)


def word(body, **parts):
    """A docx from raw XML, for what python-docx cannot write."""

    def links(targets):
        entries = "".join(
            f'<Relationship Id="{kind}" Type="{RELATIONSHIPS}/{kind}" Target="{target}"/>'
            for kind, target in targets.items()
        )
        return f"<Relationships>{entries}</Relationships>"

    targets = {kind: f"{kind}.xml" for kind in parts} | {"hyperlink": "https://example.com/terms"}
    return zipped(
        {
            "[Content_Types].xml": "<Types/>",
            "_rels/.rels": links({"officeDocument": "/word/document2.xml"}),
            "word/_rels/document2.xml.rels": links(targets),
            "word/document2.xml": f"<w:document {NAMESPACES}><w:body>{body}</w:body></w:document>",
        }
        | {f"word/{kind}.xml": f"<w:{kind} {NAMESPACES}>{xml}</w:{kind}>" for kind, xml in parts.items()}
    )


def handbook():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Internal"
    document.sections[0].footer.paragraphs[0].text = "Acme Ltd"
    document.add_heading("Travel", 1)
    document.add_paragraph("Book early", style="List Number")
    document.add_paragraph("Keep receipts", style="List Number")
    table = document.add_table(2, 3)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "City"
    table.cell(0, 2).text = "Limit"
    for cell, text in zip(table.rows[1].cells, ["Zürich", "", "240"], strict=True):
        cell.text = text
    document.add_heading("Trains", 2)
    document.add_paragraph("Second class only.", style="List Bullet")
    return saved(document.save)


def workbook(**sheets):
    """A cell is a value, or a value and its number format."""
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row, cells in enumerate(rows, 1):
            for column, cell in enumerate(cells, 1):
                value, style = cell if isinstance(cell, tuple) else (cell, None)
                written = sheet.cell(row, column, value)
                written.number_format = style or written.number_format
    return saved(book.save)
