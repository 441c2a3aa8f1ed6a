import pytest

from bot.documents.content import Extract
from bot.documents.folder import WEB_PAGE_TYPE
from bot.documents.formats import parse
from bot.ports.failures import FileRefused


def text(html, mimetype=WEB_PAGE_TYPE, encoding="utf-8"):
    extract = Extract()
    parse("a.html", mimetype, html.encode(encoding), extract)
    return extract.document().text


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<title>Leave</title><style>p{}</style><script>x()</script><p>Thirty days", "# Leave\nThirty days"),
        ("<title>Wiki</title><nav>Home</nav><h1>Leave<a href=#leave>¶</a></h1>Days", "# Leave\nDays"),
        ("<div>Menu</div><main><p>One<p>Two</main>Footer", "One\nTwo"),
        ('<?xml version="1.0" encoding="UTF-8"?><html><body>Zoë &amp; Cy</body></html>', "Zoë & Cy"),
        ("<dl><dt>Limit<dd>250</dl><details><summary>1</summary>2</details>", "Limit\n250\n1\n2"),
        ("<s>30</s>60 days, 250<sup>1</sup>, CO<sub>2</sub>", "~~30~~60 days, 250^1, CO₂"),
        ("<del><p>One<p>Two</p></del>", "~~One~~\n~~Two~~"),
        ('<span style="text-decoration: line-through;">3<b>0</b></span>60 days', "~~30~~60 days"),
        ("<ol><li>Sign<li value=9>Send<li>File</ol>", "1. Sign\n9. Send\n10. File"),
        ("<ol start=4><li>Sign<li><input type=checkbox checked>Send</ol>", "4. Sign\n5. [x] Send"),
        (
            "<a href=b.html>Here</a> or <a href=https://example.com>there</a>",
            "Here or there (https://example.com)",
        ),
        ("<table><tr><td><h2>Leave</h2><p>Days<td><p>More</table>", "## Leave\nDays\nMore"),
        (
            "<table><tr><td rowspan=2>North<td colspan=2>Paid<td rowspan=2>x<tr><td><td>900</table>",
            "| North | Paid (across 2 columns) | | x |\n| (as above) | | 900 | (as above) |",
        ),
        ("<font>" * 300 + "Deep", "Deep"),
    ],
)
def test_a_page_is_read_for_its_text(html, expected):
    assert text(html) == expected


def test_a_page_is_the_same_however_it_was_saved():
    html = '<meta charset="iso-8859-1"><p>Zoë Müller works in Zürich, and René in Besançon.'
    assert {text(html, encoding=encoding) for encoding in ("utf-8", "utf-16", "cp1252")} == {
        html.split(">")[-1]
    }


def test_a_page_without_text_is_refused():
    for html in ("<!-- moved -->", "<title>App</title><div id=root></div><script>start()</script>"):
        with pytest.raises(FileRefused, match="empty"):
            text(html)


def test_a_shared_html_file_stays_source_code():
    assert text("<p>Hello</p>", "text/html") == "<p>Hello</p>"
