"""Files that go up and come down, tables and charts."""

import io
import zipfile

from playwright.sync_api import expect

from tests.browser.visitor import press
from tests.world import marker


def test_files_are_read_or_not_downloaded_and_forgotten_with_their_deletion(visitor):
    word, name, packed = marker(), "plän <b> #1.txt", io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("a.txt", "a")
    visitor.attach((name, word.encode()), ("empty.txt", b""), ("all.zip", packed.getvalue()))
    answer = visitor.answer_to("read these")
    expect(answer).to_contain_text(word)
    expect(answer).to_contain_text("I could not read all.zip")
    assert answer.inner_text().count("I read ") == 1

    with visitor.page.expect_download() as download:
        visitor.thread.get_by_role("link", name=name).click()
    assert download.value.path().read_text() == word
    visitor.expect_on_disk(word, True)
    press(visitor.thread, f"Delete {name}")
    press(visitor.dialog, "Delete")
    visitor.expect_on_disk(word, False)


def test_an_upload_shows_its_progress_and_stays_with_its_sender(visitor, tmp_path):
    page, held = visitor.page, []
    with (tmp_path / "film.mp4").open("wb") as film:
        film.truncate(51 * 2**20)
    visitor.channel.locator("[type=file]").set_input_files(film.name)
    expect(visitor.toast).to_have_text("film.mp4 has 51 MB. The playground takes files of up to 50 MB.")

    page.route("**/api/upload*", lambda route: held.append(route))
    visitor.attach(("plan.txt", b"Ship it"))
    with page.expect_request("**/api/upload*"):
        visitor.say("the plan")
    expect(page.get_by_role("progressbar", name="Uploading plan.txt")).to_be_visible()
    visitor.become("Ben")
    held[0].continue_()
    expect(visitor.message("the plan").locator("header strong")).to_have_text("Ada")
    expect(page.get_by_role("progressbar")).to_have_count(0)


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
