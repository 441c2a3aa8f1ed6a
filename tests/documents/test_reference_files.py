"""Files that other programs wrote, where a `shared/reference` folder lies beside the project."""

import pytest

from tests.documents.samples import read
from tests.test_reference_data import REFERENCE

FILES = REFERENCE / "files"
pytestmark = pytest.mark.skipif(not FILES.exists(), reason="the reference data is not beside the project")

READINGS = {
    "paid-in.pdf": "| Item | Paid in | Paid out |\n| Rent | 900 |  |",
    "paid-out.pdf": "| Item | Paid in | Paid out |\n| Rent |  | 900 |",
    "SPARSE-*.pdf": "|  | C-15 |  |  | +15 |  |\n| SKU-4563 | D-22 |  | 156 |  | CRITICAL |",
    "movie-*.pdf": "| December 2024 | 48 | $12,500.00 | $11,250.00 | 85% |",
    "RECEIPT-*.pdf": "Sales Tax (8.5%) $66.23\nRewards Applied -$25.00",
    "footnote-mark.pdf": "Staff: 250^1",
    "google-doc-document.pdf": "| 273.879.750^1 | 83,190,556^2 | 8,935,112^3 | 67,413,000 | 453 |",
    "multicolumn.pdf": "This is a sample document with two columns filled\nwith Lorem Ipsum text.",
    "pdflatex-4-pages.pdf": "Is there a difference between this text",
    "pdflatex-forms.pdf": "[Field Check: Off]",
    "libreoffice-form.pdf": "[Field First Name: Alice]",
    "link.pdf": "[Book here](https://example.com/book)",
    "libre-office-link.pdf": "This is [a link to an awesome blog](https://martin-thoma.com/).",
    "struck.docx": "Pay within ~~30~~60 days",
    "strikethrough.docx": "Salmon~~ Sold out",
    "docx_rich_cells.docx": "~~strikethrough~~ and italic formatting with x^2 and H₂O",
    "docx_list_resumed_numbering.docx": "- bullet two\n3. Third ordered item",
    "word_tables.docx": "| Cell 2.0 | (as above) | Cell 2.2 |",
    "sum.docx": "∑_(k=1)^(n)(k)",
    "equations.docx": "∏_(k=1)^(n)(A_(k))",
    "hidden-row.xlsx": "\n3 (hidden): Lamp,20",
    "formula-without-result.xlsx": "4: Total,=B2+B3",
    "missing-v-node-xlsx.xlsx": "2: 1,2,=A2 + B2",
    "parts-at-root.xlsx": "1: 42",
    "currency-formats-xlsx.xlsx": "3: software,10000 EUR,10000 CHF,10000 CHF",
    "type-me.xlsx": "4: 2016-04-28 11:30:00,date and time format",
}


@pytest.mark.parametrize("name", READINGS)
def test_a_file_reads_as_it_looks(name):
    [path] = FILES.glob(f"*/{name}")
    assert READINGS[name] in read(path.name, path.read_bytes()).text


def test_only_the_garbled_pdf_is_said_to_be():
    notices = {path.name: read(path.name, path.read_bytes()).notice for path in FILES.glob("*/*.pdf")}
    assert [name for name, notice in notices.items() if "garbled" in notice] == ["right_to_left_02.pdf"]
