"""What `send_file` makes of a text."""

import csv
import io
import tempfile

import openpyxl
import pytest

from bot.tools import spreadsheets
from bot.tools.safe_names import safe_name
from bot.turns import extras
from playground.model import Call
from tests.sending.extras import CHART, NOTES, answered_with, kinds, result_of

FORMULAS = [
    "=1+1",
    "+SUM(A1)",
    "-2+3",
    "@SUM(A1)",
    "\t=1",
    "\r=1",
    " =1",
    "＝1",
    '"=1',
    "-1+cmd|' /C calc'!A0",
]
HARMLESS = ["-5", "-1,234.50", "-1,5", "-.5", "-1.5e-3", "+3", "-12%", "-", "a=b", "hi,@ben", "a\n- b", "Zoë"]


def as_text(rows, delimiter=","):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    return text.getvalue()


def rows_of(file, delimiter=","):
    return list(csv.reader(io.StringIO(file.data.decode("utf-8-sig"), newline=""), delimiter=delimiter))


def cells_of(file):
    return list(openpyxl.load_workbook(io.BytesIO(file.data)).active.iter_rows())


async def sent(world, name, text):
    result = await result_of(world, "send_file", name=name, text=text)
    assert result.startswith(f"Sent {world.slack.uploads[-1].name} ("), result
    return world.slack.uploads[-1]


async def test_no_cell_of_a_text_can_become_a_formula(world):
    for name, delimiter in [("a.csv", ","), ("a.CSV ", ";"), ("a.tsv", "\t")]:
        file = await sent(world, name, as_text([FORMULAS, HARMLESS], delimiter))
        formulas, harmless = rows_of(file, delimiter)
        assert [(cell[0], cell.replace("'", "")) for cell in formulas] == [
            ("'", cell.replace("'", "")) for cell in FORMULAS
        ]
        assert harmless == HARMLESS and file.data.startswith(b"\xef\xbb\xbf") and file.data.endswith(b"\r\n")

    # Excel may be set to another delimiter than the file's, or be told one by the first line.
    file = await sent(world, "b.csv", 'a,b,c\nx;=1+1,"y\n=2+2",z\t@SUM(A1)')
    cells = [cell for delimiter in ",;\t" for row in rows_of(file, delimiter) for cell in row]
    assert not [cell for cell in cells if cell.startswith(("=", "@"))]
    assert rows_of(await sent(world, "c.csv", "sep=|\na|=1+1")) == [["a", "'=1+1"]]


async def test_a_workbook_has_typed_cells_and_never_touches_the_disk(world, monkeypatch, tmp_path):
    markup = "<r><t>x</t></r></si><si><r>&</r>"
    with monkeypatch.context() as patch:
        patch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
        text = as_text([["=A2", "b", "c", "d", "e"], ["{=1}", "-5.5", "007", "12345678901234567890", markup]])
        file = await sent(world, "a.xlsx", text)
    header, row = cells_of(file)
    assert (header[0].value, header[0].data_type) == ("=A2", "s")
    assert [cell.value for cell in row] == ["{=1}", -5.5, "007", "12345678901234567890", markup]
    assert [cell.data_type for cell in row] == list("snsss")


async def test_other_texts_go_unchanged_under_a_name_that_opens_as_text(world):
    for name, expected in [
        ("a.py", "a.py"),
        ("notes", "notes.txt"),
        ("run.bat", "run.bat.txt"),
        ("a.slk", "a.slk.txt"),
    ]:
        file = await sent(world, name, "=1 + ü\n")
        assert (file.name, file.data) == (expected, "=1 + ü\n".encode())


@pytest.mark.parametrize(
    ("name", "safe"),
    [
        ("../../etc/Q3 Umsätze (final).CSV", "Q3 Umsätze (final).csv"),
        ("C:\\temp\\売上.csv. ", "売上.csv"),
        ("<!channel> @here\n.txt", "channel_ _here.txt"),
        ("report\u202evsc.txt", "report_vsc.txt"),
        (".csv", "file.csv"),
        ("..", "file"),
        ("NUL.txt", "file-NUL.txt"),
        ("é" * 300 + ".csv", "é" * 50 + ".csv"),
    ],
)
def test_names_are_safe(name, safe):
    assert safe_name(name) == safe == safe_name(safe)


async def test_past_a_limit_nothing_is_sent_and_the_model_is_told_why(world, monkeypatch):
    monkeypatch.setattr(extras, "MAX_FILE_BYTES", 1_000)
    monkeypatch.setattr(spreadsheets, "MAX_WORKBOOK_CELLS", 3)
    for arguments, why in [
        ({"name": "a.txt"}, "either `text` or `sql`"),
        ({"name": "a.txt", "text": "a", "sql": "SELECT 1"}, "either `text` or `sql`"),
        ({"name": "a.pdf", "text": "a"}, "a .pdf file cannot be made"),
        ({"name": "a.pdf", "sql": "SELECT 1"}, "as .csv, .tsv or .xlsx"),
        ({"name": "a.txt", "text": "a" * 1001}, "a file may have"),
        ({"name": "a.xlsx", "text": "a,b\n1,2"}, "may have 3 cells"),
        ({"name": "a.xlsx", "text": ",,"}, "no cells"),
        ({"name": "a.csv", "text": 'a,b\n1,"open\n2,3'}, "quote left open"),
    ]:
        assert why in await result_of(world, "send_file", **arguments)
    assert not world.slack.calls_to("files.getUploadURLExternal")

    question = await answered_with(world, Call(NOTES.name, NOTES.args, also=[NOTES, NOTES, *[CHART] * 3]))
    assert len(kinds(world, question)) == 1 + 5
    assert sum("may have 5 files and charts" in told for told in world.model.requests[-1].tool_results) == 1
