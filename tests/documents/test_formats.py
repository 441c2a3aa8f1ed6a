from datetime import date, datetime, timedelta

import pytest
from pypdf.annotations import FreeText
from pypdf.generic import TextStringObject

from bot.documents.content import MAX_CHARACTERS, MAX_PAGES, MAX_UNZIPPED_BYTES, Document
from bot.ports.failures import FileRefused
from tests.documents.samples import (
    handbook,
    names,
    patched,
    pdf,
    pdf_writer,
    read,
    saved,
    word,
    workbook,
    zipped,
)

OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(504)
SHEET = "xl/worksheets/sheet1.xml"


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def paragraph(text):
    return f"<w:p>{run(text)}</w:p>"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_text_is_the_same_however_it_was_saved(encoding, newline):
    text = "name;city\nZoë;Zürich\n太郎;東京"
    assert read("a.csv", text.replace("\n", newline).encode(encoding)) == Document(text)


@pytest.mark.parametrize("text", ["name,city\nZoë Müller,Zürich\nRené,Besançon", "n;sum" + "\n1;5 €" * 50])
def test_a_guessed_encoding_is_named(text):
    document = read("a.txt", text.encode("cp1252"))
    assert document.text == text
    assert "read as cp1252" in document.notice


@pytest.mark.parametrize("text", ['<meta charset="iso-8859-1"> café', "A PDF starts with %PDF-1.7.", "x"])
def test_text_is_not_misled_by_what_it_mentions(text):
    assert read("notes", text.encode()) == Document(text)


@pytest.mark.parametrize("line", ["├── a\n│   └── b", "7\t✅", "████░░░ 50%", "€,£", "\x1b[31m✗\x1b[0m"])
def test_utf8_full_of_symbols_is_not_taken_for_a_code_page(line):
    text = "\n".join([line] * 20)
    assert read("a.txt", text.encode()) == Document(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("text", ["\x1b[32mok\x1b[0m\n\x1b[31mfail\x1b[0m", "José a été là", "ÉTÉ À!"])
def test_utf8_is_not_taken_for_utf16(text, encoding):
    for ending in ("", "\n"):  # only an even number of bytes can pass for UTF-16
        assert read("a.log", (text + ending).encode(encoding)) == Document(text)


def test_a_stray_nul_is_marked_and_does_not_make_text_binary():
    assert read("a.log", b"started\nsto\x00pped at noon\n").text == "started\nsto\ufffdpped at noon"


def test_long_text_is_cut_after_a_whole_row_and_says_so():
    document = read("a.csv", b"widget,1234567\n" * 5000)
    assert MAX_CHARACTERS - 20 < len(document.text) <= MAX_CHARACTERS
    assert set(document.text.split("\n")) == {"widget,1234567"}
    assert "60,000 characters" in document.notice
    assert read("a.txt", b"a" * MAX_CHARACTERS).notice == ""


REFUSALS = {
    "empty.txt": (lambda: b"", "empty"),
    "blank.txt": (lambda: b" \r\n", "empty"),
    "empty.xlsx": (lambda: workbook(A=[]), "empty"),
    "empty.docx": (lambda: word("<w:p/>"), "empty"),
    "picture.docx": (lambda: word("<w:p><a:blip/></w:p>"), "only pictures"),
    "program": (lambda: b"\x7fELF" + bytes(range(256)) * 8, "not supported"),
    "text.odt": (lambda: zipped({"mimetype": "", "content.xml": ""}), "not supported"),
    "legacy.csv": (lambda: "経費精算は月末までに提出してください。".encode("cp932"), "save it as UTF-8"),
    "towns.csv": (lambda: "名前,住所\n山田,東京都港区\n".encode("cp932"), "save it as UTF-8"),
    "unmarked.txt": (lambda: "UTF-16 without a byte-order mark".encode("utf-16-le"), "as UTF-8"),
    "old.doc": (lambda: OLE, "old Office format"),
    "rich.doc": (lambda: b"{\\rtf1 hello}", "Rich Text"),
    "locked.xlsx": (lambda: OLE + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
    "locked.pdf": (lambda: pdf("Secret", password="pw"), "encrypted"),
    "scan.pdf": (lambda: pdf("", ""), "scanned"),
    "login.pdf": (lambda: b"<html>Sign in</html>", "not what its name says"),
    "long.pdf": (lambda: pdf(*[""] * (MAX_PAGES + 1)), "1,001 pages"),
    "bomb.docx": (lambda: zipped({"word/a.xml": bytes(MAX_UNZIPPED_BYTES + 1)}), "100 MB when unzipped"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_a_refusal_names_its_cause(name):
    build, cause = REFUSALS[name]
    with pytest.raises(FileRefused, match=cause):
        read(name, build())


def test_pdf_names_the_pages_that_it_could_not_read():
    document = read("misnamed.txt", pdf("Café menu", "", "", "\x01\x02\x03", "Prices"))
    assert document.text == "[Page 1 of 5]\nCafé menu\n\n[Page 5 of 5]\nPrices"
    assert "No text was found on pages 2-3" in document.notice
    assert "page 4 could not be decoded" in document.notice


def test_pdf_that_only_restricts_editing_is_read():
    assert "Terms" in read("a.pdf", pdf("Terms", password="")).text


def test_pdf_form_entries_and_comments_are_read_and_the_rest_is_reported():
    writer = pdf_writer("Name:")
    entry = names(Subtype="/Widget", T=TextStringObject("name"), V=TextStringObject("Zoë"))
    writer.add_annotation(0, entry)
    writer.add_annotation(0, FreeText(text="Check this", rect=(0, 0, 9, 9)))
    content = writer.pages[0]["/Contents"]
    content.set_data(content.get_data() + b" BI /W 1 /H 1 /BPC 8 /CS /G ID x EI")
    writer.add_attachment("a.txt", b"a")
    assert read("a.pdf", saved(writer.write)) == Document(
        "[Page 1 of 1]\nName:\n[Field name: Zoë]\n[Comment: Check this]",
        "Pictures on page 1 were not read. Files attached to it were not read.",
    )


def test_long_pdf_says_where_it_stops():
    document = read("a.pdf", pdf(*["word " * 5000] * 4))
    assert len(document.text) <= MAX_CHARACTERS
    assert "page 3" in document.notice


def test_word_keeps_order_headings_numbers_and_columns():
    assert read("a.docx", handbook()) == Document(
        "[Header: Internal]\n# Travel\n1. Book early\n2. Keep receipts\n"
        "| City (across 2 columns) |  | Limit |\n| Zürich |  | 240 |\n"
        "## Trains\n- Second class only.\n[Footer: Acme Ltd]"
    )


def test_word_reads_insertions_boxes_controls_links_and_notes():
    box = f"<w:txbxContent>{paragraph('Draft')}</w:txbxContent>"
    body = (
        f"<w:p>{run('Pay in ')}<w:del><w:r><w:delText>30</w:delText></w:r></w:del><w:ins>{run('45')}</w:ins>"
        f'{run(" days")}<w:r><w:footnoteReference w:id="2"/></w:r></w:p>'
        f"<w:p><mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
        "</mc:AlternateContent></w:p>"
        f"<w:sdt><w:sdtContent>{paragraph('Signed')}</w:sdtContent></w:sdt>"
        f'<w:p><w:hyperlink r:id="hyperlink">{run("Terms")}</w:hyperlink><a:blip/></w:p>'
        f'<w:p>{run("10")}<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>6</w:t></w:r></w:p>'
    )
    notes = f'<w:footnote w:id="0"><w:p/></w:footnote><w:footnote w:id="2">{paragraph("Net")}</w:footnote>'
    document = read("a.docx", word(body, footnotes=notes))
    assert document.text == (
        "Pay in 45 days[^2]\n[Text box: Draft]\nSigned\n[Terms](https://example.com/terms)\n10^6\n[^2]: Net"
    )
    assert "tracked changes" in document.notice
    assert "pictures" in document.notice


def test_word_clause_numbers_count_on_and_restart():
    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:numFmt w:val="{style}"/><w:lvlText w:val="{label}"/></w:lvl>'
        for depth, (style, label) in enumerate([("upperRoman", "%1."), ("lowerLetter", "%1.%2")])
    )
    numbering = (
        f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
        '<w:num w:numId="2"><w:abstractNumId w:val="0"/>'
        '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="9"/></w:lvlOverride></w:num>'
    )
    body = "".join(
        f'<w:p><w:pPr><w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{num}"/></w:numPr></w:pPr>'
        f"{run('x')}</w:p>"
        for num, depth in [(1, 0), (1, 1), (1, 1), (1, 0), (1, 1), (2, 0), (2, 0)]
    )
    lines = read("a.docx", word(body, numbering=numbering)).text.split("\n")
    assert [line.removesuffix(" x") for line in lines] == ["I.", "I.a", "I.b", "II.", "II.a", "IX.", "X."]


def test_excel_values_read_as_people_see_them():
    times = [date(2026, 3, 1), datetime(2026, 3, 1, 9, 30), timedelta(hours=26)]
    numbers = [(0.075, "0.0%"), (7, '0"%"'), (501, "00000"), (9.5, "[$€-407] #,##0.00"), 0.1 + 0.2]
    document = read("a.xlsx", workbook(One=[times, [], numbers], Two=[[None, "a, b", False, 0]]))
    lines = [line.partition(";")[0] for line in document.text.split("\n")]
    assert lines == [
        "[Sheet One",
        "1: 2026-03-01,2026-03-01 09:30:00,26:00:00",
        "3: 7.5%,7 %,00501,9.5 €,0.3",
        "",
        "[Sheet Two",
        '1: ,"a, b",FALSE,0',
    ]
    assert document.notice == ""


@pytest.mark.parametrize(("result", "shown"), [("", "=A1*2"), ("0", "=A1*2"), ("4", "4")])
def test_excel_formula_shows_its_result_or_else_itself(result, shown):
    data = patched(workbook(A=[[2, "=A1*2"]]), SHEET, "<v></v>", f"<v>{result}</v>")
    document = read("a.xlsx", data)
    assert document.text.endswith(f"1: 2,{shown}")
    assert ("without a result" in document.notice) == shown.startswith("=")


def test_excel_ignores_a_wrong_declared_size():
    data = patched(workbook(A=[[1, 2], [3, 4]]), SHEET, 'ref="A1:B2"', 'ref="A1"')
    assert read("a.xlsx", data).text.endswith("1: 1,2\n2: 3,4")


def test_long_workbook_names_the_sheets_left_out():
    notice = read("a.xlsx", workbook(Big=[["x" * 1000]] * 70, Totals=[[1]])).notice
    assert "sheet Big" in notice
    assert "Sheets not read: Totals." in notice
