"""Forms that the rule set lacks, or knows only when they are whole: a key may have been cut short."""

import re
from collections.abc import Iterable, Iterator

from bot.credentials import values
from bot.credentials.findings import PASSWORD, TOKEN, Finding

PRIVATE_KEY = "private key"

_PREFIXES = {
    "sk-ant-": "Anthropic API key",
    "sk-proj-": "OpenAI API key",
    "sk-svcacct-": "OpenAI API key",
    "sk-": "API key",
    "AIza": "Google API key",
    "GOCSPX-": "Google OAuth secret",
    "github_pat_": "GitHub token",
    **{f"gh{letter}_": "GitHub token" for letter in "opsur"},
    "glpat-": "GitLab token",
    "xapp-": "Slack token",
    **{f"xox{letter}-": "Slack token" for letter in "abep"},
    **{f"{kind}_{mode}_": "Stripe key" for kind in ("sk", "rk") for mode in ("live", "test")},
    "whsec_": "webhook secret",
    "hf_": "Hugging Face token",
    "lsv2_": "LangSmith key",
    "NRAK-": "New Relic key",
    "pypi-": "PyPI token",
    "sb_secret_": "Supabase key",
    **{f"pat-{region}1-": "HubSpot token" for region in ("na", "eu")},
    "sq0csp-": "Square secret",
    "tskey-": "Tailscale key",
}
_APART = r"(?:(?<![A-Za-z0-9-])|(?<=\\[nrt])|(?<=%20))"
_PREFIXED = re.compile(rf"{_APART}({'|'.join(_PREFIXES)})([\w-]{{16,}}+)")

_BREAK = r"""(?>(?:[\s"'>,#]|\\+[nr]|\+\s)*)"""  # between a key's lines, also in JSON, code and quotations
_LINE = r"[A-Za-z0-9+/=]{16,}+"
_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,100}+"
_END = r"(?:[A-Za-z0-9+/=]{1,15}+" + _BREAK + r"){0,2}-{1,5} ?END [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-{0,5}"
_BEGIN = r"-{1,5} ?BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{1,5}"
_BODY = rf"(?>(?:{_BREAK}{_LINE})+)"
_KINDS_IN_BASE64 = "QUklWQVRF|SU0EgUFJJ|FQyBQUklW|PUEVOU1NI"  # PRIVATE, RSA PRI, EC PRIV and OPENSSH

# The words that a text must hold for the pattern to be tried, the pattern, and the kind of its first group.
_FORMS = [
    (("AKIA", "ASIA"), rf"{_APART}(A[KS]IA[A-Z0-9]{{16}})(?<!EXAMPLE)(?![A-Za-z0-9])", "AWS key id"),
    ((":AA",), r"(?<!\d)(\d{8,10}:AA[\w-]{30,}+)", "Telegram bot token"),
    ((".eyJ",), rf"{_APART}(?<!_)(eyJ[\w-]{{8,}}+\.eyJ[\w-]{{8,}}+\.[\w-]*+)", "JWT"),
    (("/api/webhooks/",), r"discord(?:app)?\.com/api/webhooks/\d++/([\w-]{30,}+)", "Discord webhook"),
    (("ya29.",), rf"{_APART}(ya29\.[\w-]{{30,}}+(?>(?:\.[\w-]++)*))", "Google access token"),
    (("Q~",), r"(?<![\w~.-])([\w~.-]{3}\dQ~[\w~.-]{31,34})(?![\w~-])", "Azure client secret"),
    (("SK",), r"\b(SK[0-9a-f]{32})\b", "Twilio API key"),
    (("key-",), r"(?<![\w-])(key-[0-9a-f]{32})\b", "Mailgun key"),
    (("-us",), r"\b([0-9a-f]{32}-us\d{1,2})\b", "Mailchimp key"),
    ((".",), r"([MNO](?<![\w-].)[A-Za-z0-9]{23,27}+\.[\w-]{6}\.[\w-]{27,}+)", "Discord bot token"),
    (("://",), r"https?://((?=[A-Za-z_-]{0,40}\d)[\w-]{32,200}+):?@", TOKEN),  # in place of a user
    (("ookie: ",), r"(?i)cookie: [^\n]{0,500}?(?:sess|sid|auth)[\w.-]{0,20}+=([\w%.:+/=-]{16,}+)", TOKEN),
    (("sig=",), r"[?&;]sig=([A-Za-z0-9%+/=]{40,}+)", "URL signature"),
    (("PRIVATE KEY",), rf"({_BEGIN}(?:{_BREAK}{_HEADER}){{0,4}}{_BODY}(?:{_BREAK}{_END})?)", PRIVATE_KEY),
    # The rest of one that began on the page before. Taking lines that have no end keeps the search linear.
    (("PRIVATE KEY",), rf"({_LINE}(?>{_BODY}|){_BREAK}{_END})|{_LINE}(?:{_BODY})?", PRIVATE_KEY),
    (("LS0tLS1CRUdJTi",), rf"(LS0tLS1CRUdJTiB(?:{_KINDS_IN_BASE64})[A-Za-z0-9+/=]++)", PRIVATE_KEY),
    (("Private-Lines:",), rf"Private-Lines: \d++\s++({_BODY})", PRIVATE_KEY),
]
_COMPILED = [(words, re.compile(pattern), kind) for words, pattern, kind in _FORMS]

# People do not escape a password's @, / or #, so it reaches to the last @ before a host.
_IN_URL = re.compile(
    r"""://[^\s:/"'<>\[]{0,100}+:(?!\d{1,5}(?:[/?#,)]|\s))((?:(?!://)[^\s"`]){1,200}?)@(?!sha256:)"""
    r"""(?![\w-]{1,100}+[/?#][^\s"'@]{0,100}+@)(?=[\w.${}\[\]:,%-]{1,300}+(?:[/?\s"'`)>;|\\*]|$))"""
)
_IN_COMMAND = re.compile(
    r"""(?:curl\b[^\n]{0,300}? (?:-u ?|--user[ =])["']?[^\s:"']{1,100}+:"""
    r"""|mysql(?:dump)?(?= )[^\n]{0,200}? -p(?!\d++:\d|rint\b)["']?"""
    r"""|(?:redis-cli\b[^\n]{0,200}? -a|(?:docker login|mongosh)\b[^\n]{0,200}? -p) (?!-)["']?"""
    r"""|sqlcmd\b[^\n]{0,200}? -P ["']?"""
    r"""|sshpass -p ?["']?)([^\s"'`]{3,200}+)"""
)
# Passwords that their place gives away, by what a text must hold for the pattern to be tried.
_BY_PLACE = {
    "@": _IN_URL,
    " -": _IN_COMMAND,
    "@tcp(": re.compile(r"""(?<![\w.-])[\w.-]{1,100}+:([^\s"'`]{1,200}?)@tcp\("""),
    "jdbc:oracle:": re.compile(r"jdbc:oracle:\w++:\w++/([^\s@]{1,200}+)@"),
    ":5432:": re.compile(r""":5432:[\w*-]++:[\w*.@-]++:([^\s"'`]++)"""),  # a line of .pgpass
    "auth=(": re.compile(r"""auth=\(["'][^"'\n]{1,100}+["'], ?["']([^"'\n]{4,200}+)"""),
}


def find(text: str) -> Iterator[Finding]:
    if _holds(text, _PREFIXES):
        for match in _PREFIXED.finditer(text):
            if _is_key(match[2]):
                yield Finding(match.start(), match.end(), _PREFIXES[match[1]])
    for words, pattern, kind in _COMPILED:
        if _holds(text, words):
            yield from (Finding(m.start(1), m.end(1), kind) for m in pattern.finditer(text) if m[1])
    for match in (m for word, pattern in _BY_PLACE.items() if word in text for m in pattern.finditer(text)):
        if not values.is_placeholder(match[1]) and match[1].lower() not in ("password", "pass", "pwd"):
            yield Finding(match.start(1), match.end(1), PASSWORD)


def _holds(text: str, words: Iterable[str]) -> bool:
    """One character is found many times faster than a word, which counts in a large table."""
    return any(word[0] in text and word[-1] in text and word in text for word in words)


def _is_key(rest: str) -> bool:
    """Unlike the name of a branch or a package, a key has a long part that is no word."""
    is_mixed = sum(map(str.isupper, rest[:100])) >= 4 and values.looks_random(rest[:100], 16)
    return is_mixed or any(values.looks_random(part, 12) for part in re.split("[_-]", rest[:200]))
