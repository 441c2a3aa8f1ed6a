import random

import pytest

from bot.tools import calculate
from bot.tools.spec import ToolFailure
from tests.tools.harness import call, failure

# fmt: off
SUMS = {
    "2^10": "1024", "2**-2": "0.25", "-3^2": "-9", "2^3^2": "512", "6 × 7": "42", "84 ÷ 2": "42",
    "3 x 4": "12", "0xFF": "255", "5 − 7": "-2", "１２＋３": "15", "2 + 2 =": "4", "08 + 1.05": "9.05",
    "0.1 + 0.2": "0.3", "1000000.10 - 1000000": "0.1", "1/3": "0.333333333333333", "1/3*3": "1",
    "2^100": "1267650600228229401496703205376", "1e3 + 1": "1001", "1.5e-05 * 2": "0.00003",
    "12345678901234567890.12 + 0.01": "12345678901234567890.13", "10^400 / 10^398": "100",
    "15% of 80": "12", "15 percent of 80": "12", "80 * 15%": "12", "200 + 10%": "220", "200 - 10%": "180",
    "10% + 5% + 5%": "0.2", "(2+3)%": "0.05", "1000 * (1 + 5%)^2": "1102.5", "50% - 0.1": "0.4",
    "10 % 3": "1", "10%3": "1", "10 mod 3": "1", "10 % -3": "-2", "7 // 2": "3", "15 % * 80": "12",
    "$1,234.50 * 2": "2469", "1,000,000 / 4": "250000", "1 000 000 + 1": "1000001", "1,00,000": "100000",
    "sqrt(10,000)": "100", "max(1, 200)": "200", "max(1,2)": "2", "max((1,200), 3)": "1200",
    "round(2.675, 2)": "2.68", "round(2.5)": "3", "round(-2.5)": "-3", "round(1234, -2)": "1200",
    "√16 + 3²": "13", "2⁻¹": "0.5", "1½ * 2": "3", "5!": "120", "2(3+4)": "14", "(1+1)(2+2)": "8",
    "2π": "6.28318530717959", "math.sqrt(2)^2": "2", "sin(pi)": "0", "sin(30°)": "0.5", "COS(0)": "1",
    "ln(e)": "1", "log10(1000)": "3", "log(8, 2)": "3", "log2(8)": "3", "atan2(0, 1)": "0",
    "mean([1, 2, 6])": "3", "sum(1, 2, 3)": "6", "comb(52, 5)": "2598960", "gcd(12, 18)": "6",
    "round(1000 * (1 + 0.05/365)^(365*30), 2)": "4481.23", "\n2 +\n2 ": "4", "0x10": "16", "10x4": "40",
}
REFUSALS = {
    "1/0": "zero", "sqrt(-1)": "no real value", "(-8)^0.5": "no real value", "tan(90°)": "no real value",
    "9^9^9": "too large", "99**400000": "too large", "1e999999999": "too large", "99999999!": "too large",
    "round(1, 10^9)": "too large", "10^900 * 10^900": "too large", "0.1^99999": "too small",
    "1,5 + 2": "comma", "1.000,50": "comma", "max(1,200)": "one number or several", "log(100)": "ambiguous",
    "5 km": "Unknown name", "open(1)": "Unknown name", "": "not arithmetic", "2 +": "not arithmetic",
    "'a' * 9": "not arithmetic", "[1] * 10^9": "not arithmetic", "(1).real": "not arithmetic",
    "1 << 9": "not arithmetic", "1; 2": "not arithmetic", "5!!": "not arithmetic", "1 2 3": "not arithmetic",
    "1+" * 1000 + "1": "2,000 characters", "-" * 1900 + "1": "nested", "1.5 200": "not arithmetic",
}
# fmt: on


@pytest.mark.parametrize(("expression", "value"), SUMS.items())
def test_sums_as_people_write_them(expression, value):
    assert calculate.evaluate(expression) == value


@pytest.mark.parametrize(("expression", "cause"), REFUSALS.items(), ids=lambda text: text[:20])
def test_a_refusal_names_its_cause(expression, cause):
    with pytest.raises(ToolFailure, match=cause):
        calculate.evaluate(expression)


def test_any_jumble_gives_a_number_or_a_tool_failure():
    pieces = [*"0129.,+-*/^%!()[] e√²°x\0", "999", "max(", "round(", "pi", "sqrt", "sum([", "1e308"]
    chance = random.Random(1)
    values = []
    for _ in range(3000):
        try:
            values.append(float(calculate.evaluate("".join(chance.choices(pieces, k=chance.randint(1, 7))))))
        except ToolFailure:
            continue
    assert len(values) > 100


async def test_runs_in_a_tool_node():
    assert (await call(calculate.spec(), {"expression": "6×7"})).content == "42"
    assert "zero" in failure(await call(calculate.spec(), {"expression": "1/0"}))
