"""Values that only their name gives away. The rule set passes over short ones, and any within a sentence."""

import re
from collections.abc import Iterator

from bot.credentials import values
from bot.credentials.findings import PASSWORD, SECRET, TOKEN, Finding

_KEY = r"(?:api|app|access|account|auth|encryption|licen[cs]e|master|private|signing)[_ -]?key"
_WORDS = ("pass", "pw", "secret", "token", "authorization", "bearer", "identified by")
_BEGINNINGS = {word: re.compile(word) for word in _WORDS} | {"key": re.compile(_KEY)}
_NAME = re.compile(
    r"""
    (?: (?P<password> pass(?:word|wort|wd|phrase) | pwd | (?<=[a-z0-9][_.-])(?:pass|pw) | (?<![\w-])pw
                    | (?<=db)pass | (?<=smtp|root)(?:pass|pw) | (?<=require)pass | (?<=store)pass
                    | (?<![\w-])pass(?==) | (?<![^\n])pass(?=:) | (?<=\ \ |.")pass(?="?:) )
      | (?P<after_user> (?<=[ /])pass(?=:) )
      | (?P<secret> secret(?:[_ -]?(?:access[_ -]?)?key)? | KEY )
      | (?P<token> token | authorization )
    ) (?: _?\d{1,2} | _(?:base|dev|live|new|old|prod|production|staging|test|value)
                    | _(?:admin|backup|local|primary|replica|root|secondary) )? (?![a-z0-9_])
    | (?P<phrase> bearer | identified\ by ) (?=\ )
    """.replace("KEY", _KEY),
    re.VERBOSE,
)
_ASSIGNS = re.compile(
    r"""
      \\{0,3}["']?,?\s{1,40}\\{0,3}["']?value\\{0,3}["']?:\ ? | \\{0,3}",\\{0,3}"value\\{0,3}":  # a pair
    | "\ value= | "\ \{[^{}]{0,200}?\ default\ {1,20}=\  | \ (?:\|\||\?\?)\ (?=["'])  # XML, and defaults
    | [\\"'`*\]]{0,4} (?::\ ?[a-z]{3,9}(?=\ =\ ))?  # after the name's closing marks and its type
      [ \t]{0,40} (?: := | => | =(?!=) | :(?!:)\*{0,2} ) [ \t]{0,40}
    | > (?=[^<\n]{1,200}</)
    """,
    re.VERBOSE,
)
_SAYS = re.compile(
    r"(?: (?:for|of|to|on)(?: [\w.@'-]{1,40}){1,4}?)? (?:is|was|to|ist)(?: now| still)?:?\s{1,3}"
)
_FOLLOWS = re.compile(r"""(?:["'], ?|\(| {1,3})(?=["'`])| (?=\S{6,100}+[ \t]*+(?:$|\n))""")
_BELOW_OR_BESIDE = re.compile(
    r"""
      (?: ["*]{0,2}:\*{0,2}(?:\ [|>]-?)? | \*{1,2} ) [ \t]{0,3}\r?\n[ \t]{0,16}  # a label, or a YAML block
      (?=[^\s:=]{6,200}+={0,2}[ \t]*+(?:$|\r?\n|```))
    | :?\*{0,2}\ \|\  (?=\S{6,200}+[ ]*+(?:$|[\r\n|])) | :?</t[dh]>\s{0,40}<td>
    """,
    re.VERBOSE,
)
_ROW_BEGINS = re.compile(r"(?:\d+: )?(?:[\w.-]+ )?[\w.-]*")  # in a workbook's text, with the row's number
_NEXT_CELL = re.compile(r":?(?:, ?|;|\t)(?=[^\s,;]{6,200}+(?:$|[\r\n\t,;]))")
_SCHEME = re.compile(r"(?:bearer|basic|token|bot) {1,3}")
_QUOTED = re.compile(
    r"""(?:[bru]|```\n?)?(?:\\{1,3}"([^"\n]*?)\\{1,3}"|"((?>(?:[^"\\\n]|\\.)*))"|'([^'\n]*+)'|`([^`\n]++)`)"""
)
_BARE = re.compile(r"""(?>(?:[\w=+/.-]++|(?![,;][\s"']|[;&][\w ]{1,30}=|\\[nr"]|</|["'](?!\w))[^\s`])+)""")
_LINE_END = re.compile(r"""[ \t]*+(?:$|[\r\n#`]|\\n)""")
_JUDGED = 300  # characters of a bare value; reading more of each would cost the square of a line's length
_LONGEST_QUOTED = 2000

_TITLE = re.compile(r"""[\w .-]{0,30}?(password|passwd|passphrase|secret|token|(?:api|access)[_ -]?key)""")


def find(text: str) -> Iterator[Finding]:
    lower, end = text.lower(), 0
    for start in sorted(_possible_names(lower)):
        name = _NAME.match(lower, start) if start >= end else None
        if name and (found := _value_of(name, text, lower)):
            end = found.end
            yield found
        elif name:
            end = name.end()


def has_names(text: str) -> bool:
    return any(True for _ in _possible_names(text.lower()))


def _possible_names(lower: str) -> Iterator[int]:
    """Where one may begin. Searching for `_NAME` itself would be twenty times slower."""
    for word, pattern in _BEGINNINGS.items():
        if word in lower:
            yield from (match.start() for match in pattern.finditer(lower))


def kind_of_column(title: str) -> str | None:
    """What a table's column holds, if its title says that those are credentials."""
    match = _TITLE.fullmatch(title.strip(" \"'*").lower())
    if not match or values.is_cursor(title) or values.is_about_a_credential(title):
        return None
    return PASSWORD if match[1].startswith("pass") else TOKEN if match[1] == TOKEN else SECRET


def is_credential_cell(value: str, kind: str) -> bool:
    if values.is_placeholder(value[:_JUDGED]) or len(value) < 4:
        return False
    if kind == TOKEN and not re.search(r"[^\W_]{8}", value):  # a ticker, or a word of a text
        return False
    return kind == PASSWORD or values.looks_random(value[:_JUDGED], 12)


def is_a_setting(title: str, beside: str) -> bool:
    """Whether these cells are a name and its value, and not two titles."""
    kind = kind_of_column(title)
    return bool(kind and _is_told(beside, kind, is_sql=False)) and not re.fullmatch(r"[\w -]*[a-z]\d", beside)


def _value_of(name: re.Match[str], text: str, lower: str) -> Finding | None:
    before = text[max(name.start() - 40, 0) : name.start()]
    if values.is_cursor(before[-15:] + name[0]):
        return None
    if name["after_user"] and not re.search(r"(?i)\b(?:user|login).*$", before):
        return None
    is_password = name["password"] or name["after_user"] or name[0] == "identified by"
    kind = PASSWORD if is_password else SECRET if name["secret"] else TOKEN
    whole_name = (re.split(r"[^\w.-]", before)[-1]) + text[name.start() : name.end()]
    is_told = name["phrase"] or _BELOW_OR_BESIDE.match(lower, name.end())
    assigns = None if is_told else _ASSIGNS.match(lower, name.end())
    start = assigns.end() if assigns else _start_in_prose(name, lower, before, whole_name)
    if start is None or not (value := _value_at(text, lower, start)):
        return None
    start, end, is_quoted = value
    said, joint = text[start:end], assigns[0] if assigns else ""
    is_sql = name[0] == "identified by" and (whole_name.isupper() or text[start - 1] == "'")
    is_path = (before.endswith("/") and joint == ":") or (name[0] == "pwd" and said.startswith("/"))
    if is_path or (name[0] == "identified by" and not is_sql):
        return None
    is_code = not is_quoted and (values.is_code(said[:_JUDGED]) or said.startswith(("[", "{")))
    if is_code or values.is_placeholder(said[:_JUDGED]):
        if not (joint == "=" and whole_name.isupper() and _is_env_value(said, kind)):
            return None
    elif not assigns or values.is_about_a_credential(before[-15:] + name[0]):
        if not _is_told(said, kind, is_sql=is_sql and is_quoted):
            return None
    elif kind == PASSWORD or (kind == SECRET and whole_name.lower() != SECRET and "secret" in name[0]):
        is_certain = joint == ">" or (joint == "=" and text[end : end + 1] not in (",", ")"))
        if not _is_password(
            said, is_quoted=is_quoted, is_alone=is_certain or bool(_LINE_END.match(text, end))
        ):
            return None
    elif "://" in said or not values.looks_random(said[:_JUDGED], 8):
        return None
    if not is_quoted and end - start >= _JUDGED - 10 and (rest := _BARE.match(text, end)):
        end = rest.end()
    return Finding(start, end, kind)


def _start_in_prose(name: re.Match[str], lower: str, before: str, whole_name: str) -> int | None:
    """Where the value begins in a sentence, a command, a call or a table's row."""
    at = name.end()
    if name["phrase"] or (whole_name.startswith("--") and lower[at : at + 1] == " "):
        return at + 1
    if name[0] == SECRET == whole_name.lower():  # "my secret is" can go on in any way
        return None
    begins_row = _ROW_BEGINS.fullmatch(before.rpartition("\n")[2])
    joint = _SAYS.match(lower, at) or _BELOW_OR_BESIDE.match(lower, at) or _FOLLOWS.match(lower, at)
    joint = joint or (_NEXT_CELL.match(lower, at) if begins_row else None)
    return joint.end() if joint else None


def _value_at(text: str, lower: str, at: int) -> tuple[int, int, bool] | None:
    """Its start and end, and whether it is in quotation marks."""
    if quoted := _QUOTED.match(text, at, at + _LONGEST_QUOTED):
        start, end = quoted.span(quoted.lastindex or 0)
        scheme = _SCHEME.match(lower, start, end)
        return scheme.end() if scheme else start, end, True
    at += text[at : at + 1] in ('"', "'")  # its closing mark may have been cut off
    at = scheme.end() if (scheme := _SCHEME.match(lower, at)) else at
    if not (bare := _BARE.match(text, at, at + _JUDGED)):
        return None
    value = bare[0].rstrip(".,:;?")
    for opening, closing in ("()", "[]", "{}"):
        value = value.rstrip(closing) if opening not in value else value
    return at, at + len(value), False


def _is_env_value(value: str, kind: str) -> bool:
    """In an environment file, what looks like a name in code is the value itself."""
    if kind == TOKEN or value.startswith(("os.", "env.", "process.", "settings.")):
        return False
    is_one_word = re.fullmatch(r"""(?=.*[a-z])[A-Za-z][\w.]{5,}|[\[{][^"'{\[]{5,}""", value)
    return bool(is_one_word) and not values.is_placeholder(value)


def _is_password(value: str, *, is_quoted: bool, is_alone: bool) -> bool:
    if len(value) < 4 or value.startswith(("{\\", "{'", "['")) or re.match(r"\w+://[^/]*/", value):
        return False
    if is_quoted:
        return not re.search(r"(?i)\bpassword\b", value)  # a label or an error message
    return is_alone or values.is_no_word(value) or values.looks_random(value, 8)


def _is_told(value: str, kind: str, *, is_sql: bool) -> bool:
    if "://" in value or " " in value or values.is_jargon(value):
        return False
    if kind != PASSWORD:
        return values.looks_random(value[:_JUDGED], 16)
    is_odd = len(value) >= 6 and values.is_no_word(value) and not re.fullmatch(r"\d+-[a-z-]+", value)
    return is_odd or values.looks_random(value, 8) or is_sql
