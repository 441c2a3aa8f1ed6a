"""What a workbook shows a person besides its plain values."""

from datetime import date
from io import BytesIO
from zipfile import ZipFile

import pytest
from openpyxl import Workbook
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.styles import Font
from xlsxwriter import Workbook as SharedStringsWorkbook

from bot.documents.office.cells import CellReader
from bot.documents.office.package import Package
from bot.documents.office.workbook import Workbook as SavedWorkbook
from bot.documents.tables.sheets import read_sheets
from tests.documents.samples import patched, read, saved, workbook, zipped

SHEET = "xl/worksheets/sheet1.xml"


def costs():
    book = Workbook()
    for row in [["Item", "Cost", "Margin", "Tax"], ["Desk", 100, 5, 1], ["Lamp", 20, 2, 1]]:
        book.active.append(row)
    return book, book.active


def rows(data):
    return read("a.xlsx", data).text.split("\n")[1:]


def rewritten(data, change):
    with ZipFile(BytesIO(data)) as archive:
        return zipped({change(name): change(archive.read(name).decode()) for name in archive.namelist()})


def test_hidden_rows_columns_and_sheets_are_marked():
    book, sheet = costs()
    sheet.row_dimensions[3].hidden = True
    sheet.column_dimensions.group("C", "D", hidden=True)
    book.create_sheet("Old").append(["x"])
    book["Old"].sheet_state = "veryHidden"
    text = read("a.xlsx", saved(book.save)).text
    assert "\n2: Desk,100,5,1\n3 (hidden): Lamp,20,2,1\n" in text
    assert "; hidden columns: C-D]" in text
    assert "[Sheet Old, hidden;" in text


def test_merged_cells_are_named():
    book, sheet = costs()
    sheet.merge_cells("D2:D3")
    assert "; merged cells: D2:D3]" in read("a.xlsx", saved(book.save)).text


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        ('<c r="B1" t="str"><f>A1*2</f></c>', "2,=A1*2"),
        ('<c r="B1"><f>A1*2</f></c>', "2,=A1*2"),
        ('<c r="B1" t="str"><f>IF(A1,"","x")</f><v></v></c>', "2"),
        ('<c r="B1" t="e"><f>A1/0</f><v>#DIV/0!</v></c>', "2,#DIV/0!"),
        ('<c r="B1"><f t="shared" si="0">A1*2</f><v>4</v></c><c><f t="shared" si="0"/></c>', "2,4,=B1*2"),
    ],
)
def test_a_formula_without_a_result_is_told_from_an_empty_result(cell, shown):
    assert rows(patched(workbook(A=[[2]]), SHEET, "</row>", f"{cell}</row>")) == [f"1: {shown}"]


@pytest.mark.parametrize("kind", ["", ' t="str"'])
@pytest.mark.parametrize(
    ("row", "result"),
    [
        ('hidden="1"', ""),
        ('hidden="true"', "<v/>"),
        ('hidden="0"', "<v></v>"),
        ('ht="0"', "<v>0</v>"),
        ('ht="0.75"', "<v>4</v>"),
    ],
)
def test_text_and_tables_agree_on_hidden_rows_and_missing_results(row, result, kind):
    data = patched(workbook(A=[[2]]), SHEET, "</row>", f'<c r="B1"{kind}><f>A1*2</f>{result}</c></row>')
    data = patched(data, SHEET, '<row r="1"', f'<row r="1" {row}')
    book = SavedWorkbook(Package(data))
    [parsed], [grid] = CellReader(book).rows(book.sheets[0]), read_sheets(book.package, data)
    assert parsed.is_hidden == (grid.hidden == {0})
    assert parsed.cells[1].lacks_result == ("=A1*2" in grid.rows[0])


def test_parts_are_found_wherever_the_package_puts_them():
    data = workbook(A=[["Due", date(2026, 3, 1), (0.5, "0%")]])
    at_root = rewritten(data, lambda text: text.replace("xl/", ""))
    strict = rewritten(
        data,
        lambda text: text.replace(
            "schemas.openxmlformats.org/spreadsheetml/2006", "purl.oclc.org/ooxml/spreadsheetml"
        ).replace("schemas.openxmlformats.org/officeDocument/2006", "purl.oclc.org/ooxml/officeDocument"),
    )
    assert rows(at_root) == rows(strict) == ["1: Due,2026-03-01,50%"]


def test_links_keep_their_address():
    buffer = BytesIO()
    with SharedStringsWorkbook(buffer) as book:
        sheet = book.add_worksheet()
        sheet.write_url("A1", "https://example.com/terms#fees", string="Terms")
        sheet.write_url("A2", "https://example.com/")
        sheet.write_formula("A3", '=HYPERLINK("https://example.com/a","Plan")', value="Plan")
    assert rows(buffer.getvalue()) == [
        "1: [Terms](https://example.com/terms#fees)",
        "2: https://example.com/",
        "3: [Plan](https://example.com/a)",
    ]


def test_struck_raised_and_lowered_text_is_marked():
    book, sheet = costs()
    sheet["B2"].font = Font(strike=True)
    sheet["A3"] = CellRichText(TextBlock(InlineFont(strike=True), "30"), "60 days")
    sheet["B3"] = CellRichText("250", TextBlock(InlineFont(vertAlign="superscript"), "1"))
    sheet["C3"] = CellRichText("CO", TextBlock(InlineFont(vertAlign="subscript"), "2"))
    assert rows(saved(book.save))[1:] == ["2: Desk,~~100~~,5,1", "3: ~~30~~60 days,250^1,CO₂,1"]


@pytest.mark.parametrize(
    ("value", "style", "shown"),
    [
        (1_500_000, '$0.0,,"M"', "1500000 $"),
        (1500, '[>=1000000]0.0,,"M";[>=1000]0.0,"K";0', "1500"),
        (12, r"0\ \k\g", "12 kg"),
        (5011234, "00000-0000", "00501-1234"),
        (-5, '0" CR";0" DR"', "-5"),
        (-5, '0" kg";-0" kg"', "-5 kg"),
    ],
)
def test_a_number_format_never_changes_the_amount(value, style, shown):
    assert rows(workbook(A=[[(value, style)]])) == [f"1: {shown}"]


def test_comments_are_reported():
    book, sheet = costs()
    sheet["A1"].comment = Comment("Check", "Ada")
    assert read("a.xlsx", saved(book.save)).notice == "Its cell comments were not read."
