import pytest

from bot.tools.links import find_links, listed_link


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("see https://a.test/x?y=1&z=2#top.", {"https://a.test/x?y=1&z=2#top"}),
        ("the docs (https://a.test/Acme_Inc.), please", {"https://a.test/Acme_Inc."}),
        ("wiki (https://a.test/Lisp_(language))", {"https://a.test/Lisp_(language)"}),
        ("(see https://a.test/Lisp_(language)).", {"https://a.test/Lisp_(language)"}),
        ("a (http://a.test)b (http://b.test)", {"http://a.test", "http://b.test"}),
        ("[http://a.test](http://b.test)", {"http://a.test", "http://b.test"}),
        ("http://a.test,http://b.test", {"http://a.test", "http://b.test"}),
        ("*http://a.test* _http://b.test_ `http://c.test`", {f"http://{host}.test" for host in "abc"}),
        ("http://a.test/v?id=ab_", {"http://a.test/v?id=ab_"}),
        ("http://a.test/2020/http://b.test/", {"http://a.test/2020/http://b.test/"}),
        ("请看https://a.test/中文。谢谢", {"https://a.test/中文"}),
        ("ftp://a.test mailto:a@b.test https:// https://... a.test", set()),
    ],
)
def test_find_links(text, links):
    assert find_links(text) == links


@pytest.mark.parametrize(
    "wanted", ["a.test/caf%C3%A9", "<http://www.A.test/café/>", "https://a.test/café#secret"]
)
def test_a_variation_leads_to_the_listed_link(wanted):
    assert listed_link(wanted, {"https://a.test/café"}) == "https://a.test/café"


@pytest.mark.parametrize("wanted", ["https://a.test/p?s=1", "https://s.a.test/p", "https://a.test/P", ""])
def test_another_address_matches_nothing(wanted):
    assert listed_link(wanted, {"https://a.test/p"}) is None
