"""The exact total of a large table, from the model's call to the result. The baseline reads no files."""

import time
from collections.abc import AsyncGenerator
from datetime import date, timedelta
from decimal import Decimal
from io import BytesIO

from xlsxwriter import Workbook

from benchmarks.rig import Rig, running
from benchmarks.table import Line, Score, mb, ms
from playground.model import Call, Say
from playground.model.request import Request
from tests.world import CY, GENERAL

ROWS = 200_000
HEADER = ("id", "date", "region", "product", "amount")

Row = tuple[int, date, str, str, Decimal]


async def table() -> AsyncGenerator[list[Line]]:
    rows = [
        (
            n,
            date(2024, 1, 1) + timedelta(n % 700),
            "NSEW"[n % 4],
            f"P{n % 500}",
            Decimal(n * 7919 % 1_000_003) / 100,
        )
        for n in range(ROWS)
    ]
    total = f"{sum(row[-1] for row in rows):.2f}"
    files = (
        ("a CSV file", "sales.csv", _csv(rows)),
        ("a CSV file with semicolons and 1.234,50 €", "sales.csv", _german_csv(rows)),
        ("a workbook", "sales.xlsx", _workbook(rows)),
    )
    async with running("wipeboard") as rig:
        while True:
            yield [_line(kind, data, await _query(rig, name, data, total)) for kind, name, data in files]


def _line(kind: str, data: bytes, seconds: float) -> Line:
    work = f"The exact total of {ROWS:,} rows in {kind} ({mb(len(data))})"
    return Line(work, "", ms(seconds), Score(seconds * 1000, "{} ms", "lower", must=3000), is_ratio=False)


async def _query(rig: Rig, name: str, data: bytes, total: str) -> float:
    """Someone else has posted the file, so the call has to download it."""
    moments, results = [], []

    def respond(request: Request) -> Say | Call:
        moments.append(time.monotonic())
        results.extend(request.tool_results)
        return rig.answer if results else Call("query_table", {"sql": "SELECT sum(amount) FROM sales"})

    rig.world.model.script = respond
    file = await rig.slack.upload(name, data, "application/octet-stream")
    await rig.turn(thread=await rig.slack.post(CY, GENERAL, "The figures", files=[file]))
    if total not in results[0].splitlines():
        raise RuntimeError(f"The total is {total}, and the result was {results[0]!r}")
    return moments[1] - moments[0]


def _csv(rows: list[Row]) -> bytes:
    return "\n".join(",".join(map(str, row)) for row in (HEADER, *rows)).encode()


def _german_csv(rows: list[Row]) -> bytes:
    swap = str.maketrans(".,", ",.")
    lines = (
        f"{n};{day:%d.%m.%Y};{region};{product};{f'{amount:,.2f} €'.translate(swap)}"
        for n, day, region, product, amount in rows
    )
    return "\r\n".join([";".join(HEADER), *lines]).encode("cp1252")


def _workbook(rows: list[Row]) -> bytes:
    saved = BytesIO()
    with Workbook(saved, {"in_memory": True, "default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        sheet.set_column("E:E", 12, book.add_format({"num_format": '#,##0.00 "€"'}))
        for index, row in enumerate((HEADER, *rows)):
            sheet.write_row(index, 0, row)
    return saved.getvalue()
