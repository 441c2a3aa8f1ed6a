"""What SQL may do, and what tables are called."""

import socket
from datetime import date
from decimal import Decimal

import pytest

from bot.documents.tables import engine
from bot.documents.tables.names import tables_named
from bot.documents.tables.results import QueryFailure
from tests.documents.samples import workbook
from tests.tables.asking import query

SALES = "region,amount,day\nNorth,1.10,2024-01-05\nSouth,2.20,2024-01-06\nNorth,3.30,2024-01-06"


def test_rows_are_typed_and_capped():
    result = query("SELECT *, amount / 4 AS part, [amount] AS list, NULL AS none FROM t", SALES, max_rows=2)
    assert [column.kind for column in result.columns[:5]] == ["text", "number", "date", "number", "text"]
    assert result.rows[0] == ("North", Decimal("1.10"), date(2024, 1, 5), 0.275, "[1.10]", None)
    assert (len(result.rows), result.total, result.files) == (2, 3, ["t.csv"])


@pytest.mark.parametrize(
    ("sql", "first"),
    [
        ("SELECT count(DISTINCT t) FROM t", 3),
        ("SELECT sum(#2) FROM t", Decimal("6.60")),
        ("SELECT count(*) FROM t NATURAL JOIN t AS u WHERE t.region = 'North'", 2),
        ("SELECT count(*) FROM t AS u(a, b) WHERE b > 2", 2),
        ("SELECT North FROM (PIVOT t ON region USING sum(amount)) ORDER BY 1", Decimal("1.10")),
        ("SELECT column_type FROM (DESCRIBE t) OFFSET 2", "DATE"),
        ("SELECT count(*) FROM t;", 3),
    ],
)
def test_columns_that_a_query_does_not_name_are_there(sql, first):
    assert query(sql, SALES).rows[0][0] == first


def test_sql_reaches_no_file_server_or_setting(tmp_path):
    (private := tmp_path / "private.csv").write_text("key\nzebra")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        for sql in (
            f"FROM '{private}'",
            f"FROM read_text('{private}')",
            f"FROM glob('{tmp_path}/*')",
            f"FROM read_csv('{url}/a.csv')",
            f"INSTALL httpfs FROM '{url}'",
            f"COPY t TO '{tmp_path}/out.csv'",
            f"COPY (PIVOT t ON region USING sum(amount)) TO '{tmp_path}/out.csv'",
            f"ATTACH '{tmp_path}/out.db'",
            f"FROM enable_logging(storage = 'file', storage_path = '{tmp_path}/log')",
            "SET enable_external_access = true",
            "SELECT 1; SELECT 2",
            "WITH gone AS (DELETE FROM loaded.t RETURNING 1) SELECT * FROM gone, t",
            "DROP VIEW t",
            "",
        ):
            with pytest.raises(QueryFailure) as failure:
                query(sql, SALES)
            assert "zebra" not in str(failure.value)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert list(tmp_path.iterdir()) == [private]


def test_time_and_memory_are_capped_and_nothing_spills(tmp_path, monkeypatch):
    with pytest.raises(QueryFailure, match=r"stopped after 0\.1 seconds"):
        query("SELECT sum(a.range * b.range) FROM range(1000000) a, range(1000000) b", SALES, seconds=0.1)
    monkeypatch.chdir(tmp_path)  # where DuckDB would make its temporary folder
    monkeypatch.setitem(engine._SETTINGS, "memory_limit", "40MB")
    with pytest.raises(QueryFailure, match="needs more than"):
        query("SELECT region || range FROM t, range(1000000) ORDER BY 1", SALES, seconds=60)
    assert not list(tmp_path.iterdir())


def test_a_value_that_python_cannot_hold_does_not_blame_the_file():
    with pytest.raises(QueryFailure, match="out of range"):
        query("SELECT INTERVAL 9999999 YEARS FROM t", SALES)


def test_today_is_the_askers():
    sql = "SELECT current_setting('TimeZone')"
    assert query(sql, {}, timezone="Asia/Tokyo").rows == [("Asia/Tokyo",)]
    assert query("SELECT 1", {}, timezone="Nowhere/Else").rows == [(1,)]


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("Q1 Sales (final).v2.CSV", "q1_sales_final_v2"),
        ("Q1 Sales.csv", '"Q1 Sales"'),
        ("Q1 Sales.csv", "'Q1 Sales.csv'"),
        ("sales.csv", "main.SALES"),
        ("2024.csv", '"2024"'),
        ("order.csv", '"order"'),
        ("Umsa\u0308tze.csv", "umsätze"),
        ("बिक्री.csv", "बिक्री"),
        ("🎉.csv", "data"),
        ('a"; DROP TABLE b.csv', "a_drop_table_b"),
    ],
)
def test_odd_file_names(name, written):
    assert query(f"SELECT count(*) FROM {written}", {name: SALES}).rows == [(3,)]


def test_a_sheet_and_a_file_with_one_name_are_told_apart():
    rows = [["a", "b"], [1, 2]]
    files = {"sales.xlsx": workbook(Q1=rows, Q2=rows), "sales q1.csv": SALES}
    with pytest.raises(QueryFailure, match=r'"sales_0000_q1" for the one in sales\.xlsx, or "sales_q1_0001"'):
        query("FROM sales_q1", files)
    assert query("SELECT count(*) FROM sales_0000_q1, sales_q1_0001, sales_q2", files).rows == [(3,)]


def test_only_names_in_a_tables_place_count():
    sql = """SELECT costs, 'from x' -- from y
        FROM (a JOIN b USING (costs, staff)), (SELECT staff, costs FROM c) d, e ORDER BY staff, costs"""
    assert list(tables_named(sql)) == ["a", "b", "c", "e"]
