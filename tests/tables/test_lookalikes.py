"""Rows and values that look like something else: totals, headers, remarks, numbers and dates."""

from datetime import date

import pytest

from bot.documents.tables.results import QueryFailure
from tests.tables.asking import query

SUM = "SELECT sum(amount), count(*) FROM t"


@pytest.mark.parametrize(
    ("data", "total", "rows"),
    [
        ("team,item,amount\nN,a,1\nN,b,4\nN,Total,5\nS,a,7\nS,Total,7\nAll,Total,12", 12, 3),
        ("date,what,amount,in\n2024-01-01,a,1,EUR\n2024-01-02,b,4,EUR\n2024-01-31,Total,5,EUR", 5, 2),
        ("id,title,team,amount\n1,Login,web,5\n2,SSO,web,8\n3,Wrong total,web,2\n4,Logout,web,1", 16, 4),
        ("title,team,amount\nLogin,web,5\nWrong total,web,2\nSSO,web,8\n,,15", 15, 3),
        ("company,amount\nShell,5\nBP,9\nTotal,6", 20, 3),
        ("metric,amount\nmin,1\nmax,9\nmean,4\nmedian,3", 17, 4),
        ("week,amount,fixes\n1,0,2\n2,4,3\n3,4,", 8, 3),
        ("id,amount,,,\n1,1,,,\n2,2,,,\n3,4,,Total,7", 7, 3),
        ("task,amount\nBuild,3\nSource control move,\nNotes app,\nExported data check,\nTest,4", 7, 5),
        ("task,amount\nBuild,3\nTest,4\nSource: Jira\nExported on Monday", 7, 2),
        ("Sales report, first quarter\nregion,amount\nN,1\nS,4", 5, 2),
        ("Sales, 2024\nAs of May 5, 2024\nregion,amount\nN,1\nS,4\nE,2", 7, 3),
        ("region, amount\nN,1\nS,4", 5, 2),
    ],
)
def test_each_real_row_counts_once(data, total, rows):
    assert query(SUM, data).rows == [(total, rows)]


@pytest.mark.parametrize(
    ("data", "note"),
    [
        ("label,amount\nNorth,5\na,1\nb,4\nSouth,9\nc,9\nGrand Total,14", "do not add up to row 7"),
        ("team,item,amount\nN,a,1\nN,b,4\nAll,Total,6", "may be totals, but do not add up"),
        ("name,amount\nx,1\ny,4\n\nz,tbd\nw,4\nv,5", "Another table seems to begin at row 5 “z, tbd”"),
        ("label,amount\nAll,8\na,1\nb,3\nc,4", "row 2 is the sum of those below"),
        ('item\tsize\tamount\na\t"\t1\nb\t5\t3\nc\t"\t4\nd\t6\t8', "several rows as one: row 2"),
    ],
)
def test_a_doubt_about_the_rows_is_named(data, note):
    assert note in " ".join(query(SUM, data).notes)


def test_labels_that_are_written_once_for_a_group_are_named_with_a_way_to_repeat_them():
    data = "region,item,amount\nN,a,1\n,b,2\n,c,5\nS,a,4\n,b,9"
    [note] = query("SELECT sum(amount) FROM t WHERE region = 'N'", data).notes
    filled = note.partition("with ")[2].rstrip(".")
    sql = f"SELECT label, sum(amount) FROM (SELECT {filled} AS label, amount FROM t) GROUP BY 1 ORDER BY 1"
    assert query(sql, data).rows == [("N", 8), ("S", 13)]


def test_a_row_of_words_after_a_gap_is_no_header_if_its_words_recur():
    data = "team,name,hours\nA,x,1\nA,y,2\n\nB,z,tbd\nB,w,4\nB,v,5"
    assert query("SELECT count(*), sum(hours_number) FROM t", data).rows == [(5, 12)]


def test_versions_and_addresses_are_no_numbers():
    rows = [("3.10", "10.100.200.101"), ("3.1", "192.168.100.200")]
    assert query("FROM t", "Python version,client_ip\n" + "\n".join(map(",".join, rows))).rows == rows


def test_short_years():
    with pytest.raises(QueryFailure, match="“24-01-15” may have the year or the day first"):
        query("SELECT year(day) FROM t", "day,n\n24-01-15,1\n24-02-20,2\n24-03-05,2")
    assert query("SELECT min(born) FROM t", "born,n\n15/01/65,1\n20/02/24,2").rows == [(date(1965, 1, 15),)]


def test_october_is_not_january():
    assert len(query("SELECT DISTINCT month FROM t", "month,n\n2024.1,1\n2024.10,2").rows) == 2
    assert query("SELECT sum(month) FROM t", "month,n\n2024.5,1\n900.50,2").rows == [(2925,)]
