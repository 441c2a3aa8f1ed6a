"""A query's result as a file or a chart."""

from datetime import datetime

from bot.forgetting import notice
from bot.tools import send_file
from playground.model import Call
from tests.acting import forget_by_shortcut, notices
from tests.sending.extras import answered_with, kinds, live_files, newest, result_of
from tests.sending.test_chart import cells
from tests.sending.test_send_file import cells_of, rows_of
from tests.world import BEN, CY, GENERAL, marker

SALES = "day,region,amount\n2026-01-05,North,10.50\n2026-01-09,South,-4\n2026-02-01,North,7\n"


async def thread_with(world, table, user=CY):
    file = await world.slack.upload("sales.csv", table.encode())
    return await world.slack.post(user, GENERAL, "figures", files=[file])


async def test_the_whole_result_is_sent_or_none_of_it(world, monkeypatch):
    secret = marker()
    rows = [[str(n), f"-{n}.25", f"Zoë {secret}"] for n in range(1, 3001)]
    thread = await thread_with(world, "\n".join(map(",".join, [["n", "amount", "who"], *rows])))
    told = await result_of(world, "send_file", thread, name="all", sql="SELECT * FROM sales ORDER BY n")
    assert told.startswith("Sent all.csv (rows: 3,000; columns: n, amount, who; from sales.csv)")
    assert rows_of(world.slack.uploads[0]) == [["n", "amount", "who"], *rows]
    assert not world.on_disk(secret)

    monkeypatch.setattr(send_file, "MAX_ROWS", 2999)
    assert "has 3,000 rows" in await result_of(world, "send_file", thread, name="a.csv", sql="FROM sales")
    assert len(world.slack.uploads) == 1


async def test_a_result_keeps_its_types_and_has_no_formula(world):
    sql = """SELECT '=1+1' AS "=A1", -5 AS a, -0.5 AS b, DATE '2026-03-04' AS c, NULL AS d, true AS e"""
    for name in ("a.csv", "a.xlsx"):
        await result_of(world, "send_file", name=name, sql=sql)
    text, book = world.slack.uploads
    assert rows_of(text) == [["'=A1", *"abcde"], ["'=1+1", "-5", "-0.5", "2026-03-04", "", "TRUE"]]
    header, row = cells_of(book)
    assert [cell.value for cell in row] == ["=1+1", -5, -0.5, datetime(2026, 3, 4), None, True]
    assert (header[0].data_type, row[0].data_type) == ("s", "s")


async def test_results_of_each_usual_shape_are_drawn(world):
    thread = await thread_with(world, SALES)

    async def drawn(sql, kind="bar"):
        told = await result_of(world, "chart", thread, title="Sales", kind=kind, sql=sql)
        await world.slack.delete(blocks := world.slack.replies(thread)[-1])
        if "No chart" in told:
            return cells(blocks.blocks)
        series = blocks.blocks[0]["chart"]["series"]
        return {each["name"]: {point["label"]: point["value"] for point in each["data"]} for each in series}

    assert await drawn("SELECT sum(amount) AS total, region, count(*) AS n FROM sales GROUP BY 2") == {
        "total": {"North": 17.5, "South": -4},
        "n": {"North": 2, "South": 1},
    }
    assert "From sales.csv.\nIts figures:\nregion | total | n\n" in world.prompt
    twice = (
        "SELECT date_trunc('month', day) AS month, region, sum(amount) FROM sales GROUP BY 1, 2 ORDER BY 1, 2"
    )
    assert await drawn(twice) == {
        "North": {"2026-01-01": 10.5, "2026-02-01": 7},
        "South": {"2026-01-01": -4, "2026-02-01": 0},
    }
    assert (await drawn(twice, "line"))[2] == ["2026-02-01", "7.00", "–"]  # a gap is not drawn as 0
    by_number = "SELECT month(day) AS month, region, sum(amount) FROM sales GROUP BY 1, 2 ORDER BY 1, 2"
    assert await drawn(by_number) == {"North": {"1": 10.5, "2": 7}, "South": {"1": -4, "2": 0}}
    assert await drawn("SELECT 1 AS low, 2 AS high") == {"Value": {"low": 1, "high": 2}}


async def test_an_answer_that_sent_a_table_s_rows_counts_as_quoting_the_table(world, monkeypatch):
    monkeypatch.setattr(notice, "QUIET_SECONDS", 0)
    export = Call("send_file", {"name": "out.csv", "sql": "FROM sales"})
    thread = await thread_with(world, SALES, BEN)
    await answered_with(world, export, thread=thread)
    await forget_by_shortcut(world, thread, rule="narrow", withdraw=True)
    assert (kinds(world, thread), live_files(world)) == ([], [])

    file = await world.slack.upload("t.csv", SALES.encode())
    question = await answered_with(
        world, Call("send_file", {"name": "o", "sql": "FROM t"}), "go", files=[file]
    )
    await world.delete(question)
    await world.slack.click(BEN, notices(world, BEN)[0], "delete_replies")
    await world.idle()
    assert live_files(world) == []


async def test_no_query_runs_where_query_table_is_not_on_offer(stopped_world):
    await stopped_world.start(tools=("send_file", "chart"))
    for tool, more in [("send_file", {"name": "a.csv"}), ("chart", {"title": "a"})]:
        assert "turned off" in await result_of(stopped_world, tool, sql="SELECT 'a', 1", **more)


async def test_a_sent_file_can_be_opened_and_queried_until_its_answer_is_erased(world):
    question = await answered_with(world, Call("send_file", {"name": "out.csv", "text": SALES}))
    assert "South,-4" in await result_of(world, "query_table", question, sql="SELECT region, amount FROM out")
    assert "South" in await result_of(world, "open_file", question, name="out.csv")
    await forget_by_shortcut(world, newest(world, question, "file"))
    assert "South" not in await result_of(world, "open_file", question, name=live_files(world)[0].id)
    assert not world.on_disk("2026-01-09,South")
