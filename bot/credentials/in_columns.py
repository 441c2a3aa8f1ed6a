"""The cells below a title such as "password", in a table that is written as text."""

import re
from collections.abc import Iterator
from itertools import pairwise, starmap

from bot.credentials.by_name import is_a_setting, is_credential_cell, kind_of_column
from bot.credentials.findings import Finding

_MAX_HEADER = 2000
_TITLE_WORDS = ("pass", "secret", "token", "key")
_TITLE_END = re.compile(
    r"""(?:password|passwd|passphrase|secret|token|key)["*]{0,2}(?: ?[,;\t|]|\r?$)""", re.M
)
_ROW_NUMBER = r"(?:\d+(?: \(hidden\))?: )?"  # in the text of a workbook
_CELLS = {
    d: re.compile(rf'(?:^{_ROW_NUMBER}|(?<=[{d}])) *+(?:"((?>(?:[^"]|"")*))"|([^{d}]*+))')
    for d in ("\t", "|", ";", ",")
}
_LINE = re.compile(r"\n([^\r\n]*+)\r?")


def find(text: str) -> Iterator[Finding]:
    lower, at = text.lower(), 0
    if "\n" not in text or not any(word in lower for word in _TITLE_WORDS):
        return
    while title := _TITLE_END.search(lower, at):
        start = text.rfind("\n", 0, title.start()) + 1
        if (at := text.find("\n", title.start())) < 0:
            return
        header = text[start:at].rstrip("\r")
        delimiter = max(_CELLS, key=header.count)
        titles = [title for _, title in _cells(header, delimiter)] if len(header) <= _MAX_HEADER else []
        kinds = {place: kind for place, title in enumerate(titles) if (kind := kind_of_column(title))}
        if not kinds or len(titles) < 2 or _is_code_or_prose(header, delimiter):
            continue
        if any(starmap(is_a_setting, pairwise(titles))):
            continue
        while (line := _LINE.match(text, at)) and delimiter in line[1]:
            at = line.end()
            for place, (offset, value) in enumerate(_cells(line[1], delimiter)):
                if (kind := kinds.get(place)) and is_credential_cell(value, kind):
                    yield Finding(line.start(1) + offset, line.start(1) + offset + len(value), kind)


def _cells(line: str, delimiter: str) -> list[tuple[int, str]]:
    """Each with where it begins."""
    matches = _CELLS[delimiter].finditer(line)
    return [(match.start(match.lastindex or 0), match[match.lastindex or 0].rstrip()) for match in matches]


def _is_code_or_prose(header: str, delimiter: str) -> bool:
    is_list = delimiter in ",;" and (f"{delimiter} " in header or header.endswith(delimiter))
    return is_list or "=" in header or header.startswith(("  ", "\t"))
