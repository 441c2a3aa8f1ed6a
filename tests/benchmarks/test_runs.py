"""`python -m benchmarks` publishes medians, merges sittings and fails on a missed floor."""

import pytest
from click.testing import CliRunner

from benchmarks import __main__ as benchmarks
from benchmarks.table import Line, Score


def wait(ms):
    return Line(f"Wait on {ms + 1} MB", "", f"{ms} ms", Score(ms, "{} ms", "lower", must=100), is_ratio=False)


@pytest.fixture
def measure(monkeypatch):
    """Runs the command on a row that finds these waits, and returns its result and its table's cells."""

    def run(waits, *arguments):
        remaining = iter(waits)

        async def row():
            ms = next(remaining)
            return [wait(ms), Line("Size", wipeboard=f"{100_000 // ms:,} MB")]

        async def steady():
            yield [Line("Bytes", wipeboard="7 MB")]

        monkeypatch.setattr(benchmarks, "ROWS", {"first-words": row, "disk": steady})
        result = CliRunner().invoke(benchmarks.main, list(map(str, arguments)))
        table = [line.split("|")[1:-1] for line in result.stdout.splitlines() if line.startswith("|")]
        return result, [[cell.strip() for cell in cells if cell.strip()] for cells in table[2:]]

    return run


def test_each_line_is_the_median_of_three_runs_with_their_range(measure):
    result, table = measure([500, 20, 80])
    assert result.exit_code == 0
    assert table == [
        ["Wait on 81 MB", "80 ms", "20 ms to 500 ms in 3", "100 ms", "must"],
        ["Size", "1,250 MB", "200 MB to 5,000 MB in 3"],
        ["Bytes", "7 MB"],
    ]


def test_sittings_add_up_in_a_file_and_a_missed_floor_fails(measure, tmp_path):
    saved = ("--results", tmp_path / "results.jsonl")
    assert measure([20], "--runs=1", *saved)[0].exit_code == 0
    result, table = measure([200], "first-words", "--runs=1", *saved)
    assert result.exit_code == 1 and "Missed: Wait on 201 MB" in result.stderr
    assert table[0][2:] == ["20 ms to 200 ms in 2", "100 ms", "**missed**"]
    measure([50], "first-words", "--runs=1", "--anew", *saved)
    result, table = measure([], "--runs=0", *saved)
    assert result.exit_code == 0 and [cells[1] for cells in table] == ["50 ms", "2,000 MB", "7 MB"]


def test_a_row_that_fails_costs_no_other_row(measure):
    result, table = measure([0])
    assert result.exit_code == 1 and "Failed: first-words" in result.stderr
    assert table == [["Bytes", "7 MB"]]
