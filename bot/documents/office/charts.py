"""The data of an Office chart as a table. A chart keeps a copy of the cells that it draws."""

from xml.etree.ElementTree import Element

from bot.documents.marks import table_row
from bot.documents.office.cells import Cell, Style, number_in
from bot.documents.office.excel import shown

_VALUES = {"val": "", "yVal": "", "bubbleSize": " (size)"}


def chart_text(chart: Element) -> str:
    """Empty for a kind of chart that keeps its data in another way."""
    is_1904 = any(setting.get("val", "1") in ("1", "true") for setting in chart.iter("date1904"))
    # Series with the same labels share a table.
    tables: dict[tuple[tuple[int, str], ...], list[tuple[str, dict[int, str]]]] = {}
    for number, series in enumerate(chart.iter("ser"), 1):
        name = " ".join(text.text or "" for text in series.iterfind("tx//v")) or f"Series {number}"
        labels = _points(series.find("cat"), is_1904) or _points(series.find("xVal"), is_1904)
        for tag, suffix in _VALUES.items():
            if values := _points(series.find(tag), is_1904):
                tables.setdefault(tuple(labels.items()), []).append((name + suffix, values))
    if not tables:
        return ""
    kinds = (plot.tag.removesuffix("Chart") for plot in chart.iterfind(".//plotArea/*[ser]"))
    titles = [
        "".join(t.text or "" for t in title.iter() if t.tag in ("t", "v")) for title in chart.iter("title")
    ]
    caption = "; ".join(filter(None, titles))
    lines = [f"[Chart ({', '.join(dict.fromkeys(kinds))}){caption and ': '}{caption}]"]
    for pairs, columns in tables.items():
        labels = dict(pairs)
        lines.append(table_row(["", *(name for name, _ in columns)]))
        for at in sorted(set(labels).union(*(values for _, values in columns))):
            lines.append(
                table_row([labels.get(at, str(at + 1)), *(values.get(at, "") for _, values in columns)])
            )
    return "\n".join(lines)


def _points(source: Element | None, is_1904: bool) -> dict[int, str]:
    if source is None:
        return {}
    number_format = source.findtext(".//formatCode")
    innermost, *outer = source.findall(".//lvl") or [source]
    points = {
        int(point.attrib["idx"]): _shown(
            point.findtext("v", ""), point.get("formatCode", number_format), is_1904
        )
        for point in innermost.iter("pt")
    }
    for level in outer:  # such as the year over its quarters, which is stored only for the first of them
        names, name = _points(level, is_1904), ""
        for at in sorted(points):
            name = names.get(at, name)
            points[at] = f"{name} {points[at]}"
    return points


def _shown(text: str, number_format: str | None, is_1904: bool) -> str:
    if number_format is None:
        return text
    style = Style.of(number_format)
    try:
        return shown(Cell(number_in(text, style, is_1904), style))
    except ValueError:  # such as #N/A
        return text
