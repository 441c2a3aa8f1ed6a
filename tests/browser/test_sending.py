"""Charts, their tables, and files to download."""

from pathlib import Path

from playwright.sync_api import expect


def test_a_table_is_charted_and_its_result_downloaded(visitor):
    thread, rows = visitor.thread, b"region,amount\nNorth,10\nSouth,-4\nNorth,7\n"
    table = {"name": "sales.csv", "mimeType": "text/csv", "buffer": rows}
    visitor.channel.locator("input[type=file]").set_input_files(table)
    expect(visitor.channel).to_contain_text("sales.csv")
    visitor.answer_to("chart amount by region")
    expect(thread.locator(".chart rect")).to_have_text(["North: 17", "South: -4"])

    visitor.say("send that as a file", thread)
    with visitor.page.expect_download() as download:
        thread.get_by_role("link", name="result.csv").click()
    assert Path(download.value.path()).read_text("utf-8-sig") == "region,total\nNorth,17\nSouth,-4\n"

    visitor.say("pie chart <b>tea</b> 3, coffee -5", thread)
    expect(thread.locator("td")).to_have_text(["<b>tea</b>", "3", "coffee", "-5"])
