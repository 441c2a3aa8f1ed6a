"""`query_table` and the preview, from Slack."""

import subprocess
import sys
from decimal import Decimal

import pytest

from playground.model import Call, Say
from playground.model.standin import stand_in
from tests.documents.samples import workbook
from tests.world import CY, GENERAL, marker

AMOUNTS = [Decimal(n * 7919 % 100_003) / 100 for n in range(5000)]
SALES = "id,region,amount\n" + "".join(f"{n},{'NS'[n % 2]},{a}\n" for n, a in enumerate(AMOUNTS))


async def upload(world, name, content):
    return await world.slack.upload(
        name, content.encode() if isinstance(content, str) else content, "text/csv"
    )


async def result_of(world, sql, **asking):
    world.model.queue(Call("query_table", {"sql": sql}), Say("Done."))
    question = await world.ask("look", **asking)
    return question, world.model.requests[-1].tool_results[0]


def downloads(world):
    return len(world.slack.calls_to("download"))


async def test_the_stand_in_totals_all_rows_from_the_preview(world):
    world.model.script = stand_in
    question = await world.ask("total amount by region", files=[await upload(world, "Sales.csv", SALES)])
    first = world.model.requests[0].text
    assert 'Table "sales", 5,000 rows: "id" BIGINT, "region" VARCHAR, "amount" DECIMAL(38,2)' in first
    assert "\n4,N," in first and "\n5,S," not in first
    [answer] = world.answers(question)
    assert "2 rows from Sales.csv" in answer and "left out" not in answer
    assert f"N,{sum(AMOUNTS[::2]):.2f}" in answer and f"S,{sum(AMOUNTS[1::2]):.2f}" in answer


@pytest.mark.settings(tools="calculate")
async def test_without_the_tool_the_text_stays(world):
    await world.ask("total", files=[await upload(world, "sales.csv", SALES)])
    assert "\n1000,N," in world.prompt and 'Table "' not in world.prompt


async def test_a_follow_up_joins_a_colleagues_workbook_and_downloads_no_other_file(world):
    book = workbook(Heads=[["region", "head"], ["N", "Ada"]], Goals=[["region", "goal"], ["N", 5]])
    files = [await upload(world, "teams.xlsx", book), await upload(world, "amount.csv", "a,b\n1,2")]
    root = await world.slack.post(CY, GENERAL, "the teams", files=files)
    await world.ask("keep this", thread=root, files=[await upload(world, "sales.csv", SALES)])
    before = downloads(world)
    sql = "SELECT head, sum(amount) AS sum FROM sales JOIN teams_heads USING (region) GROUP BY 1"
    _, result = await result_of(world, sql, thread=root)
    assert result == f"1 row from sales.csv, teams.xlsx:\nhead,sum\nAda,{sum(AMOUNTS[::2]):.2f}"
    assert downloads(world) - before == 2

    for sql in ("FROM teams", "SELECT boss FROM teams_heads", "FROM staff", "SHOW TABLES"):
        _, result = await result_of(world, sql, thread=root)
        assert 'Table "teams_heads" (sheet Heads), 1 row: "region" VARCHAR, "head" VARCHAR' in result
    _, result = await result_of(world, "FROM sales")
    assert result.startswith("There is no table sales.\nThis conversation shows no CSV, TSV or xlsx file.")


async def test_files_of_one_name_keep_the_names_that_their_previews_gave(world):
    theirs, first, second = [await upload(world, "sales.csv", f"item,n\na,{n}") for n in (7, 8, 9)]
    root = await world.slack.post(CY, GENERAL, "old figures", files=[theirs])
    await world.ask("new figures", thread=root, files=[first])
    await world.ask("newer figures", thread=root, files=[second])
    other = f"sales_{second.id[-4:].lower()}"
    assert 'Table "sales",' in world.prompt and f'Table "{other}",' in world.prompt
    _, result = await result_of(world, "SELECT n FROM sales", thread=root)
    assert "\nn\n8\n" in result and f'its table is "{other}"' in result
    await world.slack.delete_file(first)
    _, result = await result_of(world, f"SELECT n FROM {other}", thread=root)
    assert "\nn\n9" in result


async def test_only_what_was_shown_is_stored_and_it_goes_with_the_file(world):
    asked, unasked = marker(), marker()
    file = await upload(world, "keys.csv", f"{SALES}5000,{asked},1\n5001,{unasked},1")
    root = await world.slack.post(CY, GENERAL, "the keys", files=[file])
    _, result = await result_of(world, "SELECT region FROM keys WHERE id = 5000", thread=root)
    assert asked in result and world.on_disk(asked) and not world.on_disk(unasked)

    await world.slack.delete_file(file)
    await world.idle()
    assert not world.on_disk(asked)
    _, result = await result_of(world, "FROM keys", thread=root)
    assert asked not in world.prompt and "There is no table keys" in result


async def test_a_long_result_says_what_it_left_out(world):
    _, result = await result_of(world, "SELECT repeat('x', 5000) FROM range(300)")
    assert result.startswith("300 rows, of which only the first 7 fit here") and len(result) < 12_000


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such limit")
def test_the_child_writes_nothing_but_its_reply():
    """It runs with a file size limit of zero, so any write to a file, however short-lived, would fail."""
    code = """if True:
        import asyncio, resource, sys
        from bot.documents.tables import client, names
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
        a, b = names.TableFile("a.csv", "a", "a1"), names.TableFile("b.xlsx", "b", "b1")
        files = {a: b"n,m\\n1,2", b: sys.stdin.buffer.read()}
        print(asyncio.run(client.query("SELECT n + k FROM a, b ORDER BY 1", files, max_rows=9)).rows)
        print({"duckdb", "python_calamine"} & set(sys.modules))
    """
    output = subprocess.check_output([sys.executable, "-c", code], input=workbook(A=[["k"], [41]]))
    assert output.split() == [b"[(42,)]", b"set()"]
