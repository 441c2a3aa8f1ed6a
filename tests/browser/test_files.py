"""Files that go up and come down, tables and charts."""

import io
import zipfile

from playwright.sync_api import expect

from tests.browser.visitor import press
from tests.world import marker


def test_files_go_up_with_progress_are_read_or_not_and_are_forgotten_when_deleted(visitor, tmp_path):
    page, word, name, packed, held = visitor.page, marker(), "plän <b> #1.txt", io.BytesIO(), []
    with (tmp_path / "film.mp4").open("wb") as film:
        film.truncate(51 * 2**20)
    visitor.channel.locator("[type=file]").set_input_files(film.name)
    expect(visitor.toast).to_have_text("film.mp4 has 51 MB. The playground takes files of up to 50 MB.")

    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("a.txt", "a")
    visitor.become("Ben")
    visitor.attach((name, word.encode()), ("empty.txt", b""), ("all.zip", packed.getvalue()))
    page.route("**/api/upload?name=all.zip", lambda route: held.append(route))
    with page.expect_request("**/api/upload?name=all.zip"):
        visitor.say("@Wipeboard read these")
    expect(page.get_by_role("progressbar", name="Uploading all.zip")).to_be_visible()
    visitor.become("Ada")
    held[0].continue_()
    expect(visitor.message("read these").locator("header strong")).to_have_text("Ben")
    expect(page.get_by_role("progressbar")).to_have_count(0)

    press(visitor.message("read these"), "1 reply")
    answer = visitor.thread.get_by_role("article").nth(1)
    expect(answer.locator(".feedback")).to_be_visible()
    said = answer.inner_text()
    assert word in said and "I could not read all.zip" in said and said.count("I read ") == 1

    with page.expect_download() as download:
        visitor.thread.get_by_role("link", name=name).click()
    assert download.value.path().read_text() == word
    visitor.expect_on_disk(word, True)
    press(visitor.thread, f"Delete {name}")
    press(visitor.dialog, "Delete")
    visitor.expect_on_disk(word, False)


def test_a_table_is_totalled_charted_and_its_result_downloaded(visitor):
    thread, rows = visitor.thread, "North;1.000,25 €\nSouth;-4,00 €\n" * 2500
    visitor.attach(("Q1 Sales.csv", f"Region;Amount\n{rows}".encode()))
    answer = visitor.answer_to("total amount by region")
    expect(answer).to_contain_text("Querying a table")
    expect(answer).to_contain_text("North,2500625.00")

    visitor.say("chart amount by region", thread)
    expect(thread.locator(".chart rect")).to_have_text(["North: 2,500,625", "South: -10,000"])
    visitor.say("send that as a file", thread)
    with visitor.page.expect_download() as download:
        thread.get_by_role("link", name="result.csv").click()
    assert download.value.path().read_text("utf-8-sig") == "Region,total\nNorth,2500625.00\nSouth,-10000.00\n"

    visitor.say("pie chart <b>tea</b> 3, coffee -5", thread)
    expect(thread.locator("td")).to_have_text(["<b>tea</b>", "3", "coffee", "-5"])
    expect(thread).not_to_contain_text("needs no link")
