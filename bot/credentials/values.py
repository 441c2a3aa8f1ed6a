"""Tells a credential from what else stands in its place in code and settings."""

import re

_PLACEHOLDER = re.compile(
    r"""
      \$(?:[{(].*|[A-Z_][A-Z0-9_]*|[a-z_]+|[a-z]+(?:[A-Z][a-z]+)+|env:\w+|\d)  # a variable
    | \{\{.* | \#\{.* | \{[\w.\[\]'"]*\} | <[A-Za-z%].*> | <[A-Za-z%][a-z_=-]*  # a template
    | \[[A-Za-z _-]*\]
    | %\w+% | %(?:\(\w+\))?[sdv]
    | (?:~|\.{1,2}|[A-Z]:)?(?:[/\\]+[a-z0-9_.-]+)+/? | /(?:Users|home|run|var|etc)/.*  # a path
    | (?i: [\w-]{0,12}?(?:[*x.\#_-]{3,})
         | (?:[a-z]{1,12}[ _-]){0,4}(?:your|example|placeholder|redacted|change[_-]?me)[a-z _-]*
         | .*example(?:key)? )
    | (?i: true|false|yes|none|null|nil|undefined|empty|required|optional|hidden|include|same-origin|omit )
    | (?i: (?:dis|en)abled|always|never|unknown|incorrect|invalid|expired|missing|hashed|failed|passed )
    | [\^~]?\d{1,3}\.\d{1,3}\.\d{1,3}(?:-[a-z]+[.\d]*)? | 0x[0-9a-fA-F]{40}  # a version, a wallet's address
    | (?:arn|vault|op|ssm|secret|env|file):.*
    """,
    re.VERBOSE,
)
_CODE = re.compile(
    r"""
      [A-Za-z_][\w.:>?-]*[(\[](?:["'].*|[a-z_.,=]*[)\](]*|[A-Z_]+[)\]]*|\d{1,3}[)\]]+|[\w.]*[)\]]\..*)
    | [a-z]*[_.][a-z_.]+[(\[].* | [a-z]+\[self\..* | f["'].*\{.*
    | [A-Za-z_]+(?:(?:\??\.|->|::)[A-Za-z_]+\d?)+!?
    | [A-Za-z]\w*(?:[._][A-Za-z]{3,}+\d?)+\(.* | \w+\[\d*:\d*\] | [\w.]*PrivateKey[A-Za-z]*
    | (?:[A-Z][a-z]{2,})+\([A-Za-z_]{2,}[=(].*
    | [A-Z]+\d?(?:_[A-Z]+\d?)+ | _*[a-z]+\d?(?:_[a-z]+)+
    | [!&*@:]?(?i:[a-z_]*(?:pass|passw(?:or)?d|pwd|secret|token|key)) | ![A-Za-z]+
    | (?i:str|string|secretstr|bytes|text|varchar|bool|boolean|any|await|new|lambda|function|self|this|value)
    | [A-Za-z]+[<\[][A-Za-z]+[>\]]
    """,
    re.VERBOSE,
)
_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{7,64}", re.IGNORECASE)
_CASE_CHANGE = re.compile(r"[a-z][A-Z]")
_WORDS = re.compile(r"(?:[A-Z]?[a-z]{2,}+[_.-]?)+\d{0,2}")
_CURSOR = re.compile(r"(?:page|next|continuation|sync|cursor|idempotency)[_ -]?(?:token|key)", re.IGNORECASE)
_ABOUT_A_CREDENTIAL = re.compile(
    r"(?:forgot|reset|change|require|show|(?<![a-z])(?:has|use|min|last))[_ -]?password"
    r"|(?:first|second|two|render|boarding)[_-]pass|(?:existing|pull|tls)_?secret",
    re.IGNORECASE,
)
_JARGON = re.compile(
    r"(?:1password|base-?64|(?:sha|aes|utf|argon|pbkdf)-?\d{1,3}(?:id)?|\d{4}-\d\d-\d\d)(?:-[a-z]+)?",
    re.IGNORECASE,
)


def is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(value))


def is_code(value: str) -> bool:
    """For a value without quotation marks."""
    return bool(_CODE.fullmatch(value))


def is_hash_or_uuid(value: str) -> bool:
    return bool(_ID.fullmatch(value))


def is_cursor(name: str) -> bool:
    """The model needs these to ask a tool for its next page."""
    return bool(_CURSOR.search(name))


def is_about_a_credential(name: str) -> bool:
    """For a name such as `reset_password`, whose value is mostly a switch, a count or a reference."""
    return bool(_ABOUT_A_CREDENTIAL.search(name))


def is_jargon(value: str) -> bool:
    return bool(_JARGON.fullmatch(value))


def is_no_word(value: str) -> bool:
    return any(character.isdigit() or character in "!@#$%^&*+=~" for character in value.rstrip("!"))


def looks_random(value: str, shortest: int) -> bool:
    if len(value) < shortest or " " in value or _WORDS.fullmatch(value):
        return False
    has_letter, has_digit = any(map(str.isalpha, value)), any(map(str.isdigit, value))
    return (has_letter and has_digit) or len(_CASE_CHANGE.findall(value)) >= 3
