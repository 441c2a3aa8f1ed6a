"""A rule that writes SQL from the preview of a table in the prompt."""

import re

from playground.model.request import Request
from playground.model.responses import Call
from playground.model.rules.rule import Rule

_NAME = r'"(?:[^"]|"")+"'
_TABLE = re.compile(rf"^Table ({_NAME}).*? rows?: (.*)", re.M)
_ASKED = re.compile(
    r"(?:what(?:'?s| is) )?(?:the )?(total|sum|average)(?: of)?(?: the)? (.+?)(?: (?:by|per) (.+?))?[.?]*",
    re.I,
)


def sql_for(text: str, request: Request) -> str | None:
    """For words such as "total amount by region", from the newest table that has those columns."""
    if not (asked := _ASKED.fullmatch(text)):
        return None
    function = "avg" if asked[1].lower() == "average" else "sum"
    for table, listed in reversed(_TABLE.findall(request.text)):
        types = dict(re.findall(rf"({_NAME}) (\w+)", listed))
        columns = {_plain(name): name for name in types}
        if date := next((name for name in types if types[name] in ("DATE", "TIMESTAMP")), None):
            columns = {"month": f"strftime({date}, '%Y-%m') AS month"} | columns
        if numbers := [name for name in types if types[name] in ("BIGINT", "DECIMAL", "DOUBLE")]:
            columns = {"this": numbers[-1]} | columns
        if not (column := columns.get(_plain(asked[2]))):
            continue
        if types.get(column) == "VARCHAR":  # its numbers are then in a second column
            column = columns.get(_plain(f"{column} number"), column)
        figure = f"{function}({column}) AS {asked[1].lower()}"
        if not asked[3]:
            return f"SELECT {figure} FROM {table}"
        if group := columns.get(_plain(asked[3])):
            return f"SELECT {group}, {figure} FROM {table} GROUP BY 1 ORDER BY 1"
    return None


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _query(text: str, request: Request) -> Call | None:
    return Call("query_table", {"sql": sql}) if (sql := sql_for(text, request)) else None


RULES = [
    Rule("Total amount by region", "call `query_table` on a CSV file or workbook that you attach", _query)
]
