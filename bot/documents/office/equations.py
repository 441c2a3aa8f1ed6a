"""An equation of Word or PowerPoint as one line, with brackets wherever its layout groups things."""

import re
from xml.etree.ElementTree import Element

from bot.documents.office.package import is_on, value

_STRIKES = ("strikeH", "strikeV", "strikeBLTR", "strikeTLBR")


def equation(element: Element | None) -> str:
    if element is None or element.tag in ("del", "moveFrom") or element.tag.endswith("Pr"):
        return ""

    def part(name: str) -> str:
        return equation(element.find(name))

    def each(name: str) -> list[str]:
        return [equation(child) for child in element.findall(name)]

    def setting(name: str, default: str) -> str:
        given = value(element, f"{element.tag}Pr/{name}")
        return default if given is None else given

    def scripts(lower: str = "sub", upper: str = "sup") -> str:
        return "".join(
            f"{sign}({text})" for sign, name in (("_", lower), ("^", upper)) if (text := part(name))
        )

    match element.tag:
        case "t":
            return element.text or ""
        case "f" if setting("type", "bar") == "noBar":
            return f"({part('num')}) atop ({part('den')})"
        case "f":
            return f"(({part('num')})/({part('den')}))"
        case "nary":
            return f"{setting('chr', '∫')}{scripts()}({part('e')})"
        case "rad":
            return f"root({degree}, {part('e')})" if (degree := part("deg")) else f"√({part('e')})"
        case "d":
            return setting("begChr", "(") + setting("sepChr", "|").join(each("e")) + setting("endChr", ")")
        case "func":
            return f"{part('fName')}({part('e')})"
        case "sSub" | "sSup" | "sSubSup":
            return _base(element) + scripts()
        case "sPre":
            return scripts() + _base(element)
        case "limLow":
            return _base(element) + scripts(lower="lim")
        case "limUpp":
            return _base(element) + scripts(upper="lim")
        case "acc":
            return _base(element) + setting("chr", "\u0302")
        case "bar":
            return f"{'overline' if setting('pos', 'bot') == 'top' else 'underline'}({part('e')})"
        case "groupChr":
            return f"{setting('chr', '⏟')}({part('e')})"
        case "m":
            return f"matrix({'; '.join(each('mr'))})"
        case "mr":
            return ", ".join(each("e"))
        case "eqArr":
            return "; ".join(each("e"))
        case "oMathPara":
            return "\n".join(each("oMath"))
        case "borderBox" if any(is_on(element, f"borderBoxPr/{strike}") for strike in _STRIKES):
            return f"~~{part('e')}~~"
        case "phant" if setting("show", "1") in ("0", "off", "false"):
            return ""
    return "".join(map(equation, element))


def _base(element: Element) -> str:
    """What an exponent or an accent applies to."""
    text = equation(element.find("e"))
    parts = [child.tag for child in element.iterfind("e/*") if not child.tag.endswith("Pr")]
    return text if parts == ["d"] or re.fullmatch(r"\w*|.", text) else f"({text})"
