"""Budgets and prices as people write them, and dollars as they read them."""

from decimal import Decimal
from pathlib import Path

import pytest

from bot.money.budgets import parse_budget
from bot.money.dollars import rounded
from handlers.configuration import load_settings
from storage.errors import SetupError

MEANS = {
    "$5.00": ["$5", "5$", "$ 5", "5 USD", "USD 5", "5usd", "US$5", "$5 USD", "5 dollars", "＄５", "$5/day"],
    "$5.50": ["$5.50", "$5.5", "5,50 $", "$5.50 a day", "5.50 US dollars per day", "$$5.50", "\\$5.50"],
    "$0.50": ["$0,50", "$.50", "$0.500", "$0,500"],
    "$1,000.00": ["$1,000", "$1 000", "$1\u202f000", "$1k", "1k USD", "$1,000.00", "1.000,00$", "$1'000"],
    "$0.000001": ["$0.000001"],
    "5 tokens": ["5", "5 tokens"],
    "1,500,000 tokens": ["1.5M", "1,5 m", "1.500.000", "1,500k", "1.5 million tokens daily", "1_500_000"],
}
CAUSES = {
    "ambiguous": ["$1.000", "2.500 USD", "1.000", "$1234,567"],
    "no other currency": ["5€", "€5", "£5", "5 EUR", "5 euros", "C$5", "$5 CAD", "¥500", "5 MXN"],
    "one day": ["$5 a month", "$5/week", "200k per hour", "$5 monthly"],
    "needs its unit": ["5.50", "0,5"],
    "more than zero": ["$0", "-$5", "$-5", "$2M"],
    "decimal places": ["$0.0000001"],
    "from 1 to": ["0", "9" * 20],
    "such as 200k": ["$", "five", "$5 or 200k", "$1,00,0", "$1.2.3", "1e6", "$NaN", "5 5", "9" * 5000],
}


def test_a_budget_means_the_same_however_it_is_typed():
    for meant, spellings in MEANS.items():
        assert {typed: str(parse_budget(typed)) for typed in spellings} == dict.fromkeys(spellings, meant)


def test_a_doubtful_budget_is_refused_with_its_cause():
    for cause, spellings in CAUSES.items():
        for typed in spellings:
            with pytest.raises(ValueError, match=cause):
                print(typed, parse_budget(typed))


def test_only_nothing_is_shown_as_zero():
    shown = {
        "0": "$0.00",
        "0E-9": "$0.00",
        "0.00000012345": "$0.00000012",
        "0.0996": "$0.10",
        "0.125": "$0.13",
    }
    for amount, words in (shown | {"1234.5": "$1,234.50", "1E+3": "$1,000.00"}).items():
        assert rounded(Decimal(amount)) == words


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def from_file(name, value):
        monkeypatch.delenv(name, raising=False)
        Path(".env").write_text(f"{name}={value}\n")
        return load_settings()

    return from_file


def test_a_dollar_sign_survives_the_env_file_with_or_without_an_escape(load):
    for value in ("$25", "'$25'", '"$25"', "$$25", "\\$25", "25USD", "25 USD # a day"):
        assert str(load("WIPEBOARD_BUDGET", value).budget) == "$25.00", value
    assert str(load("WIPEBOARD_BUDGET", "$5").budget) == "$5.00"
    assert load("WIPEBOARD_BUDGET", "off").budget is None
    assert str(load("WIPEBOARD_BUDGET", "200000").budget) == "200,000 tokens"


def test_what_a_shell_leaves_of_a_dollar_amount_is_not_taken_for_tokens(load):
    for left in ("5", "0", ".50", "5.50", ",000", "500", "0,000"):  # of $25, $10, $5.50, $25.50, $1,000…
        with pytest.raises(SetupError, match=r"WIPEBOARD_BUDGET needs a unit.*removed a \$"):
            load("WIPEBOARD_BUDGET", left)


def test_bad_prices_and_a_long_prompt_stop_the_start(load):
    assert load("WIPEBOARD_PRICES", "a = $1 / $2, b:7b=free").prices == ("a=$1/$2", "b:7b=free")
    for value in ("a", "a=1", "a=0,5/1,5", "=1/2", "a=1/2/3/4/5", "a=-1/2", "a=€1/€2", "a=1/2,A=3/4"):
        with pytest.raises(SetupError, match=r"WIPEBOARD_PRICES (must list|names a model twice)"):
            load("WIPEBOARD_PRICES", value)
    with pytest.raises(SetupError, match="WIPEBOARD_PROMPT has 3,001 characters"):
        load("WIPEBOARD_PROMPT", "x" * 3001)
