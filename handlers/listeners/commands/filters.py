"""Reads `from:`, `type:`, `id:` and `last:` as people type them."""

import re
from collections import defaultdict
from dataclasses import dataclass

from bot.memory.filters import THE_BOT, TYPES, Filters, Type
from bot.ports.reading import SlackReader
from handlers.listeners.commands.arguments import folded, number, quoted, unwrapped
from handlers.listeners.interaction import Interaction, Refusal
from handlers.slack.markup import decode
from storage.store import Store
from storage.tables import ledger

MAX_VALUES = 20
MAX_CHARACTERS = 1500  # the filters must fit in a button's value
MAX_LAST = 1_000_000

_VALUE = r"""<[^<>]*>|"[^"]*"|“[^”]*”|‘[^’]*’|'[^']*'|[^\s,|]+"""
_TERM = re.compile(
    rf"(?P<minus>[-–—−]?)(?P<key>from|type|id|last)(?:\s*[:=：]\s*|\s+)"
    rf"(?P<values>(?:{_VALUE})(?:(?:,\s*|\|)(?![-–—−]?(?:from|type|id|last)\s*[:=：])(?:{_VALUE}))*)[\s,]*",
    re.IGNORECASE,
)
_PASTED_LINK = re.compile(r"(?P<minus>[-–—−]?)(?P<values><https?:[^<>]*>|https?:\S+)(?P<key>)[\s,]*")
_MENTION = re.compile(r"(?P<minus>[-–—−]?)(?P<values><@[^<>]*>)(?P<key>)[\s,]*")
_AND = re.compile(r"\Aand\s+", re.IGNORECASE)
_PERMALINK = re.compile(r"/archives/(\w+)/p(\d{10})(\d{6})\b")
_TYPE_WORDS: dict[str, Type] = {
    **dict.fromkeys(("human", "user", "question"), "human"),
    **dict.fromkeys(("ai", "bot", "assistant", "answer"), "ai"),
    "tool": "tool",
}


@dataclass(frozen=True)
class FilterParser:
    store: Store
    slack: SlackReader

    async def parse(self, interaction: Interaction, verb: str, text: str) -> Filters:
        """Raises Refusal, with an example that begins with `verb`, if the text cannot be understood."""
        parsing = _Parsing(self.store, self.slack, interaction, verb)
        terms = parsing.terms(text)
        if terms["-last"] or len(terms["last"]) > 1:
            raise parsing.refusal("`last:` takes one number and no `-`.", "last:5")
        types = {parsing.type(value) for value in terms["type"]} or set(TYPES)
        return Filters(
            authors=frozenset([await parsing.author(value) for value in terms["from"]]),
            not_authors=frozenset([await parsing.author(value) for value in terms["-from"]]),
            ids=frozenset(map(parsing.ts, terms["id"])),
            not_ids=frozenset(map(parsing.ts, terms["-id"])),
            types=frozenset(types - {parsing.type(value) for value in terms["-type"]}),
            last=next(map(parsing.last, terms["last"]), None),
        )


class _Parsing:
    """The filters of one command."""

    def __init__(self, store: Store, slack: SlackReader, interaction: Interaction, verb: str) -> None:
        self._store = store
        self._slack = slack
        self._interaction = interaction
        self._verb = verb

    def refusal(self, cause: str, example: str) -> Refusal:
        return Refusal(f"{cause} For example: {self._interaction.typed(f'{self._verb} {example}')}")

    def terms(self, text: str) -> defaultdict[str, list[str]]:
        terms = defaultdict[str, list[str]](list)
        rest = unwrapped(text)
        if len(rest) > MAX_CHARACTERS:
            raise self.refusal(f"Filters can be {MAX_CHARACTERS:,} characters long at most.", "last:5")
        while rest:
            term = _TERM.match(rest) or _PASTED_LINK.match(rest) or _MENTION.match(rest)
            if term is None:
                rule = "A filter is `from:`, `type:`, `id:` or `last:` and a value."
                raise self.refusal(f"I cannot read {quoted(rest)}. {rule}", "from:@name last:5")
            key = "-" * bool(term["minus"]) + (
                term["key"].lower() or ("from" if term.re is _MENTION else "id")
            )
            terms[key] += map(unwrapped, re.findall(_VALUE, term["values"]))
            rest = _AND.sub("", rest[term.end() :])
        if sum(map(len, terms.values())) > MAX_VALUES:
            raise self.refusal(f"One command takes {MAX_VALUES} filters at most.", "last:25")
        return terms

    def type(self, value: str) -> Type:
        if found := _TYPE_WORDS.get(folded(value).removesuffix("s")):
            return found
        raise self.refusal(
            f"{quoted(value)} is not a type. The types are `human`, `ai` and `tool`.", "type:human"
        )

    def last(self, value: str) -> int:
        if found := number(value, {}, MAX_LAST):
            return found
        raise self.refusal(
            f"`last:` needs a whole number from 1 to {MAX_LAST:,}, not {quoted(value)}.", "last:5"
        )

    def ts(self, value: str) -> str:
        if link := _PERMALINK.search(value):
            if link[1] != self._interaction.channel:
                raise Refusal("That link is to a message in another conversation. Use the command there.")
            return f"{link[2]}.{link[3]}"
        if ts := re.fullmatch(r"p?([0-9]{10})\.?([0-9]{6})", folded(decode(value))):
            return f"{ts[1]}.{ts[2]}"
        cause = f"{quoted(value)} does not name a message. Choose *Copy link* in its ⋮ menu and paste that."
        raise self.refusal(cause, "id:LINK")

    async def author(self, value: str) -> str:
        if mention := re.fullmatch(r"<@(\w+)(\|[^>]*)?>", value):
            user = mention[1]
        elif folded(value) == "me":
            user = self._interaction.user
        else:
            user = await self._named(decode(value).removeprefix("@"))
        return THE_BOT if user == self._slack.bot_user else user

    async def _named(self, name: str) -> str:
        """The id of the person with this name. Slack sends an id only for a name picked from its list."""
        stored = await self._store.read(ledger.stored, channel=self._interaction.channel)
        found = [
            user
            for user in {entry.author for entry in stored} | {self._slack.bot_user}
            if user == name.upper()
            or ((person := await self._slack.person(user)) and folded(person.name) == folded(name))
        ]
        if len(found) == 1:
            return found[0]
        cause = "Several people here are called" if found else "I hold no question here by anyone called"
        raise self.refusal(
            f"{cause} {quoted(name)}. Type `from: @` and pick the person from the list.", "from: @name"
        )
