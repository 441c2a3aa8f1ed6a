"""Rules for opening a file that someone has shared."""

import re
from collections.abc import Sequence

from playground.model.request import Request
from playground.model.responses import Call
from playground.model.rules.reports import of_file, quote, shorten
from playground.model.rules.rule import Rule

BEGINNING_CHARACTERS = 300

_KIND = r"(?:file|document|pdf|image|picture|canvas|email|attachment)"
_ABOVE = re.compile(
    rf"(?:what(?: does|['’]?s in| is in)|open|read) (?:the|that) (?:{_KIND}(?: above)?|above {_KIND})"
    r"(?: say| show)?\W*",
    re.I,
)
_BY_NAME = re.compile(
    r"(?:open|read|what does) (?:part (\d+) of )?`?([^\s/].*?\.\w{1,5})`?(?: say)?\W*", re.I
)
# Named by its id in someone's post, or by its name alone with an earlier question.
_SHOWN = re.compile(r"^\[(?:File|Canvas|Email)(?:, not opened: .*id (\w+)\)?|: (.+))\]$", re.M)
_PART = re.compile(
    r"(?:File|Canvas|Email) (.*) \(id \w+\), (part \d+ of \d+[^.]*|a preview)\..*\n\n(?s:(.*))\n\n\[.*\]"
)
_IMAGE = re.compile(r"File (.*) \(id \w+\)\. It is an image")
_NONE = "shows no "


def _open_newest(text: str) -> Call | None:
    shown = _SHOWN.findall(text)
    return Call("open_file", {"name": "".join(shown[-1])}) if shown else None


def _open(text: str, request: Request) -> Call | None:
    if named := _BY_NAME.fullmatch(text):
        return Call("open_file", {"name": named[2]} | ({"part": int(named[1])} if named[1] else {}))
    if _ABOVE.fullmatch(text):
        return _open_newest(request.text) or Call("read_slack")
    return None


def _go_on(text: str, results: Sequence[str], request: Request) -> Call | str | None:
    """A file outside the thread opens only once `read_slack` has shown it."""
    if not (_BY_NAME.fullmatch(text) or _ABOVE.fullmatch(text)):
        return None
    if part := _PART.fullmatch(results[-1]):
        if part[2] == "a preview":
            return of_file(part[1], part[3])
        quoted = quote(shorten(part[3], BEGINNING_CHARACTERS))
        return f"I opened **{part[1]}** ({part[2]}). It begins:\n\n{quoted}"
    if image := _IMAGE.match(results[-1]):
        return f"I was shown **{image[1]}**, but a stand-in cannot look at pictures."
    if results[-1].startswith(f"This conversation {_NONE}"):
        is_first = len(results) == 1 and "read_slack" in request.tools
        return Call("read_slack") if is_first else "I see no such file here."
    if results[-1].startswith("I could not read"):
        return results[-1].partition("\n")[0]
    if len(results) == 2 and _NONE in results[0]:
        return _open(text, request)
    if (
        len(results) == 1
        and _ABOVE.fullmatch(text)
        and not _SHOWN.search(request.text.replace(results[0], ""))
    ):
        return _open_newest(results[0]) or "I see no file above."
    return None


RULES = [Rule("What does the file above say?", "call `open_file`", _open, _go_on)]
