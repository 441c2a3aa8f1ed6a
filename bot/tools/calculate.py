"""Arithmetic as people and models write it. Fractions keep decimals exact, so money adds up."""

import ast
import asyncio
import math
import operator
import re
import statistics
import unicodedata
from collections.abc import Callable
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any

from langchain_core.tools import tool

from bot.tools.cards import brief
from bot.tools.spec import ToolFailure, ToolSpec

MAX_CHARACTERS = 2000
MAX_DIGITS = 1000
SHOWN_DIGITS = 15

Number = Fraction | float

_TOO_LARGE = 10**MAX_DIGITS
_SYMBOLS = str.maketrans(
    dict.fromkeys("×·⋅∗", "*")
    | dict.fromkeys("÷∕⁄", "/")
    | dict.fromkeys("−–", "-")
    | dict.fromkeys("$€£¥₹`", "")
    | {"^": "**", "π": " pi ", "°": " deg "}
)
_NUMBER = r"(?<![\w.])(?:\d[\d_]*\.?\d*|\.\d+)(?:e[+-]?\d+)?"
_REWRITES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"^=|[=?\s]+$|\bmath\.", ""),
    (r"(?<![\w.])0x[\da-f]{1,200}\b(?!\.)", lambda match: str(int(match[0], 16))),
    (r"(?<![\w.])\d{1,3}(?:[ '’]\d{3})+(?!\d)", lambda match: re.sub(r"\D", "", match[0])),
    (r"(?<![\w.])0+(?=\d)", ""),
    (r"(?<=[\d)%]) ?x ?(?=[\d(.-])", " * "),
    (r"(?<=[\d) ])percent\b", "%"),
    (r"% ?of\b", "% *"),
    (rf"√ ?({_NUMBER}|pi\b)", r" sqrt(\1)"),
    (r"√", " sqrt"),
    # A % with no divisor after it is a percentage. It and ! become attributes, so that they bind tightest.
    (r" %(?= ?-[\d(])", " mod "),
    (rf"({_NUMBER}) ?(?=[%!])", r"(\1)"),
    (r"%(?! ?[\w(.])", ".percent"),
    (r"!(?!!)", ".factorial"),
    (r"\bmod\b", "%"),
    (rf"({_NUMBER}|\bpi\b|\)) *deg(?:rees)?\b(?!\()", r"\1*(pi/180)"),
    (rf"((?>{_NUMBER})|\)|\bpi\b) *(?=[a-z(])", r"\1*"),
]


def _whole(value: Number) -> int:
    if value != int(value):
        raise ValueError
    return int(value)


def _counting(function: Callable[..., int]) -> Callable[..., int]:
    def count(*values: Number) -> int:
        if any(value > 10_000 for value in values):
            raise OverflowError
        return function(*map(_whole, values))

    return count


def _of_many(function: Callable[[list[Any]], Any]) -> Callable[..., Any]:
    return lambda first, *rest: function(first if isinstance(first, list) and not rest else [first, *rest])


def _angle(function: Callable[[float], float]) -> Callable[[float], float]:
    def without_noise(angle: float) -> float:
        value = function(angle)  # pi is inexact, so sin(pi) is not quite 0, nor tan(pi/2) infinite
        if abs(value) > 1e15:
            raise ValueError
        return 0.0 if abs(value) < 1e-15 * min(abs(angle), 1000) else value

    return without_noise


def _power(base: Number, exponent: Number) -> Number:
    if isinstance(base, Fraction) and isinstance(exponent, Fraction) and exponent.denominator == 1:
        digits = math.log10(max(abs(base.numerator), base.denominator)) * abs(exponent)
        if digits <= MAX_DIGITS:
            return base**exponent.numerator
    value = math.pow(base, exponent)
    if base and not value:
        raise OverflowError
    return value


def _round(value: Number, ndigits: Number = 0) -> Fraction:
    """Halves round away from zero, as in school and in spreadsheets."""
    scale = Fraction(_power(Fraction(10), Fraction(_whole(ndigits))))
    rounded = math.floor(abs(Fraction(str(value))) * scale + Fraction(1, 2)) / scale
    return -rounded if value < 0 else rounded


def _log(value: Number, base: Number | None = None) -> float:
    if base is None:
        raise ToolFailure("log is ambiguous without a base. Write ln(x), log10(x) or log(x, base).")
    return math.log(value, base)


_OF_ONE: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "ln": math.log,
    "factorial": _counting(math.factorial),
    **{name: _angle(getattr(math, name)) for name in ("sin", "cos", "tan")},
    **{name: getattr(math, name) for name in ("sqrt", "cbrt", "exp", "log10", "log2", "floor", "ceil")},
    **{name: getattr(math, name) for name in ("asin", "acos", "atan", "degrees", "radians")},
}
_FUNCTIONS: dict[str, Callable[..., Any]] = _OF_ONE | {
    "round": _round,
    "pow": _power,
    "log": _log,
    "hypot": math.hypot,
    "atan2": math.atan2,
    "comb": _counting(math.comb),
    "perm": _counting(math.perm),
    "gcd": lambda *values: math.gcd(*map(_whole, values)),
    "lcm": lambda *values: math.lcm(*map(_whole, values)),
    "min": _of_many(min),
    "max": _of_many(max),
    "sum": _of_many(sum),
    "median": _of_many(statistics.median),
    "stdev": _of_many(statistics.stdev),
    **dict.fromkeys(("mean", "avg", "average"), _of_many(statistics.mean)),
}
_CONSTANTS = {"pi": math.pi, "e": math.e, "tau": math.tau}
_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


def _drop_thousands_commas(text: str) -> str:
    in_list = [False]  # for each open bracket, whether a comma inside it could separate values

    def replace(match: re.Match[str]) -> str:
        token = match[0]
        if token[-1] in "([":
            name = token[:-1].strip()
            in_list.append(token[-1] == "[" or (name in _FUNCTIONS and name not in _OF_ONE))
        elif token in ")]":
            if len(in_list) > 1:
                in_list.pop()
        elif in_list[-1]:
            raise ToolFailure(
                f"{token} could be one number or several. "
                "Leave out thousands separators, and put a space after each comma between values."
            )
        else:
            return token.replace(",", "")
        return token

    grouped = r"(?<![\w.])(?<!\d,)[1-9]\d{0,2}(?:,\d\d)*(?:,\d{3})+(?!,?\d)"
    return re.sub(rf"(?:[a-z]\w* ?)?\(|[\[\])]|{grouped}", replace, text)


def _as_python(expression: str) -> str:
    # NFKC alone would turn 2² into 22 and 1½ into 11/2.
    text = re.sub(r"[⁻⁰¹²³⁴-⁹]+", r"^(\g<0>)", expression)
    text = re.sub(r"(?:(\d+) ?)?([¼-¾⅐-⅞])", lambda match: f"({match[1] or 0}+{match[2]})", text)
    text = " ".join(unicodedata.normalize("NFKC", text).lower().translate(_SYMBOLS).split())
    text = _drop_thousands_commas(text)
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    return text.strip()


def _is_percentage(node: ast.expr) -> bool:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        return _is_percentage(node.left) and _is_percentage(node.right)
    if isinstance(node, ast.UnaryOp):
        return _is_percentage(node.operand)
    return isinstance(node, ast.Attribute) and node.attr == "percent"


def _bounded(value: object) -> Number:
    if isinstance(value, bool) or not isinstance(value, int | float | Fraction):
        raise TypeError
    if not abs(value) < _TOO_LARGE:
        raise OverflowError
    if isinstance(value, float):
        return value
    if value.denominator < _TOO_LARGE:
        return Fraction(value)
    if not float(value):
        raise OverflowError
    return float(value)


class _Calculator:
    """Evaluates the kinds of node that arithmetic needs, and refuses all others."""

    def __init__(self, source: str) -> None:
        self._source = source.encode()  # a node's offsets count bytes

    def number(self, node: ast.expr) -> Number:
        return _bounded(self._value(node))

    def _value(self, node: ast.expr) -> object:
        """A number, or a list of numbers for a function such as `mean`."""
        match node:
            case ast.Constant(float()):
                return self._decimal(node)
            case ast.Constant(value):
                return _bounded(value)
            case ast.Name(name) if name in _CONSTANTS:
                return _CONSTANTS[name]
            case ast.Name(name) | ast.Call(ast.Name(name)) if name not in _FUNCTIONS:
                raise NameError
            case ast.Call(ast.Name(name), arguments, keywords):
                values = [self._value(argument) for argument in arguments]
                named = {keyword.arg or "**": self._value(keyword.value) for keyword in keywords}
                return _bounded(_FUNCTIONS[name](*values, **named))
            case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
                return _OPERATORS[type(sign)](self.number(operand))
            case ast.BinOp(op=operation) if type(operation) in _OPERATORS:
                return self._operation(node)
            case ast.Attribute(operand, "percent"):
                return self.number(operand) / 100
            case ast.Attribute(operand, "factorial"):
                return _bounded(_FUNCTIONS["factorial"](self.number(operand)))
            case ast.List(items):
                return [self.number(item) for item in items]
            case ast.Tuple():
                raise ToolFailure(
                    "A comma is ambiguous here. Write decimals with a point, and one sum per call."
                )
        raise SyntaxError

    def _decimal(self, node: ast.expr) -> Number:
        """Reads the digits as they were written, because the parser's float has already rounded them."""
        written = Decimal(self._source[node.col_offset : node.end_col_offset].decode())
        if abs(written.adjusted()) > MAX_DIGITS:
            raise OverflowError
        return _bounded(Fraction(written))

    def _operation(self, node: ast.BinOp) -> Number:
        left, right = self.number(node.left), self.number(node.right)
        adds_percentage = isinstance(node.op, ast.Add | ast.Sub) and _is_percentage(node.right)
        if adds_percentage and not _is_percentage(node.left):
            right *= left  # 200 + 10% is 220, as on a desk calculator
        return _bounded(_OPERATORS[type(node.op)](left, right))


def _show(value: Number) -> str:
    exact = Fraction(value)
    if isinstance(value, Fraction) and 10**SHOWN_DIGITS % exact.denominator == 0:
        return f"{Context(prec=2 * MAX_DIGITS).divide(exact.numerator, exact.denominator):f}"
    context = Context(prec=SHOWN_DIGITS)
    rounded = context.divide(exact.numerator, exact.denominator).normalize(context)
    return f"{rounded:f}" if -7 < rounded.adjusted() < SHOWN_DIGITS else f"{rounded:e}"


def evaluate(expression: str) -> str:
    if len(expression) > MAX_CHARACTERS:
        raise ToolFailure(f"The expression is over {MAX_CHARACTERS:,} characters. Work it out in parts.")
    source = _as_python(expression)
    try:
        if re.search(r"""['"#\\]""", source):
            raise SyntaxError
        return _show(_Calculator(source).number(ast.parse(source, mode="eval").body))
    except ZeroDivisionError:
        problem = "That divides by zero."
    except ArithmeticError:
        problem = f"A number is too large or too small: the limit is {MAX_DIGITS:,} digits, 308 if inexact."
    except ValueError:
        problem = "That has no real value: an argument is outside what its function accepts."
    except (RecursionError, MemoryError):
        problem = "The expression is too long or too deeply nested. Work it out in parts."
    except NameError:
        problem = f"Unknown name. Leave out units and variables. Known: pi, e, {', '.join(_FUNCTIONS)}."
    except (SyntaxError, TypeError):
        problem = "That is not arithmetic I can read. Write one expression, such as (2 + 3.5) * sqrt(16)."
    raise ToolFailure(problem)


def spec() -> ToolSpec:
    @tool
    async def calculate(expression: str) -> str:
        """Work out arithmetic: + - * / ^ mod, 15% of 80, sqrt, ln, round, mean, sin (radians) and more."""
        return await asyncio.to_thread(evaluate, expression)

    return ToolSpec(
        calculate, title="Calculating", describe=lambda call: f"Calculating {brief(call['expression'])}"
    )
