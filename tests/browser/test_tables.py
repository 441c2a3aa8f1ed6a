from playwright.sync_api import expect


def test_a_total_by_region(visitor):
    rows = "".join(f"{'North' if n % 2 else 'South'};1.000,25 €\n" for n in range(5000))
    upload = {"name": "Q1 Sales.csv", "mimeType": "text/csv", "buffer": f"Region;Amount\n{rows}".encode()}
    visitor.channel.locator("[type=file]").set_input_files(upload)
    answer = visitor.answer_to("total amount by region")
    expect(answer).to_contain_text("Querying a table")
    expect(answer).to_contain_text("North,2500625.00")
