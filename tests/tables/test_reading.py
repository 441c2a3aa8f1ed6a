"""Tables as people save them give the clean file's result, or a message that names the doubt."""

import re
from datetime import date, datetime
from decimal import Decimal
from io import BytesIO

import openpyxl
import pytest
from openpyxl.styles.numbers import BUILTIN_FORMATS
from xlsxwriter import Workbook

from bot.documents.tables.results import QueryFailure
from tests.documents.samples import saved, word, workbook
from tests.tables.asking import preview, query

HEADER = "date,region,amount\n"
ROWS = "2024-01-05,Nörth,1234.50\n2024-01-17,South,-250.25\n2024-02-03,Nörth,0.10\n"
BY_MONTH = "SELECT month(date), sum(amount), count(*), min(region) FROM t GROUP BY 1 ORDER BY 1"
MONTHS = [(1, Decimal("984.25"), 2, "Nörth"), (2, Decimal("0.10"), 1, "Nörth")]
SUM = "SELECT sum(amount) FROM t"

SAME = {
    "clean": HEADER + ROWS,
    "German Excel": (
        "date;region;amount\r\n05.01.2024;Nörth;1.234,50 €\r\n"
        "17.01.2024;South;-250,25 €\r\n03.02.2024;Nörth;0,10 €"
    ).encode("cp1252"),
    "Unicode text": (HEADER + ROWS).replace(",", "\t").encode("utf-16"),
    "a declared delimiter": "sep=|\n" + (HEADER + ROWS).replace(",", "|"),
    "accounting": HEADER + '1/5/24,Nörth,"$1,234.50"\n1/17/24,South,($250.25)\n2/3/24,Nörth,$ .10\n',
    "spaces": ' date , region , amount\n5 Jan 2024, Nörth ,"1\u202f234,5"\n17/01/2024,South,"250,25-"\n'
    '"February 3rd, 2024",No\u0308rth,"1,0E-1"',
    "a title": "Sales report, first quarter\n\n" + HEADER + ROWS,
    "export details": "Account:,4711\nFrom:,2024-01-01\n" + HEADER + ROWS,
    "details without colons": "Account,Main\nCurrency,EUR\n\n" + HEADER + ROWS,
    "group names": "When,Where,\n" + HEADER + ROWS,
    "units": HEADER + "-,,EUR\n" + ROWS,
    "empty rows": "\n,,\n" + HEADER + "\n" + ROWS.replace("\n", "\n  \n,,\n"),
    "pages": HEADER + ROWS.replace("2024-02", f"\n{HEADER}2024-02"),
    "a total": HEADER + ROWS + "Total,,984.35\n",
    "a total in another column": HEADER + ROWS + "\n,Gesamtsumme:,984.35\n,Average,328.12\n",
    "a total without a label": HEADER + ROWS + ",,984.35\n",
    "a total in another language": HEADER + ROWS + "Yhteensä,,984.35\n",
    "a total on top": HEADER + "Total,,984.35\n" + ROWS,
    "subtotals": HEADER
    + ROWS.replace("2024-02", "January total,,984.25\n2024-02")
    + "February total,,0.10\nGrand total,,984.35\n",
    "a footer": HEADER + ROWS + "Total,,984.35\n\nAll figures are provisional\n",
    "day numbers": HEADER + "45296,Nörth,1234.5\n45308,South,-250.25\n45325,Nörth,0.1\n",
    "a workbook": workbook(
        Data=[
            ["Sales"],
            [],
            [None, "date", "region", "amount"],
            [None, date(2024, 1, 5), "Nörth", "1.234,50"],
            [None, "2024-01-17", "South", -250.25],
            [None, date(2024, 2, 3), "Nörth", 0.3 - 0.2],
            [None, "Total", None, "=SUM(D4:D6)"],
        ],
        Notes=[["Read me"], ["Exported on Monday"]],
    ),
}


@pytest.mark.parametrize("spelling", SAME)
def test_it_gives_the_clean_files_result(spelling):
    assert query(BY_MONTH, SAME[spelling]).rows == MONTHS


@pytest.mark.parametrize(
    ("spelling", "note"),
    [
        ("a total", "Left out as totals of other rows: row 5 “Total, 984.35”."),
        ("a title", "Not part of the table: row 1 “Sales report, first quarter”."),
        ("a footer", "row 7 “All figures are provisional”"),
        ("pages", "repeats of the header: row 5"),
        ("German Excel", '"amount" is in €.'),
        ("day numbers", "day numbers"),
    ],
)
def test_what_was_left_out_or_changed_is_said(spelling, note):
    assert note in " ".join(query(BY_MONTH, SAME[spelling]).notes)


@pytest.mark.parametrize(
    ("data", "doubt"),
    [
        ("item;amount\na;1.234\nb;850", "the point in “1.234” may mark decimals or thousands"),
        ("item\tamount\na\t1,234\nb\t2,500", "the comma in “1,234” may mark"),
        ("item;amount\na;1,5\nb;2.5\nc;1,234", "“1,234” in row 4"),
        ("item,amount\na,10\nb,about 20\nc,30", "“about 20” in row 3"),
        ("item,amount\na,$10\nb,20 EUR", "mixes units ($, €)"),
        ("item,amount\na,10%\nb,20", "mixes units (% and none)"),
        ("item,amount\na,007\nb,12", "“007” looks like an identifier"),
        ('item,amount\n"a,1\nb,2\nc,3', "row 2 has an unmatched quotation mark"),
        ('item,amount\n"a,1\nb,2\n"c",3\nd,4', "row 2 has an unmatched quotation mark"),
        ("item,amount\n", "no header with rows below it"),
        (workbook(A=[["item", "amount"], ["a", 1], ["b", "=B2*2"], ["c", 3]]), "“=B2*2” in row 3 (formulas"),
        (workbook(A=[["item", "amount"], ["a", "=1+1"], ["b", "=2+2"]]), "cells without a result"),
        (workbook(A=[["item", "amount"], ["a", 1], ["b", "#DIV/0!"], ["c", 3]]), "“#DIV/0!” in row 3"),
        (workbook(A=[["item", "amount"], ["a", 1], ["b", True], ["c", 3]]), "“TRUE” in row 3"),
        (workbook(A=[["item", "amount"], ["a", (1, "0 €")], ["b", (2, "[$CHF] 0")]]), "mixes units (CHF, €)"),
        (workbook(A=[["item", "amount"], ["a", (1, "0 €")], ["b", (2, BUILTIN_FORMATS[7])]]), "($, €)"),
        (
            workbook(A=[["item", "amount"], ["a", (1, '0 "kg"')], ["b", (2, '0 "lb"')]]),
            "mixes units (kg, lb)",
        ),
        (workbook(A=[["item", "amount"], ["a", 1]])[:-40], "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "workbook",
)
def test_a_sum_in_doubt_fails_and_names_the_doubt(data, doubt):
    with pytest.raises(QueryFailure, match=re.escape(doubt)):
        query(SUM, data)


@pytest.mark.parametrize(
    ("data", "total", "note"),
    [
        ("amount\n12,5\n1,25", "13.75", ""),
        ("item;amount\na;1.234\nb;0,5", "1234.5", ""),
        ("item;amount\na;1.234\nb;0.125", "1.359", ""),
        ("item;price;amount\na;2,5;1.234\nb;3;850", "2084", "“1.234” is assumed to mean 1234"),
        ('item,amount\na,"1,234"\nb,850', "2084", "“1,234” is assumed to mean 1234"),
        ("item,amount\na,CHF 1'234.50\nb,CHF −5.-", "1229.5", "is in CHF"),
        ('item,amount\na,"₹1,23,456"\nb,"₹1,000.5"', "124456.5", "is in ₹"),
        ("item,amount\na,£5\nb,£7".encode("cp1252"), "12", "read as cp1252"),
        ("item,amount\na,12 kg\nb,1.5kg", "13.5", "is in kg"),
        ("item,amount\na,1\nb,2\nTotal,3\nProfit,2", "5", "follow the last total, and count as rows: row 5"),
        ("item,amount\na,12.5%\nb,50 %", "0.625", "0.15 is 15%"),
        ("item,amount\na,1\nb,n/a\nc,\nd,2", "3", "NULL: “n/a” in row 3"),
        ("item,amount\na,9007199254740993.01\nb,0.01", "9007199254740993.02", ""),
        ("item,amount\nShell,5\nTotal,7\nBP,9", "21", "may be totals, but do not add up"),
        ("item,amount\na,1\nb,2\nc,3", "6", ""),
        ("item,kind,amount\na,x,1\nb,x,2\nc,,3", "6", ""),
        ("item,kind,amount\nShell,oil,5\nTotal,oil,5\nBP,oil,1", "11", ""),
        ("item,amount\na,1\nb,2\nc,4\nYhteensä,7", "14", "row 5 is the sum of those above"),
        ("item,amount,note\na,1,234.50,x\nb,2,y\nc,3,z", "6", "more or fewer cells than the header"),
        ("item,amount,note\na,1\nb,2,y\nc,3,z", "6", "row 2 “a, 1”"),
        ('item,amount\n5" pipe,1\n"two\nlines",2', "3", ""),
        ("item,amount\na,1\nb,2\n\nCosts\nkind,cost\nrent,9", "3", "Another table seems to begin at row 5"),
        ("item,amount\na,pending\nb,2\nc,3", None, "“pending” in row 2"),
        (",amount\na,1\nb,2", "3", ""),
        ("item,amount,a,b,c,d\nx,1,,,,\ny,2,,,,\nz,3,1,1,1,1", "6", ""),
    ],
)
def test_sums(data, total, note):
    result = query(SUM if total else "SELECT sum(amount_number) FROM t", data)
    assert result.rows == [(Decimal(total or 5),)]
    assert note in " ".join(result.notes) if note else not result.notes


def test_dates_that_could_have_either_order_are_not_guessed():
    with pytest.raises(QueryFailure, match="“01/02/2024” may have the day or the month first"):
        query("SELECT month(day) FROM t", "day,n\n01/02/2024,1\n03/04/2024,2")
    result = query("SELECT day FROM t", "day,due\n01/02/2024,28/02/2024\n03/04/2024,03/05/2024")
    assert result.rows == [(date(2024, 2, 1),), (date(2024, 4, 3),)]
    assert "assumed to mean 2024-02-01" in result.notes[0]
    with pytest.raises(QueryFailure, match="“03/04/2024” in row 4"):
        query("SELECT month(day) FROM t", "day,n\n13/02/2024,1\n02/13/2024,2\n03/04/2024,3")


def test_times():
    result = query("FROM t", "at,n\n1/31/2024 12:05 AM,1\n2024-01-31T23:30:00-02:00,2\n2024-02-01,3")
    assert [at for at, _ in result.rows] == [
        datetime(2024, 1, 31, 0, 5),
        datetime(2024, 2, 1, 1, 30),
        datetime(2024, 2, 1),
    ]
    assert "converted to UTC" in result.notes[0]


def test_codes_stay_as_they_were_written():
    row = ("01234", "+49 151 234 567", "1.2.10", "NA", "12345678901234567890")
    assert query("FROM t", f'zip,phone,version,region,iban,code\n{",".join(row)},="007"').rows == [
        (*row, "007")
    ]
    assert query("FROM t", workbook(A=[["zip", "n"], [(501, "00000"), 1]])).rows == [("00501", 1)]


def test_spellings_that_split_a_group_are_named():
    result = query("SELECT count(*) FROM t WHERE region = 'North'", "region,n\nNorth,1\nnorth,2")
    assert "“North” and “north”" in result.notes[0]


@pytest.mark.parametrize(
    ("data", "names", "count"),
    [
        ('a,A,,a_2,"x ""y""\nz"\n1,2,3,4,5', ["a", "A_3", "column_C", "a_2", 'x "y" z'], 1),
        ("region,2023,2024\nNorth,1,2\nSouth,3,4", ["region", "2023", "2024"], 2),
        ("North,10\nSouth,20\nEast,30", ["column_A", "column_B"], 3),
        ("Staff list\n\nname,team\nAda,Core\n\nBen,Web", ["name", "team"], 2),
        ("email\na@example.com\nb@example.com", ["email"], 2),
        ("id,name\n1,Ada\nA-17,Ben\n3,Cy\n4,Di", ["id", "name", "id_number"], 4),
        ("name,score\nAda,1\nBen,\nCy,", ["name", "score"], 3),
    ],
)
def test_headers_and_row_counts(data, names, count):
    result = query("FROM t", data)
    assert ([column.name for column in result.columns], result.total) == (names, count)


def test_hidden_rows_merged_labels_and_placeholder_results():
    data = BytesIO()
    with Workbook(data, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["region", "amount", "twice", "saved"])
        sheet.merge_range("A2:A3", "North")
        sheet.write_column("B2", [10, 20])
        sheet.write_column("C2", ["=B2*2", "=B3*2"])  # this writer saves 0 as their results
        sheet.write_formula("D2", "=B2*3", None, 30)
        sheet.set_row(2, options={"hidden": True})
    result = query("SELECT region, amount, twice, saved, hidden_row FROM t", data.getvalue())
    assert result.rows == [("North", 10, "=B2*2", 30, False), ("North", 20, "=B3*2", None, True)]
    assert "hidden or filtered out" in result.notes[0] and "row 3" in result.notes[0]


def test_hidden_columns_and_struck_rows_are_named():
    data = BytesIO()
    with Workbook(data, {"in_memory": True}) as book:
        sheet, struck = book.add_worksheet(), book.add_format({"font_strikeout": True})
        sheet.write_row(0, 0, ["region", "old", "amount"])
        sheet.write_row(1, 0, ["North", 1, 10])
        sheet.write_row(2, 0, ["South", 2, 20], struck)
        sheet.write_row(3, 0, ["East", 4, 40])
        sheet.write_blank("D4", None, struck)
        sheet.set_column("B:B", options={"hidden": True})
    result = query("SELECT sum(old), sum(amount) FILTER (NOT struck_row) FROM t", data.getvalue())
    assert result.rows == [(7, 50)]
    assert "struck-through" in result.notes[0] and result.notes[0].endswith(": row 3.")
    assert result.notes[1:] == ['"old" is hidden in the sheet, so the person may not know of it.']


def test_a_large_table_is_previewed_and_a_small_one_shown_whole():
    assert preview("Q1 Sales.csv", HEADER + ROWS)["text"] == (
        'Table "q1_sales", 3 rows: "date" DATE, "region" VARCHAR, "amount" DECIMAL(38,2)\n\n'
        f"Its text:\n{HEADER}{ROWS.strip()}"
    )
    text = preview("a.csv", HEADER + ROWS * 2000)["text"]
    assert "6,000 rows" in text and text.count("\n2024-") == 5


def test_sheets_beside_a_large_table_keep_their_text():
    data = workbook(
        Sales=[["n", "amount"], *([n, 1] for n in range(3000))],
        Rates=[["code", "rate"], *([f"c{n}", n] for n in range(20))],
        Notes=[["Ask Ada first"]],
    )
    text = preview("book.xlsx", data)["text"]
    assert 'Table "book_sales" (sheet Sales), 3,000 rows' in text and "2999" not in text
    assert 'Table "book_rates"' in text and "c19,19" in text and "Ask Ada first" in text


def test_a_txt_file_can_be_queried_but_is_previewed_only_if_a_spreadsheet_could_have_saved_it():
    for data in (SAME["Unicode text"], SAME["German Excel"]):
        assert query(BY_MONTH, {"t.txt": data}).rows == MONTHS
    assert preview("t.txt", SAME["Unicode text"])["text"].startswith('Table "t", 3 rows')
    for log in ("10:00\tstarted\t1\n10:01\tstopped\t2\n" * 9, "Ada:\thello\nBen:\thi\n", "Steps\n1\n2\n"):
        assert preview("t.txt", log)["text"] == ""


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"%PDF-1.4\n1 0 obj\nendobj\n", "it is a PDF"),
        (word("<w:p/>"), "it is a document"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + "EncryptedPackage".encode("utf-16-le"), "without a password"),
    ],
    ids=["pdf", "docx", "locked"],
)
def test_another_format_under_a_tables_name_is_refused_for_what_it_is(data, reason):
    with pytest.raises(QueryFailure, match=reason):
        query("FROM t", data)


def test_a_stray_cell_far_away_is_named():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = "x"
    with pytest.raises(QueryFailure, match="delete stray cells"):
        query("FROM t", saved(book.save))


def test_what_is_no_table_has_no_preview():
    letter = "Dear Ada,\nthanks for the figures.\nThey look right to me.\nSee you on Monday.\nBen"
    assert preview("a.xlsx", workbook(A=[["Only a note"]]))["text"] == ""
    with pytest.raises(QueryFailure, match="do not have the same columns"):
        query("FROM t", letter)
