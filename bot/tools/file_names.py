"""Finds the file that a model means by a name."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher

from bot.agent.lines import file_label, local_time, with_names
from bot.memory.shown_files import ShownFile
from bot.ports.reading import is_person
from bot.tools.spec import ToolContext, ToolFailure

MAX_LISTED = 30
MAX_NAME_CHARACTERS = 500
LIKENESS = 0.8

_LOOK_FURTHER = (
    "\nA file elsewhere, such as above this thread, opens once `read_slack` has shown its message."
)
_EXTENSION = re.compile(r"(?<=.)\.[^\W_]{1,8}\Z")


async def find_file(context: ToolContext, name: str) -> ShownFile:
    """Raises ToolFailure, which lists the files to choose from."""
    files = await context.reader.files.all()
    found = matches(name[:MAX_NAME_CHARACTERS], files)
    if len(found) == 1:
        return found[0]
    if found:
        raise ToolFailure(
            f"Several files fit. Give the id of the one you mean:\n{await _list(context, found)}"
        )
    known = f"no such file. Its files are:\n{await _list(context, files)}" if files else "no file."
    advice = _LOOK_FURTHER if "read_slack" in context.built_in_tools else ""
    raise ToolFailure(f"This conversation shows {known}{advice}")


def matches(name: str, files: Sequence[ShownFile]) -> list[ShownFile]:
    """Those that fit in the strictest way in which any does."""
    return next((found for fits in _tests(name) if (found := [file for file in files if fits(file)])), [])


def _tests(name: str) -> Iterator[Callable[[ShownFile], bool]]:
    words, stem = re.split(r"[^A-Z0-9]+", name.upper()), _plain(_stem(name))
    yield lambda file: file.name == name != ""
    yield lambda file: file.id in words  # also as in "report.pdf (id F123)", or in a link
    if stem:
        yield lambda file: _plain(file.name) == _plain(name)
        yield lambda file: _plain(_stem(file.name)) in (_plain(name), stem)
        yield lambda file: _words(name) <= _words(file.name)
        yield lambda file: _is_misspelling(stem, _plain(_stem(file.name)))


def _is_misspelling(given: str, real: str) -> bool:
    """Another number means another file, such as last year's."""
    same_numbers = re.findall(r"\d", given) == re.findall(r"\d", real)
    return same_numbers and SequenceMatcher(None, given, real).ratio() >= LIKENESS


def _stem(name: str) -> str:
    return _EXTENSION.sub("", name.strip(" `'\"“”‘’*"))


def _folded(name: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(c))


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", _folded(name))


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", _folded(name)))


async def _list(context: ToolContext, files: Sequence[ShownFile]) -> str:
    lines = [_line(shown, context.timezone) for shown in files[::-1][:MAX_LISTED]]
    if older := len(files) - len(lines):
        lines.append(f"- and {older} older ones, which open by their ids")
    return with_names("\n".join(lines), await context.reader.names(lines), "")


def _line(shown: ShownFile, timezone: str) -> str:
    by = f" by <@{shown.author}>" if is_person(shown.author) else ""
    return f"- {file_label(shown.file)}, shared{by} on {local_time(float(shown.ts), timezone)}"
