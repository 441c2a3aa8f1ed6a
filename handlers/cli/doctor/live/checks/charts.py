"""Assumptions about charts."""

from bot.ports.charts import Chart
from handlers.cli.doctor.live.check import WRITE, assumes
from handlers.cli.doctor.live.probe import Probe, expect
from handlers.slack.chart_blocks import LABEL_LENGTH, MAX_POINTS, MAX_SERIES


async def _nothing(*_: str) -> None:
    """The probe's client records each post."""


@assumes("chart", "Slack takes a chart of the largest size, and a table for a larger one.", WRITE)
async def limits(probe: Probe) -> None:
    columns = ["Test", *(f"Series {number}" for number in range(MAX_SERIES))]
    for count in (MAX_POINTS, MAX_POINTS + 1):
        rows = [(str(row).zfill(LABEL_LENGTH), *range(row, row + MAX_SERIES)) for row in range(count)]
        chart = Chart(f"A test chart. ({probe.mark})", "line", columns, rows, count)
        shown = await probe.writer.post_chart(probe.address, chart, _nothing, _nothing)
        expect(count > MAX_POINTS or not shown.why_a_table, "It refused the chart, so tables stand in.")
