"""Reads a JSON Schema of any draft, valid or not, as the plain variants that a value may take."""

import math
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import unquote

MAX_STEPS = 10_000  # a few references can stand for billions of nodes
MAX_REPEATS = 2  # how often a definition is written out inside itself

KINDS = frozenset({"string", "integer", "number", "boolean", "array", "object", "null"})
_SPELLINGS = {kind: kind for kind in KINDS} | {
    **dict.fromkeys(("str", "text"), "string"),
    **dict.fromkeys(("int", "long"), "integer"),
    **dict.fromkeys(("float", "double"), "number"),
    **{"bool": "boolean", "list": "array", "dict": "object", "none": "null"},
}
_LIMITS = (
    *("format", "pattern", "minLength", "maxLength", "minItems", "maxItems", "uniqueItems"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "examples", "deprecated"),
)


class TooLarge(Exception):
    pass


def kind_of(value: object) -> str:
    kinds = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}
    return kinds.get(type(value), "null")


def fits(value: object, kinds: frozenset[str]) -> bool:
    if isinstance(value, float) and not math.isfinite(value):
        return False
    return kind_of(value) in kinds or (type(value) is int and "number" in kinds)


@dataclass(frozen=True)
class Variant:
    """A schema without references or alternatives at its top. What is below is still unread."""

    declared: frozenset[str] = frozenset()  # empty: it names no type
    values: list[Any] | None = None
    words: tuple[str, ...] = ()
    limits: dict[str, Any] = field(default_factory=dict)  # the default is among them
    items: tuple[Any, ...] = ()  # schemas that all apply, as in `properties`
    properties: dict[str, tuple[Any, ...]] = field(default_factory=dict)
    conditional: tuple[tuple[str, Any], ...] = ()  # properties under `then` and `else`
    required: tuple[str, ...] = ()
    others: tuple[Any, ...] = ()  # the schemas of properties that it does not name
    is_closed: bool = False

    @property
    def choices(self) -> list[Any]:
        return [value for value in self.values or () if fits(value, self.declared or KINDS)]

    @property
    def kinds(self) -> frozenset[str]:
        if choices := self.choices:
            return frozenset(map(kind_of, choices))
        if self.declared:
            return self.declared
        if self.properties or self.required or self.others:
            return frozenset({"object"})
        return frozenset({"array"}) if self.items else KINDS

    def __and__(self, other: "Variant") -> "Variant":
        mine, theirs = self.properties, other.properties
        return Variant(
            declared=self.declared & other.declared or other.declared or self.declared,
            values=self.values if other.values is None else other.values,
            words=self.words + other.words,
            limits=other.limits | self.limits,
            items=self.items + other.items,
            properties={name: mine.get(name, ()) + theirs.get(name, ()) for name in mine | theirs},
            conditional=self.conditional + other.conditional,
            required=self.required + other.required,
            others=self.others + other.others,
            is_closed=self.is_closed or other.is_closed,
        )


class SchemaReader:
    def __init__(self, root: dict[str, Any]) -> None:
        self.faults: set[str] = set()
        self._root = root
        self._steps = 0

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise TooLarge

    def read(self, node: Any, within: tuple[str, ...]) -> tuple[list[Variant], tuple[str, ...]]:
        """The variants, and the references that their parts lie `within`. No variant means no valid value."""
        followed: set[str] = set()
        return self._variants(node, within, followed), (*within, *followed)

    def _variants(self, node: Any, within: tuple[str, ...], followed: set[str]) -> list[Variant]:
        self.spend(1)
        if not isinstance(node, dict):
            self.faults.add("a schema that is not an object")
            if node is False:
                return []
            node = {"type": node} if isinstance(node, str) else {}
        if node.get("not") in ({}, True):
            return []
        groups = [self._variants(part, within, followed) for part in _list(node.get("allOf"))]
        for key in ("anyOf", "oneOf"):
            if parts := _list(node.get(key)):
                groups.append([each for part in parts for each in self._variants(part, within, followed)])
        for key in ("$ref", "$dynamicRef", "$recursiveRef"):
            if key in node:
                groups.append(self._follow(node[key], within, followed))
        conditional = [
            (name, {"allOf": list(parts)})
            for branch in (node.get("then"), node.get("else"), *_dict(node.get("dependentSchemas")).values())
            for variant in (self._variants(branch, within, followed) if isinstance(branch, dict) else ())
            for name, parts in variant.properties.items()
        ]
        variants = [replace(self._own(node), conditional=tuple(conditional))]
        for group in groups:
            self.spend(_weight(variants) * len(group) + _weight(group) * len(variants))
            variants = [mine & theirs for mine in variants for theirs in group]
        return variants

    def _follow(self, reference: Any, within: tuple[str, ...], followed: set[str]) -> list[Variant]:
        target = self._find(reference) if isinstance(reference, str) else None
        if target is None:
            self.faults.add("a $ref to something outside the schema")
            return [Variant()]
        if within.count(reference) >= MAX_REPEATS:
            self.faults.add("a recursive $ref")
            return [Variant(words=("Shaped like the one that it is part of.",))]
        followed.add(reference)
        return self._variants(target, (*within, reference), followed)

    def _find(self, reference: str) -> Any:
        """Looks only inside the schema. Nothing is ever fetched."""
        address, _, pointer = unquote(reference).partition("#")
        node: Any = self._root
        if (address and address != node.get("$id")) or (pointer and not pointer.startswith("/")):
            named = (_dict(node.get("$defs")) | _dict(node.get("definitions"))).values()
            self.spend(len(named))
            for definition in map(_dict, named):
                if reference in (definition.get("$id"), f"#{definition.get('$anchor')}"):
                    return definition
            return None
        for step in pointer.split("/")[1:]:
            if isinstance(node, list) and step.isdecimal() and len(step) < 9 and int(step) < len(node):
                node = node[int(step)]
            else:
                node = _dict(node).get(step.replace("~1", "/").replace("~0", "~"))
        return node

    def _own(self, node: dict[str, Any]) -> Variant:
        properties = _dict(node.get("properties"))
        values = [node["const"]] if "const" in node else _list(node.get("enum")) or None
        self.spend(len(properties) + len(_list(node.get("required"))) + len(values or ()) // 10)
        required = [name for name in _list(node.get("required")) if isinstance(name, str)]
        required += [name for name, part in properties.items() if _dict(part).get("required") is True]
        for key, expected in (("required", list), ("properties", dict), ("enum", list), ("description", str)):
            if key in node and not isinstance(node[key], expected):
                self.faults.add(f'a malformed "{key}"')
        description = node.get("description")
        words = [description.strip()] if isinstance(description, str) else []
        if "const" in node and words:  # one choice among several, with its meaning
            words = [f"{node['const']}: {words[0]}"]
        items = [node["items"]] if isinstance(node.get("items"), dict | str) else []
        if positions := _list(node.get("prefixItems")) or _list(node.get("items")):
            self.faults.add("a tuple")
            items = [{"anyOf": positions + items}]
            words.append(f"In order: {', '.join(map(_position, positions[:20]))}.")
        others = [node.get("additionalProperties"), *_dict(node.get("patternProperties")).values()]
        return Variant(
            declared=self._declared(node),
            values=values,
            words=tuple(words),
            limits=self._limits(node),
            items=tuple(items),
            properties={str(name): (part,) for name, part in properties.items()},
            required=tuple(required),
            others=tuple({} if other is True else other for other in others if other),
            is_closed=node.get("additionalProperties") is False,
        )

    def _declared(self, node: dict[str, Any]) -> frozenset[str]:
        if "type" not in node:
            return frozenset()
        names = _list(node["type"])[:20] or [node["type"]]
        if not all(isinstance(name, str) and name in KINDS for name in names):
            self.faults.add("an unknown type")
        kinds = {_SPELLINGS.get(str(name).lower(), "") for name in names}
        return frozenset(() if "" in kinds else kinds | ({"null"} if node.get("nullable") is True else set()))

    def _limits(self, node: dict[str, Any]) -> dict[str, Any]:
        limits = {key: node[key] for key in _LIMITS if node.get(key) is not None and node[key] is not False}
        if "pattern" in limits:
            self.faults.add("a pattern")
        for inclusive, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
            if isinstance(node.get(exclusive), bool):
                self.faults.add("a draft-04 bound")
                if limits.pop(exclusive, False) and inclusive in limits:
                    limits[exclusive] = limits.pop(inclusive)
        return limits | ({"default": node["default"]} if "default" in node else {})


def _position(node: Any) -> str:
    return str(_dict(node).get("description") or _dict(node).get("type") or "any")


def _weight(variants: list[Variant]) -> int:
    def size(variant: Variant) -> int:
        lists = (variant.words, variant.items, variant.conditional, variant.required, variant.others)
        return sum(map(len, (*lists, *variant.properties.values()))) + len(variant.values or ())

    return sum(1 + size(variant) // 10 for variant in variants)


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
