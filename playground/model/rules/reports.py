"""What the stand-in says of a file or a tool's result.

The bot writes both for a model, with advice on what to do next. People are shown only the facts.
"""

import re

RESULT_CHARACTERS = 1500
BEGINNING_CHARACTERS = 200

# Their results open with a line of the bot's, in which all but the first sentence is for the model.
_WITH_A_HEADING = {"chart", "open_file", "query_table", "read_slack", "recall", "search_slack", "send_file"}
# Their results quote nobody, so advice can be looked for anywhere.
_WITH_ADVICE = {"chart", "query_table", "schedule", "send_file"}
_ADVICE = re.compile(r"\btell the person\b|^You cannot\b|^mention what\b", re.I)
_AFTER_A_CLAUSE = re.compile(r"(?<=[.;]) ")
_FIRST_SENTENCE = re.compile(r".*?\.(?= [A-Z↳`]|$)")
_LAST_WORDS = re.compile(r"\n\nTell the person .*\Z")
_NOT_RUN = re.compile(r"Not run: the person (?:denied|did not approve)")
_FAILED = re.compile(r"Not run\b|No result\b|The tool did not finish|That channel cannot be read")

_FILE_NOTICE = re.compile(r"\A\[About .*\]$", re.M)
_FILE_ADVICE = re.compile(r"^\[(?:For the rest|Cut to fit|You (?:can )?no longer see).*\]\s*\Z", re.M)
_TABLE = re.compile(r'^Table "(?:[^"]|"")+".*? ([\d,]+ rows?): (.*)', re.M)
_COLUMN = re.compile(r'"(.*?)" [A-Z]')


def of_result(tool: str, result: str) -> str:
    if _NOT_RUN.match(result):
        return "All right, I did not run it."
    if result.startswith("Error invoking tool"):
        return f"`{tool}` did not take those arguments."
    if _FAILED.match(result):
        return _first_sentence(result)
    result = _LAST_WORDS.sub("", result.strip())
    if tool in _WITH_A_HEADING:
        heading, newline, rest = result.partition("\n")
        result = _first_sentence(heading) + newline + rest
    if tool in _WITH_ADVICE:
        result = "\n".join(map(_without_advice, result.splitlines()))
    if "\n" not in result:
        return f"The tool returned: {shorten(result, RESULT_CHARACTERS)}"
    return f"The tool returned:\n\n{quote(shorten(result, RESULT_CHARACTERS))}"


def of_file(name: str, text: str) -> str:
    text = text.strip()
    if text.startswith("[Not opened."):
        return f"I have not opened **{name}**."
    text = _FILE_ADVICE.sub("", _FILE_NOTICE.sub("", text)).strip()
    if not text or text.startswith("[I could not read "):  # the bot has already said why
        return f"So I have nothing from **{name}** to go on." if text else f"**{name}** has no text."
    if text == "An image.":
        return f"I was shown **{name}**, but a stand-in cannot look at pictures."
    if text.startswith("Table ") and (tables := _TABLE.findall(text)):
        listed = (f"- {rows}, with {', '.join(_COLUMN.findall(columns))}" for rows, columns in tables)
        return "\n".join([f"I can query **{name}**:", *listed])
    beginning = quote(shorten(text, BEGINNING_CHARACTERS))
    return f"I read **{name}** (words: {len(text.split())}). It begins:\n\n{beginning}"


def shorten(text: str, limit: int) -> str:
    text = text.strip()
    return text if len(text) <= limit else f"{text[:limit]}…"


def quote(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.splitlines())


def _without_advice(line: str) -> str:
    clauses = _AFTER_A_CLAUSE.split(line)
    kept = [clause for clause in clauses if not _ADVICE.search(clause)]
    return line if kept == clauses else re.sub(r";$", ".", " ".join(kept))


def _first_sentence(text: str) -> str:
    return match[0] if (match := _FIRST_SENTENCE.match(text)) else text
