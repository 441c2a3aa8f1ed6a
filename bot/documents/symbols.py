"""Symbol fonts draw signs under the codes of letters, or under those codes plus 0xF000."""

_GREEK = dict(
    zip(
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz",
        "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖαβχδεφγηιϕκλµνοπθρστυϖωξψζ",
        strict=True,
    )
)
_SIGNS = dict(zip("£¥¬®°±³´·¸¹»", "≤∞←→°±≥×•÷≠≈", strict=True))
_WINGDINGS = dict(zip("üûþý¨oà§ØJL", "✓✗☑☒☐☐→▪➢☺☹", strict=True))
_FONTS = {"symbol": _GREEK | _SIGNS | {sign: sign for sign in " !#%&()+,-./0123456789:;<=>?[]"}}
_FONTS["wingdings"] = _WINGDINGS | {" ": " "}
_FONTS |= {name: {" ": " "} for name in ("wingdings 2", "wingdings 3", "webdings")}

# For when the font is not known: the bullets and ticks of lists and forms, and the common signs.
PRIVATE_SYMBOLS = {0xF000 + ord(code): sign for code, sign in (_SIGNS | _WINGDINGS).items() if code > "z"}


def in_font(text: str, font: str) -> str:
    """What the text looks like in that font. A sign that is not known is named as one."""
    if font.lower() not in _FONTS:
        return text.translate(PRIVATE_SYMBOLS)
    signs = _FONTS[font.lower()]
    codes = (chr(ord(code) - 0xF000) if "\uf000" <= code <= "\uf0ff" else code for code in text)
    return "".join(signs.get(code, "[symbol]") if code <= "\xff" else code for code in codes)
