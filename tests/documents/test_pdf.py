"""A PDF holds only letters at places. These pages are drawn in the orders that programs draw them."""

from collections import Counter
from random import Random
from string import ascii_uppercase

import pytest
from pypdf import PdfWriter
from pypdf.annotations import Link
from pypdf.generic import (
    ArrayObject,
    DecodedStreamObject,
    FloatObject,
    NameObject,
    NumberObject,
    TextStringObject,
)

from bot.ports.failures import FileRefused
from tests.documents.samples import names, pdf, read, saved

LEDGER = "| Item | Paid in | Paid out |\n| Rent |  | 900 |\n| Pay | 3,200 |  |\n| Tea |  | 4 |"
CELLS = [
    *[(50, 700, "Item"), (200, 700, "Paid in"), (350, 700, "Paid out")],
    *[(50, 680, "Rent"), (350, 680, "900")],
    *[(50, 660, "Pay"), (200, 660, "3,200")],
    *[(50, 640, "Tea"), (350, 640, "4")],
]


def text(x, y, words, size=10):
    """Courier, whose letters are 0.6 of their size wide."""
    return f"BT /F1 {size} Tf 1 0 0 1 {x} {y} Tm ({words}) Tj ET\n"


def stream(content):
    made = DecodedStreamObject()
    made.set_data(content.encode("cp1252"))
    return made


def drawn(*pages, meanings=None):
    """A page is a list of operators, or of arguments for `text`. `meanings` says what letters stand for."""
    writer = PdfWriter()
    for items in pages:
        page = writer.add_blank_page(600, 800)
        font = names(Type="/Font", Subtype="/Type1", BaseFont="/Courier", Encoding="/WinAnsiEncoding")
        if meanings:
            pairs = " ".join(f"<{ord(a):02x}> <{b.encode('utf-16-be').hex()}>" for a, b in meanings.items())
            table = stream(f"begincmap {len(meanings)} beginbfchar {pairs} endbfchar endcmap")
            font[NameObject("/ToUnicode")] = writer._add_object(table)
        page[NameObject("/Resources")] = names(Font=names(F1=font))
        page.replace_contents(stream("".join(i if isinstance(i, str) else text(*i) for i in items)))
    return writer


def body(writer):
    return read("a.pdf", saved(writer.write)).text.split("\n", 1)[1]


def numbers(*values):
    return ArrayObject(map(FloatObject, values))


@pytest.mark.parametrize(
    "items",
    [
        CELLS,
        sorted(CELLS, key=lambda cell: cell[0]),
        sorted(CELLS, key=lambda cell: (-cell[1], -cell[0])),
        [*CELLS[:3], *sorted(CELLS[3:], key=lambda cell: cell[0])],
        [(x + 110 - 6 * len(words) if words[0].isdigit() else x, y, words) for x, y, words in CELLS],
        ["0 1 -1 0 800 0 cm\n", *CELLS],
        ["0.5 0 0 0.5 0 0 cm\n", *CELLS],
    ],
    ids=["by row", "by column", "from the right", "header first", "numbers set right", "sideways", "scaled"],
)
def test_a_value_stays_in_its_column(items):
    assert body(drawn(items)) == LEDGER


def test_columns_hold_across_a_label_a_lone_value_and_a_page_break():
    first = [*CELLS, (50, 620, "Other costs"), (50, 600, "Bus"), (350, 600, "2"), (350, 580, "906")]
    second = [(50, 700, "Gas"), (350, 700, "70"), (50, 680, "Oil"), (350, 680, "8")]
    assert body(drawn(first, second)) == (
        f"{LEDGER}\nOther costs\n| Bus |  | 2 |\n|  |  | 906 |\n\n"
        "[Page 2 of 2]\n| Gas |  | 70 |\n| Oil |  | 8 |"
    )


@pytest.mark.parametrize("height", [680, 674], ids=["top", "middle"])
def test_a_wrapped_cell_stays_in_its_row(height):
    row = [(50, 680, "Rent for"), (50, 668, "March"), (350, height, "900")]
    assert body(drawn([*CELLS[:3], *row, (50, 650, "Pay"), (200, 650, "5")])) == (
        "| Item | Paid in | Paid out |\n| Rent for<br>March |  | 900 |\n| Pay | 5 |  |"
    )


def test_ruled_lines_part_close_cells_and_show_merged_ones():
    rules = [f"{x} {y} m {x} 712 l S\n" for x, y in [(48, 675), (76, 675), (102, 695), (128, 675)]]
    cells = [(50, 700, "Item"), (77, 700, "2025"), (103, 700, "2026"), (50, 680, "Rent"), (106, 680, "900")]
    assert body(drawn([*rules, *cells])) == "| Item | 2025 | 2026 |\n| Rent | 900 (across 2 columns) |  |"


def test_columns_of_prose_and_lists_are_no_table():
    left = [f"The left column has a line {n}" for n in range(4)]
    right = [f"The right column has a line {n}" for n in range(4)]
    items = [
        (x, 700 - 12 * n, line) for x, lines in [(50, left), (300, right)] for n, line in enumerate(lines)
    ]
    bullets = [(50, 600, "1."), (80, 600, "One"), (50, 588, "2."), (80, 588, "Two")]
    assert body(drawn(items + bullets)).split("\n") == [*left, *right, "1. One", "2. Two"]


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ([(50, 700, "Staff: 250"), (110, 704, "1", 6)], "Staff: 250^1"),
        ([(50, 704, "1", 6), (54, 700, "2021 estimate")], "^(1)2021 estimate"),
        ([(50, 700, "CO"), (62, 698, "2", 6), (72, 700, "tax")], "CO₂ tax"),
        (["BT /F1 10 Tf 50 700 Td (10) Tj 4 Ts (6) Tj ET"], "10^6"),
        ([(50, 700, "12345"), (77, 700, "678")], "12345 678"),
        (["BT /F1 10 Tf 3 Tc 50 700 Td (ANNUAL REPORT) Tj ET"], "ANNUAL REPORT"),
        (
            ["BT /F1 10 Tf 9 Tw 50 700 Td (set to both) Tj 0 -12 Td (of its edges) Tj ET"],
            "set to both\nof its edges",
        ),
        ([(50, 700, "Terms"), ".8 .6 -.6 .8 0 0 cm\n", (300, 200, "DRAFT COPY", 40)], "DRAFT COPY\nTerms"),
        ([(50, 700, "Wipe"), (74, 700, "board")], "Wipeboard"),
        ([(50, 700, "a long-"), (50, 688, "term plan")], "a long-\nterm plan"),
        ([(50, 700, "Pay in 3060 days"), "92 703 m 104 703 l S\n"], "Pay in ~~30~~60 days"),
        ([(50, 700, "Pay in 3060 days"), "92 698 m 104 698 l S\n"], "Pay in 3060 days"),
        ([(50, 700, "On a grid"), "0 703 m 600 703 l S\n"], "On a grid"),
    ],
)
def test_pieces_of_text_are_joined_only_where_they_belong_together(items, expected):
    assert body(drawn(items)) == expected


def test_links_and_strikes_that_lie_over_the_page_are_read():
    writer = drawn([(50, 700, "Book here for 3060 days")])
    writer.add_annotation(0, Link(rect=(79, 697, 105, 710), url="https://example.com/book"))
    writer.add_annotation(0, Link(rect=(50, 100, 90, 140), url="https://example.com/logo"))
    corners = numbers(134, 710, 146, 710, 134, 697, 146, 697)
    writer.add_annotation(
        0, names(Subtype="/StrikeOut", Rect=numbers(134, 697, 146, 710), QuadPoints=corners)
    )
    assert body(writer) == (
        "Book [here](https://example.com/book) for ~~30~~60 days\n[Link: https://example.com/logo]"
    )


def test_right_to_left_text_is_in_reading_order():
    meanings = {"a": "ש", "b": "ל", "c": "ו", "d": "ם", "e": "لا", "f": "س", "g": "م"}
    assert body(drawn([(50, 700, "ab XY Z 1,250 dcba"), (50, 650, "gef")], meanings=meanings)) == (
        "שלום 1,250 XY Z לש\nسلام"
    )


def test_vertical_writing_is_read_down_its_columns():
    items = [(x, 700 - 10 * n, letter) for x in (300, 280) for n, letter in enumerate("abcd")]
    lines = body(drawn(items, meanings=dict(zip("abcd", "経費精算", strict=True))))
    assert lines == "経費精算\n経費精算"


def test_a_font_that_misnames_its_letters_gets_a_notice():
    document = read("a.pdf", saved(drawn([(50, 700, "so a rent went up")], meanings={"e": " "}).write))
    assert document.text.endswith("so a r\ufffdnt w\ufffdnt up")
    assert "page 1 may be garbled" in document.notice


def test_a_scan_whose_hidden_font_draws_spaces_too_is_read():
    assert body(drawn([(50, 700, "RentXwentXup")], meanings={"X": " "})) == "Rent went up"


def test_every_kind_of_form_field_is_read():
    def strings(*texts):
        return ArrayObject(map(TextStringObject, texts))

    writer = drawn([(50, 700, "Form")])
    fields = {
        "a": names(FT="/Tx", TU=TextStringObject("Your name"), V=TextStringObject("Zoë")),
        "b": names(FT="/Btn", V="/Yes", AS="/Yes", AP=names(N=names(Yes=writer._add_object(stream(""))))),
        "c": names(FT="/Ch", Ff=NumberObject(1 << 21), Opt=strings("x", "y", "z"), V=strings("x", "z")),
        "d": names(FT="/Sig", V=names(Type="/Sig")),
        "e": names(FT="/Sig"),
    }
    for name, field in fields.items():
        field.update(names(Subtype="/Widget", T=TextStringObject(name), Rect=numbers(0, 0, 9, 9)))
        writer.add_annotation(0, field)
    writer.root_object[NameObject("/AcroForm")] = names(Fields=writer.pages[0]["/Annots"])
    assert (
        body(writer) == "Form\n[Field Your name: Zoë]\n[Field b: Yes]\n[Field c: x, z]\n[Field d: (signed)]"
    )


def test_a_file_that_is_cut_short_is_refused():
    data = pdf("Terms")
    with pytest.raises(FileRefused, match="damaged"):
        read("a.pdf", data[: len(data) // 2])


def test_no_arrangement_loses_or_repeats_a_word():
    chance = Random(1)
    for _ in range(60):
        # Each has a letter of its own, since PDFium takes one letter drawn over itself for bold type.
        words = [letter * chance.choice([1, 2, 6, 30]) for letter in ascii_uppercase[: chance.randint(1, 26)]]
        items = [
            (chance.randrange(20, 400, chance.choice([1, 95])), 700 - 6 * chance.randrange(15), word, size)
            for word in words
            for size in chance.choices([6, 10, 24], [1, 8, 1])
        ]
        if chance.random() < 0.5:
            items.sort(key=lambda item: (-item[1], item[0]))
        rules = [f"{x} 600 m {x} 720 l S\n" for x in chance.sample(range(500), chance.randrange(4))]
        assert Counter(filter(str.isupper, body(drawn(items + rules)))) == Counter("".join(words))
