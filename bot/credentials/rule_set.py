"""Betterleaks' rules. Only its scanner is called, which sends nothing anywhere."""

import logging
import re
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import accumulate

from bot.credentials import values
from bot.credentials.findings import PASSWORD, SECRET, TOKEN, Finding

CONTEXT = 300  # characters on either side of a possible key, for the rules that need a name nearby
MAX_WINDOW = 8000  # each finding comes back with its whole line, so one long line would cost its square

_KEY_CHARACTERS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=_.~-"
_CLASSES = bytes(ord("k") if byte in _KEY_CHARACTERS else ord(" ") for byte in range(256))
_LONG_RUN = re.compile(rb"kkkkkkkkkkkkkkkkk{0,4000}")  # the literal beginning makes the search fast
_NO_KEY = re.compile(
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"  # a UUID, or else words and numbers
    r"|[./_-]*+(?>(?:(?:(?:[A-Za-z][a-z]{0,13}+|[A-Z]{2,10}+)\d{0,7}+|\d{1,10}+(?>T\d\d|))(?:[./_=-]++|$))+)"
)
# Most rules want a space or a quotation mark around a key, as in code. People write sentences.
_PUNCTUATION = re.compile(
    r"[,)\]}<>?!*&|\\(](?<=[\w=+/-]{12}.)|[.:](?<=[\w=+/-]{12}.)(?![\w/ -]|$)|\.(?= |$)"
)
_ESCAPE = re.compile(r"\\[nrt](?=[\w.-]{12})|%(?:20|22|3D)")
_ITALIC = re.compile(r"_(?<![\w.+/=-]_)([\w.+/=-]{16,}+)(?<=_)")
_ALLOWED = re.compile(r"leaks:allow")  # a comment that tells the scanner to skip its line
_REST_OF_KEY = re.compile(r"[\w-]*+(?:={1,2}(?![\w=]))?")

_GENERAL = {
    "generic-api-key": SECRET,
    "generic-password": PASSWORD,
    "generic-credential-uri": PASSWORD,
    "curl-auth-header": TOKEN,
    "curl-auth-user": PASSWORD,
}
_SPELLINGS = {
    **{word: word.upper() for word in ("ad", "ai", "api", "aws", "ci", "gcp", "ibm", "jwt", "sdk", "url")},
    **{word.lower(): word for word in ("DigitalOcean", "GitHub", "GitLab", "OAuth", "OpenAI", "PyPI", "npm")},
    "huggingface": "Hugging Face",
    "sendgrid": "SendGrid",
    "pat": "token",
}

log = logging.getLogger(__name__)

IS_INSTALLED = find_spec("betterleaks") is not None
MISSING = "the rule set for credentials is not installed, so fewer keys are masked; use Python 3.11 to 3.13"


def find(text: str) -> Iterator[Finding]:
    """The text must be ASCII without NUL, where the library would stop reading."""
    for start, end in _windows(text) if IS_INSTALLED else ():
        for found in _scan_or_suspect(text[start:end]):
            rest = _REST_OF_KEY.match(text, start + found.end)
            yield Finding(start + found.start, rest.end() if rest else start + found.end, found.kind)


def has_candidates(text: str) -> bool:
    return any(_windows(text))


def _candidates(text: str) -> Iterator[re.Match[bytes]]:
    runs = _LONG_RUN.finditer(text.encode().translate(_CLASSES))
    return (run for run in runs if not _NO_KEY.fullmatch(text, run.start(), run.end()))


def _windows(text: str) -> Iterator[tuple[int, int]]:
    """Only what is near 16 characters that could be a key. Most chat has none, and never loads the rules."""
    start = end = 0
    for run in _candidates(text):
        if run.start() - CONTEXT > end or run.end() - start > MAX_WINDOW:
            if end:
                yield start, end
            start = max(run.start() - CONTEXT, 0)
        end = run.end() + CONTEXT
    if end:
        yield start, end


def _scan_or_suspect(text: str) -> list[Finding]:
    """An error here would cost an event its ack, and a deletion its erasure."""
    try:
        return list(_scan(text))
    except Exception as error:
        log.error(
            "the credential rule set failed, so all that could be a key is masked; reinstall betterleaks-py",
            extra={"error": type(error).__name__},
        )
        return [Finding(*run.span(), SECRET) for run in _candidates(text)]


def _scan(text: str) -> Iterator[Finding]:
    from betterleaks import scan_string

    text = _ITALIC.sub(lambda match: f" {match[1][:-1]} ", text)
    for pattern in (_ESCAPE, _PUNCTUATION, _ALLOWED):
        text = pattern.sub(lambda match: " " * len(match[0]), text)
    found = scan_string(text)
    line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))] if found else []
    for each in found:
        place, secret = each.location, each.secret
        if each.rule_id == "curl-auth-user":
            secret = secret.partition(":")[2].strip("\"'") or secret
        start = line_starts[place.start_line - 1] + place.start_column - 1
        end = line_starts[place.end_line - 1] + place.end_column
        if each.rule_id in _GENERAL and _is_harmless(secret, text[max(start - 20, 0) : start + 10]):
            continue
        if (
            each.rule_id.endswith(("-uri", "-connection-string"))
            and (at := text.find(f":{secret}@", start, end)) >= 0
        ):
            start, end = at + 1, at + 1 + len(secret)
        elif (at := text.rfind(secret, max(start - 1, 0), end + 1)) >= 0:
            start, end = at, at + len(secret)
        yield Finding(start, end, _GENERAL.get(each.rule_id) or _kind(each.rule_id))


def _is_harmless(value: str, name: str) -> bool:
    checks = (values.is_placeholder, values.is_code, values.is_hash_or_uuid)
    return values.is_cursor(name) or any(check(value.rstrip("):")) or check(value) for check in checks)


def _kind(rule: str) -> str:
    first, *rest = re.findall(r"[a-z0-9]{1,15}", rule.partition(".")[0].lower())[:7]
    return " ".join([_SPELLINGS.get(first, first.capitalize()), *(_SPELLINGS.get(w, w) for w in rest)])
