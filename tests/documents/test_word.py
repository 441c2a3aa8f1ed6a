"""What a Word document says by its formatting, its fields and its formulas."""

import pytest

from tests.documents.samples import read, word


def run(text, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def field(code, *runs):
    def sign(kind):
        return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'

    halves = "".join(f"<w:r><w:instrText>{half}</w:instrText></w:r>" for half in (code[:5], code[5:]))
    return f"{sign('begin')}{halves}{sign('separate')}{''.join(runs)}{sign('end')}"


def text(inner, **parts):
    return read("a.docx", word(f"<w:p>{inner}</w:p>", **parts)).text


STRUCK, RAISED, LOWERED = (
    "<w:strike/>",
    '<w:vertAlign w:val="superscript"/>',
    '<w:vertAlign w:val="subscript"/>',
)
STYLES = (
    f'<w:style w:styleId="Old"><w:rPr>{STRUCK}</w:rPr></w:style>'
    '<w:style w:styleId="Older"><w:basedOn w:val="Old"/></w:style>'
    f'<w:style w:styleId="Mark"><w:rPr>{RAISED}</w:rPr></w:style>'
)


@pytest.mark.parametrize(
    ("inner", "expected"),
    [
        (run("3", STRUCK) + run("0", "<w:dstrike/>") + run("60 days"), "~~30~~60 days"),
        (run("Salmon ", STRUCK) + run("Sold out", '<w:strike w:val="0"/>'), "~~Salmon~~ Sold out"),
        (run("30", '<w:rStyle w:val="Older"/>') + run("60"), "~~30~~60"),
        ('<w:pPr><w:pStyle w:val="Old"/></w:pPr>' + run("Clause"), "~~Clause~~"),
        (run("Pay 5") + run("00", "<w:vanish/>"), "Pay 5[Hidden: 00]"),
        (run("10") + run("-", RAISED) + run("3", RAISED) + run(" m"), "10^(-3) m"),
        (run("2") + run("1", RAISED) + run("0", RAISED), "2^10"),
        (run("1") + run("st", RAISED) + run(" H") + run("2", LOWERED) + run("O"), "1st H₂O"),
        (run("x") + run("max", LOWERED), "x_(max)"),
        ('<w:r><w:rPr><w:rStyle w:val="Mark"/></w:rPr><w:footnoteReference w:id="1"/></w:r>', "[^1]"),
        (run("5 ") + run("m", '<w:rFonts w:ascii="Symbol"/>') + run("g"), "5 µg"),
        (run("Done ") + run("ü", '<w:rFonts w:ascii="Wingdings"/>'), "Done ✓"),
        ('<w:r><w:sym w:font="Symbol" w:char="F0A3"/></w:r>', "≤"),
        ('<w:r><w:sym w:font="Webdings" w:char="F0A3"/></w:r>', "[symbol]"),
        (
            field(' HYPERLINK "https://example.com/a" \\l "b" ', run("Te"), run("rms")),
            "[Terms](https://example.com/a#b)",
        ),
        (field(' HYPERLINK \\l "_Toc1" ', run("Fees "), field(" PAGEREF _Toc1 ", run("4"))), "Fees 4"),
        (
            f"<w:fldSimple w:instr='HYPERLINK https://example.com/a'>{run('A')}</w:fldSimple>",
            "[A](https://example.com/a)",
        ),
        (
            f'<w:hyperlink r:id="hyperlink" w:anchor="b">{run("A")}</w:hyperlink>',
            "[A](https://example.com/terms#b)",
        ),
        (
            '<w:ddList><w:result w:val="1"/><w:listEntry w:val="Yes"/><w:listEntry w:val="No"/></w:ddList>',
            "No",
        ),
    ],
)
def test_formatting_that_changes_the_meaning_is_written_out(inner, expected):
    assert text(inner, styles=STYLES) == expected


def math(tag, settings="", **arguments):
    inner = "".join(
        f"<m:{name}>{part if '<' in part else f'<m:r><m:t>{part}</m:t></m:r>'}</m:{name}>"
        for name, parts in arguments.items()
        for part in ([parts] if isinstance(parts, str) else parts)
    )
    return f"<m:{tag}><m:{tag}Pr>{settings}</m:{tag}Pr>{inner}</m:{tag}>"


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (math("nary", '<m:chr m:val="∑"/>', sub="k=1", sup="n", e="k"), "∑_(k=1)^(n)(k)"),
        (math("nary", sub="", sup="", e="x dx"), "∫(x dx)"),
        (math("rad", deg="3", e="x+1"), "root(3, x+1)"),
        (math("rad", deg="", e="x"), "√(x)"),
        (math("d", '<m:begChr m:val="|"/><m:endChr m:val="|"/>', e="x"), "|x|"),
        (math("d", '<m:sepChr m:val=","/>', e=["1", "2"]), "(1,2)"),
        (math("f", num="1", den="2") + "<m:r><m:t>x</m:t></m:r>", "((1)/(2))x"),
        (math("f", '<m:type m:val="noBar"/>', num="n", den="k"), "(n) atop (k)"),
        (math("func", fName=math("limLow", e="lim", lim="n→∞"), e="a"), "lim_(n→∞)(a)"),
        (math("sSup", e="a+b", sup="2"), "(a+b)^(2)"),
        (math("sPre", sub="6", sup="14", e="C"), "_(6)^(14)C"),
        (math("m", mr=["<m:e><m:t>1</m:t></m:e><m:e><m:t>2</m:t></m:e>"] * 2), "matrix(1, 2; 1, 2)"),
        (math("eqArr", e=["x=1", "y=2"]), "x=1; y=2"),
        (math("acc", e="x") + math("bar", '<m:pos m:val="top"/>', e="AB"), "x\u0302overline(AB)"),
        (math("borderBox", "<m:strikeBLTR/>", e="2"), "~~2~~"),
        ("<w:del><m:r><m:t>3</m:t></m:r></w:del><w:ins><m:r><m:t>4</m:t></m:r></w:ins>", "4"),
    ],
)
def test_a_formula_keeps_its_meaning(formula, expected):
    assert text(f"<m:oMath>{formula}</m:oMath>") == expected


def test_merged_cells_do_not_seem_empty():
    def cell(words, settings=""):
        return f"<w:tc><w:tcPr>{settings}</w:tcPr><w:p>{run(words)}</w:p></w:tc>"

    first = cell("North", '<w:vMerge w:val="restart"/>') + cell("900", '<w:gridSpan w:val="2"/>')
    second = cell("", "<w:vMerge/>") + cell("") + cell("4")
    table = f"<w:tbl><w:tr>{first}</w:tr><w:tr>{second}</w:tr></w:tbl>"
    assert read("a.docx", word(table)).text == "| North | 900 (across 2 columns) |  |\n| (as above) |  | 4 |"


def test_clauses_of_a_contract_are_numbered_as_they_are_cited():
    numbering = (
        '<w:abstractNum w:abstractNumId="0"><w:styleLink w:val="Clauses"/>'
        '<w:lvl w:ilvl="0"><w:numFmt w:val="upperRoman"/><w:lvlText w:val="Article %1"/></w:lvl>'
        '<w:lvl w:ilvl="1"><w:numFmt w:val="decimalZero"/><w:isLgl/><w:lvlText w:val="%1.%2"/></w:lvl>'
        '</w:abstractNum><w:abstractNum w:abstractNumId="1"><w:numStyleLink w:val="Clauses"/></w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="1"/></w:num>'
    )
    body = "".join(
        f'<w:p><w:pPr><w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="1"/></w:numPr></w:pPr>'
        f"{run('x')}</w:p>"
        for depth in (0, 0, 1)
    )
    assert read("a.docx", word(body, numbering=numbering)).text == "Article I x\nArticle II x\n2.01 x"
