"""The demo's stand-in: a handful of rules, not a language model.

It keeps no state and knows only what is in the prompt, so it cannot repeat what the bot has forgotten.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from playground.model.request import Request, text_of, without_times
from playground.model.responses import Call, Say, words
from playground.model.rules import RULES, reports

WORDS_PER_SECOND = 30
LONGEST_ANSWER_SECONDS = 4
SLOW_COUNT = Say(", ".join(map(str, range(1, 201))), words_per_second=4)
ERASED = " erased.]"  # how each of the bot's markers ends
SEVERAL_SPEAKERS = ("[Background, for reference only]", "[Also posted here", "[You called `", "[About ")

_RULE_ROWS = "\n".join(f"| {rule.example} | {rule.effect} |" for rule in RULES)
# This text gives no sample secret: if someone used it, the disk search would still find it after a forget.
ABILITIES = f"""I am a rule-based stand-in, **not a language model**. These are my rules:

| Say | And I will |
|---|---|
| My secret is … | repeat it |
| What is my secret? | search my prompt |
{_RULE_ROWS}
| Count slowly | give you time to press Stop |

To call any tool that I am offered:

```
use calculate {{"expression": "2 ^ 10"}}
```"""

_SPEAKER = re.compile(r"([^:\n]{1,80}): ")
_ADDRESS = re.compile(r"^(?:<?@\S+\s*|please\b[\s,]*)+", re.I)
_FILE = re.compile(r"^\[File: (.+)\]$", re.M)
_SUBJECT = r"(my|our|the)\s+((?:[\w'-]+\s+){0,3}?[\w'-]+)"
_NEXT_CLAUSE = r",?\s+(?:and (?:my|the)|please)\b|[,;]\s+(?:so|but|keep|don['’]t|do not)\b"
_FACT = re.compile(rf"\b{_SUBJECT}\s+(?:is|are):?\s+(\S.*?)(?=[.!]*$|[.!]\s|{_NEXT_CLAUSE})", re.I)
_QUESTION = re.compile(
    rf"\b(?:(?:what|when|where|who)(?:'?s|\s+(?:is|are|was))|tell me)\s+{_SUBJECT}\W*$", re.I
)
_NUMBERED = re.compile(r"^(\[\d+\]) \w+ [\d-]+ \d\d:\d\d (.+)", re.M)
_TOLD_CALL = re.compile(r"^\[You called `([^`]*)`.*\]\n((?:>.*\n?)*)", re.M)
# Where each of the messages begins that the bot joined into one.
_JOINED = re.compile(rf"^(?:---\n\n)?(?=From: .*\nSent: |{'|'.join(map(re.escape, SEVERAL_SPEAKERS))})", re.M)
_ABOUT = re.compile(r"\[About ([^\n]+), in their own words[^\n]*\n(.*)", re.S)


@dataclass(frozen=True)
class Fact:
    speaker: str
    personal: bool
    subject: str
    value: str

    def __str__(self) -> str:
        return f"{'your' if self.personal else 'the'} {self.subject} is {self.value}"


def stand_in(request: Request) -> Say | Call:
    answer = _respond(request)
    if isinstance(answer, Call):
        return replace(answer, delay=0.3)  # long enough to see the status
    if isinstance(answer, Say):
        return answer
    pace = max(WORDS_PER_SECOND, len(words(answer)) / LONGEST_ANSWER_SECONDS)
    return Say(answer, words_per_second=pace)


def _respond(request: Request) -> str | Say | Call:
    if called := _results(request):
        results = [result for _, result in called]
        text = _ADDRESS.sub("", _split_speaker(_JOINED.split(request.question)[0])[1].strip())
        steps = (rule.then(text, results, request) for rule in RULES)
        return next(filter(None, steps), None) or "\n\n".join(reports.of_result(*each) for each in called)
    if text_of(request.messages[0]).startswith("Summarize this Slack material"):
        return _list_messages(request.question)
    said, *files = _FILE.split(request.question)
    speaker, text = _split_speaker(said)
    text = _ADDRESS.sub("", text.strip())
    call = _tool_call(text.removesuffix("\n\n---"), request)
    if isinstance(call, Say):
        return call
    if files and not (call and "sql" in call.args):
        return "\n\n".join(map(reports.of_file, files[::2], files[1::2]))
    if call:
        if call.name in request.tools:
            return call
        return f"I was not offered the tool `{call.name}`. {_tools_of(request)}"
    if re.match(r"count\b", text, re.I):
        return SLOW_COUNT
    if re.search(r"what can you do|^help\W*$", text, re.I):
        return f"{ABILITIES}\n\n{_tools_of(request)}"
    if asked := _QUESTION.search(text.replace("’", "'")):
        return _look_up(request, speaker, asked[1].lower() == "my", asked[2])
    if facts := list(_facts(speaker, text)):
        return f"Got it: {' and '.join(map(str, facts))}."
    return (
        f"Hello{', ' + speaker if speaker else ''}. I am a rule-based stand-in, not a language model, and "
        "have no rule for that. Ask “what can you do?” to see my rules."
    )


def _results(request: Request) -> list[tuple[str, str]]:
    """Each tool's name and result, since the question."""
    told = [
        (name, re.sub(r"(?m)^> ?", "", said).strip()) for name, said in _TOLD_CALL.findall(request.question)
    ]
    names = {c["id"]: c["function"]["name"] for m in request.messages for c in m.get("tool_calls") or ()}
    tools = [names.get(m.get("tool_call_id"), "") for m in request.messages if m["role"] == "tool"]
    results = request.tool_results
    return [*told, *zip(tools[len(tools) - len(results) :], results, strict=True)]


def _tools_of(request: Request) -> str:
    return f"My tools: {', '.join(f'`{name}`' for name in request.tools) or 'none'}."


def _list_messages(material: str) -> str:
    lines = [f"- {reports.shorten(text, 100)} {number}" for number, text in _NUMBERED.findall(material)[-5:]]
    return "\n".join(["A stand-in cannot summarize, so here are the newest messages:", *lines])


def _split_speaker(line: str) -> tuple[str, str]:
    match = _SPEAKER.match(line := without_times(line))
    return (match[1].lstrip("-* "), line[match.end() :]) if match else ("", line)


def _tool_call(text: str, request: Request) -> Call | Say | None:
    if match := re.fullmatch(r"use\s+([\w-]+)\s*(\{.*\})?", text, re.I | re.S):
        return Call(match[1], _straighten(match[2] or "{}"))
    return next(filter(None, (rule.call_for(text, request) for rule in RULES)), None)


def _straighten(arguments: str) -> str:
    """Mend JSON that was typed with smart quotes."""
    try:
        json.loads(arguments)
    except ValueError:
        return re.sub("[“”]", '"', arguments)
    return arguments


def _facts(speaker: str, text: str) -> Iterator[Fact]:
    for line in text.splitlines():
        for match in _FACT.finditer(line.rstrip()):
            if not match[3].endswith("?"):
                yield Fact(speaker, match[1].lower() == "my", match[2], match[3])


def _facts_in(request: Request) -> Iterator[Fact]:
    """What people said anywhere in the prompt, oldest first."""
    for message in request.messages:
        if message["role"] == "assistant":
            continue
        for part in _JOINED.split(text_of(message)):
            if about := _ABOUT.match(part):
                yield from _facts(about[1], about[2])
                continue
            if message["role"] == "user" and not part.startswith(SEVERAL_SPEAKERS):
                yield from _facts(*_split_speaker(part))
                continue
            for line in part.splitlines():
                speaker, text = _split_speaker(line.removeprefix("> "))
                if speaker not in ("", "You"):  # "You" is the bot itself
                    yield from _facts(speaker, text)


def _look_up(request: Request, asker: str, personal: bool, subject: str) -> str:
    for fact in reversed(list(_facts_in(request))):
        theirs = fact.personal and re.search(rf"(?<!\w){re.escape(asker)}(?!\w)", fact.speaker)
        if _plain(fact.subject) == _plain(subject) and (theirs or not (personal or fact.personal)):
            sentence = str(fact)
            return f"{sentence[0].upper()}{sentence[1:]}."
    unknown = f"I don't know {'your' if personal else 'the'} {subject}: it is not in my prompt."
    erased = any(ERASED in text_of(m) for m in request.messages if m["role"] != "system")
    return f"{unknown} An earlier answer here was erased." if erased else unknown


def _plain(subject: str) -> str:
    return re.sub(r"\W", "", subject).casefold()
