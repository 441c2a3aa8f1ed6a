from datetime import date
from io import BytesIO

import pytest
from PIL import Image
from pptx import Presentation
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.enum.shapes import MSO_CONNECTOR
from pptx.util import Inches

from bot.documents.content import Document
from bot.ports.failures import FileRefused
from tests.documents.samples import RELATIONSHIPS, patched, read, saved

BULLETS, COMPARISON, BLANK = 1, 4, 6
SLIDE = "ppt/slides/slide1.xml"


def new(layout=BLANK, deck=None):
    deck = deck or Presentation()
    return deck, deck.slides.add_slide(deck.slide_layouts[layout])


def at(x, y, width=2, height=1):
    return Inches(x), Inches(y), Inches(width), Inches(height)


def box(shapes, text, x, y):
    shape = shapes.add_textbox(*at(x, y))
    shape.text = text
    return shape


def picture(slide):
    return slide.shapes.add_picture(BytesIO(saved(lambda to: Image.new("1", (1, 1)).save(to, "PNG"))), 0, 0)


def lines(deck):
    return read("a.pptx", saved(deck.save)).text.split("\n")[1:]


def test_slides_come_in_their_shown_order_with_titles_lists_and_notes():
    deck, last = new(BULLETS)
    last.shapes.title.text = "Backup"
    last.element.set("show", "0")
    _, first = new(BULLETS, deck)
    first.shapes.title.text = "Plan\vfor 2027"
    first.placeholders[1].text = "Hire\nIn Zürich"
    first.placeholders[1].text_frame.paragraphs[1].level = 1
    first.notes_slide.notes_text_frame.text = "Do not promise a date"
    order = deck.element.sldIdLst
    order.insert(0, order[1])
    assert read("a.bin", saved(deck.save)) == Document(
        "[Slide 1 of 2]\n# Plan for 2027\n- Hire\n  - In Zürich\n[Speaker notes: Do not promise a date]\n\n"
        "[Slide 2 of 2, hidden]\n# Backup"
    )


def test_a_heading_stays_with_the_text_under_it():
    deck, slide = new(COMPARISON)
    for index, text in enumerate(["Options", "Buy", "Fast", "Build", "Cheap"]):
        slide.placeholders[index].text = text
    assert [line.lstrip("#- ") for line in lines(deck)] == ["Options", "Buy", "Fast", "Build", "Cheap"]


def test_boxes_are_read_by_their_place_and_groups_as_one():
    deck, slide = new()
    group = slide.shapes.add_group_shape()
    box(group.shapes, "Second in group", 4, 6)
    box(group.shapes, "First in group", 1, 6)
    for text, x, y in [("3", 4, 4), ("2", 4, 2.5), ("1", 4, 1), ("C", 1, 4), ("B", 1, 2.5), ("A", 1, 1)]:
        box(slide.shapes, text, x, y)
    assert lines(deck) == [*"A1B2C3", "First in group", "Second in group"]


def test_marks_links_numbers_arrows_and_hidden_shapes():
    deck, slide = new()
    start, end = box(slide.shapes, "Draft", 1, 1), box(slide.shapes, "Sign", 1, 2)
    paragraph = box(slide.shapes, "", 1, 3).text_frame.paragraphs[0]
    for text, style in [
        ("30", {"strike": "sngStrike"}),
        ("60 m", {}),
        ("2", {"baseline": "30000"}),
        (" ", {}),
    ]:
        run = paragraph.add_run()
        run.text = text
        run.font._element.attrib.update(style)
    link = paragraph.add_run()
    link.text, link.hyperlink.address = "terms", "https://example.com/terms"
    box(slide.shapes, "Old price", 1, 4).element.xpath(".//p:cNvPr")[0].set("hidden", "1")
    for step in box(slide.shapes, "Ask\nWait", 1, 5).text_frame.paragraphs:
        settings = step._p.get_or_add_pPr()
        settings.append(settings.makeelement(settings.tag.replace("pPr", "buAutoNum"), startAt="3"))
    arrow = slide.shapes.add_connector(MSO_CONNECTOR.STRAIGHT, 0, 0, 0, 0)
    arrow.begin_connect(start, 2)
    arrow.end_connect(end, 0)
    line = arrow.line._get_or_add_ln()
    line.append(line.makeelement(line.tag.replace("}ln", "}tailEnd"), type="triangle"))
    assert lines(deck) == [
        *["Draft", "Sign", "~~30~~60 m^2 [terms](https://example.com/terms)", "[Hidden: Old price]"],
        *["3. Ask", "4. Wait", "[Line: Draft → Sign]"],
    ]


def test_a_table_keeps_its_columns():
    deck, slide = new()
    table = slide.shapes.add_table(2, 3, *at(1, 1)).table
    table.cell(0, 0).merge(table.cell(1, 0))
    table.cell(0, 1).merge(table.cell(0, 2))
    for row, column, text in [(0, 0, "North"), (0, 1, "Paid"), (1, 2, "900")]:
        table.cell(row, column).text = text
    assert lines(deck) == ["| North | Paid (across 2 columns) |  |", "| (as above) |  | 900 |"]


def test_a_chart_gives_its_data():
    deck, slide = new()
    shares = CategoryChartData(number_format="0%")
    shares.categories = [date(2026, 1, 1), date(2026, 2, 1)]
    shares.add_series("North", [None, 0.25])
    shares.add_series("South", [0.5, 0.75])
    chart = slide.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, *at(1, 1), shares).chart
    chart.chart_title.text_frame.text = "Share"
    chart.value_axis.axis_title.text_frame.text = "Of sales"
    points = XyChartData()
    points.add_series("Load").add_data_point(1.5, 20)
    slide.shapes.add_chart(XL_CHART_TYPE.XY_SCATTER, *at(1, 3), points)
    nested = CategoryChartData()
    year = nested.add_category("2026")
    year.add_sub_category("Q1"), year.add_sub_category("Q2")
    nested.add_series("Sales", [1, 2])
    slide.shapes.add_chart(XL_CHART_TYPE.LINE, *at(1, 5), nested)
    assert lines(deck) == [
        "[Chart (bar): Share; Of sales]",
        *["|  | North | South |", "| 2026-01-01 |  | 50% |", "| 2026-02-01 | 25% | 75% |"],
        *["[Chart (scatter)]", "|  | Load |", "| 1.5 | 20 |"],
        *["[Chart (line)]", "|  | Sales |", "| 2026 Q1 | 1 |", "| 2026 Q2 | 2 |"],
    ]


def test_pictures_are_named_as_left_out():
    deck, slide = new()
    picture(slide).element.xpath(".//p:cNvPr")[0].set("descr", "Floor plan")
    with pytest.raises(FileRefused, match="only pictures"):
        read("a.pptx", saved(deck.save))
    box(new(deck=deck)[1].shapes, "Thanks", 1, 1)
    assert read("a.pptx", saved(deck.save)) == Document(
        "[Slide 1 of 2]\n[Picture left out: Floor plan]\n\n[Slide 2 of 2]\nThanks",
        "Pictures or other objects on slide 1 were not read.",
    )


def test_smartart_formulas_and_comments_are_read():
    def point(name, text):
        return f'<pt modelId="{name}"><t><p><r><t>{text}</t></r></p></t></pt>'

    diagram = (
        f'<dataModel><ptLst><pt modelId="0" type="doc"/>{point(3, "Ben")}{point(2, "Cy")}'
        f"{point(1, 'Ada')}</ptLst><cxnLst>"
        '<cxn srcId="1" destId="3" srcOrd="1"/><cxn srcId="1" destId="2" srcOrd="0"/>'
        '<cxn srcId="0" destId="1" srcOrd="0"/></cxnLst></dataModel>'
    )
    shapes = (
        '<p:graphicFrame><relIds r:dm="diagramData"/></p:graphicFrame><AlternateContent><Choice><p:sp>'
        "<p:txBody><p><m><oMath><rad><e><t>x</t></e></rad></oMath></m></p></p:txBody></p:sp></Choice>"
        "<Fallback><p:pic/></Fallback></AlternateContent>"
    )
    parts = {"diagramData": diagram, "comments": "<cmLst><cm><text>Too long</text></cm></cmLst>"}
    links = "".join(f'<Relationship Id="{k}" Type="{RELATIONSHIPS}/{k}" Target="/{k}.xml"/>' for k in parts)
    data = patched(saved(new()[0].save), SLIDE, "</p:spTree>", f"{shapes}</p:spTree>")
    data = patched(
        data,
        "ppt/slides/_rels/slide1.xml.rels",
        "</Relationships>",
        f"{links}</Relationships>",
        {f"{kind}.xml": xml for kind, xml in parts.items()},
    )
    assert read("a.pptx", data) == Document(
        "[Slide 1 of 1]\n- Ada\n  - Cy\n  - Ben\n√(x)\n[Comment: Too long]"
    )


def test_a_long_deck_says_where_it_stops():
    deck = Presentation()
    for _ in range(4):
        box(new(deck=deck)[1].shapes, "word " * 5000, 1, 1)
    assert "partway through slide 3" in read("a.pptx", saved(deck.save)).notice
