"""Writes a schema anew, in the small part of JSON Schema that every provider and client library takes.

Each value has one type. An array has `items`, an object has `properties`, and an enum holds strings. Limits
become words in the description. A value that cannot be described so is written as JSON in a string.
"""

import json
import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

from bot.tools.mending.shape import Shape
from bot.tools.mending.variants import KINDS, SchemaReader, TooLarge, Variant, fits

MAX_CHARACTERS = 20_000
MAX_CHOICES = 200
# Levels of nesting, characters in a description, and levels that a description spells out for JSON in a
# string. The first that gives a small enough schema is used.
_DETAIL = ((8, 2000, 2), (4, 2000, 1), (4, 300, 1), (1, 300, 1), (1, 100, 0))
_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")

Within = tuple[str, ...]


class Unmendable(Exception):
    """The message is a fixed sentence, and so safe to log."""


def rewrite(schema: dict[str, Any]) -> tuple[Shape, set[str]]:
    """Also returns what was found that some provider refuses."""
    for attempt, (levels, characters, sketched) in enumerate(_DETAIL):
        writer = _Writer(schema, characters, sketched)
        try:
            shape = writer.arguments(levels)
        except (TooLarge, RecursionError):
            continue
        if len(_json(shape.schema)) <= MAX_CHARACTERS:
            return shape, writer.faults | ({"a very large schema"} if attempt else set())
    raise Unmendable("its schema is too large, even when shortened")


def cut(text: str, characters: int) -> str:
    text = text if len(text) <= characters else f"{text[: characters - 1]}…"
    return text.encode(errors="replace").decode()  # half a surrogate pair cannot be sent


class _Writer:
    def __init__(self, schema: dict[str, Any], characters: int, sketched: int) -> None:
        self._schema = schema
        self._reader = SchemaReader(schema)
        self._characters = characters
        self._sketched = sketched
        self.faults = self._reader.faults

    def arguments(self, levels: int) -> Shape:
        schema = self._schema
        if schema.keys() & {"anyOf", "oneOf", "allOf", "not", "enum", "const"}:
            self.faults.add("alternatives at the top")
        is_bare = schema and all(isinstance(part, dict) and "type" in part for part in schema.values())
        if is_bare and not schema.keys() & {"properties", "additionalProperties", "then"}:
            self.faults.add('no "properties" around its arguments')
            schema = {"properties": schema}
        variants, within = self._reader.read(schema, ("#",))
        variants = [variant for variant in variants if "object" in variant.kinds or variant.properties]
        is_lost = any("$ref" in fault for fault in self.faults)
        if not variants or (is_lost and not any(variant.properties for variant in variants)):
            raise Unmendable("its schema does not describe an object of arguments")
        shape = self._object(variants, within, levels)
        return replace(shape, schema=shape.schema | _described(self._forms(variants)))

    def _value(self, node: Any, within: Within, levels: int, *, is_field: bool = False) -> Shape | None:
        variants, within = self._reader.read(node, within)
        if not variants:
            return None
        kinds = frozenset().union(*(variant.kinds for variant in variants))
        real = [variant for variant in variants if variant.kinds != {"null"}]
        kind, *more = sorted(kinds - {"null", "integer" if "number" in kinds else ""}) or [""]
        has_fields = any(variant.properties or variant.conditional for variant in real)
        if more or not kind or (kind == "object" and not has_fields):
            self.faults.add("a value of no single type" if more or not kind else "a free-form object")
            shape, hint = self._as_json(variants, kinds, within)
        elif kind in ("object", "array") and levels == 0:
            self.faults.add("deep nesting")
            shape, hint = self._as_json(variants, kinds, within)
        elif kind == "object":
            shape, hint = self._object(real, within, levels), self._forms(real)
            if not shape.fields:
                shape, hint = self._as_json(variants, kinds, within)
        elif kind == "array":
            shape, hint = self._array(real, within, levels), ""
        else:
            shape, hint = self._scalar(real, kind)
        return self._annotated(shape, variants, hint, is_nullable=is_field and "null" in kinds)

    def _annotated(self, shape: Shape, variants: list[Variant], hint: str, *, is_nullable: bool) -> Shape:
        schema = shape.schema
        limits = {key: value for variant in variants for key, value in variant.limits.items()}
        default = limits.get("default", ...)
        # Where null is the default, leaving the field out says the same in a form that more models follow.
        if is_nullable and default is not None and not shape.encoded:
            schema = {"anyOf": [schema, {"type": "null"}]}
        is_plain = not (shape.encoded or isinstance(default, list | dict))
        if default is None or (is_plain and fits(default, frozenset({shape.schema["type"]}))):
            schema = schema | {"default": limits.pop("default")}
        words = " ".join(_distinct(word for variant in variants for word in variant.words))
        bounds = ", ".join(f"{key}: {cut(_json(value), 200)}" for key, value in limits.items())
        self._reader.spend((len(words) + len(bounds)) // 200)
        if len(words) > self._characters:
            self.faults.add("a long description")
        parts = (
            cut(words, self._characters),
            bounds and f"({bounds})",
            cut(hint, max(self._characters, 300)),
        )
        return replace(shape, schema=schema | _described(" ".join(filter(None, parts))))

    def _scalar(self, variants: list[Variant], kind: str) -> tuple[Shape, str]:
        values = _distinct(
            value
            for variant in variants
            for value in variant.choices or variant.values or ()
            if isinstance(value, str | int | float)
        )
        if not values:
            return Shape({"type": kind}), ""
        listed = ", ".join(map(_json, values))
        if not all(variant.values for variant in variants):
            return Shape({"type": kind}), f"Such as {listed}."
        is_text = kind == "string" and all(isinstance(value, str) and value.isprintable() for value in values)
        if is_text and "" not in values and len(values) <= MAX_CHOICES:
            return Shape({"type": kind, "enum": values}), ""
        self.faults.add("an enum that is not a short list of words")
        return Shape({"type": kind}), f"One of {listed}."

    def _array(self, variants: list[Variant], within: Within, levels: int) -> Shape:
        items = None
        if any(variant.items for variant in variants):
            described = [variant.items for variant in variants if variant.items]
            items = self._value(_either(described), within, levels - 1)
        if items is None:
            self.faults.add("an array without items")
            shape, hint = self._as_json([Variant()], KINDS, within)
            items = replace(shape, schema=shape.schema | _described(hint))
        return Shape({"type": "array", "items": items.schema}, items=items)

    def _object(self, variants: list[Variant], within: Within, levels: int) -> Shape:
        """Alternatives are merged: it has the fields of all, and requires those that all require."""
        nodes = _fields(variants)
        required = set.intersection(*(set(variant.required) for variant in variants))
        for variant in variants:
            for name in variant.required:
                if name not in nodes:  # a slip of the pen, or an argument that the tool does need
                    self.faults.add('an unknown name in "required"')
                    required.discard(name)
                    nodes[name] = False if variant.is_closed else {}
        rest = None
        if others := [(other,) for variant in variants for other in variant.others]:
            rest = _free_name("other_fields", nodes)
            nodes[rest] = {
                "description": "Fields that have no name of their own here.",
                "additionalProperties": _either(others),
            }
        fields: dict[str, tuple[str, Shape]] = {}
        taken = set(nodes)
        for name, node in nodes.items():
            if (shape := self._value(node, within, levels - 1, is_field=True)) is None:
                continue
            shown = name
            if not _PLAIN_NAME.fullmatch(name):
                self.faults.add("a field's name")
                taken.add(shown := _free_name(name, taken))
                words = f"Stands for {cut(_json(name), 200)}. {shape.schema.get('description', '')}"
                shape = replace(shape, schema=shape.schema | _described(words))
            fields[shown] = name, shape
        schema: dict[str, Any] = {
            "type": "object",
            "properties": {shown: shape.schema for shown, (_, shape) in fields.items()},
        }
        if needed := [shown for shown, (name, _) in fields.items() if name in required]:
            schema["required"] = needed
        return Shape(schema, fields=fields, rest=rest)

    def _forms(self, variants: list[Variant]) -> str:
        """Which fields go together, since merging the alternatives hides that."""
        shared = set.intersection(*(set(variant.required) for variant in variants))

        def form(variant: Variant) -> str:
            named = []
            for name in _distinct([*variant.properties, *variant.required]):
                values = _fixed_values(variant.properties.get(name, ()))
                if len(values) == 1:
                    named.append(f"{name}={_json(values[0])}")
                elif name in variant.required and name not in shared:
                    named.append(name)
            return " and ".join(named)

        forms = _distinct(map(form, variants))
        return f"Give {'; or '.join(forms)}." if len(forms) > 1 and all(forms) else ""

    def _as_json(self, variants: list[Variant], kinds: frozenset[str], within: Within) -> tuple[Shape, str]:
        how = "Plain text, or JSON in a string" if "string" in kinds else "JSON in a string"
        sketch = self._sketch(variants, within, self._sketched)
        return Shape({"type": "string"}, encoded=kinds), f"{how}: {sketch}."

    def _sketch(self, variants: list[Variant], within: Within, levels: int) -> str:
        """Such as `string or [{"id": integer, "name"?: string}]`."""

        def below(node: Any) -> str:
            return self._sketch(*self._reader.read(node, within), levels - 1)

        def one(variant: Variant, kind: str) -> str:
            if levels and kind == "array" and variant.items:
                return f"[{below(_either([variant.items]))}]"
            if levels and kind == "object" and (variant.properties or variant.others):
                fields = [
                    f"{_json(name)}{'' if name in variant.required else '?'}: {below(node)}"
                    for name, node in _fields([variant]).items()
                ]
                return f"{{{', '.join(fields + [f'any key: {below(node)}' for node in variant.others])}}}"
            return kind

        options = []
        for variant in variants:
            if variant.kinds == KINDS:
                return "any value"
            options += [*map(_json, variant.choices)] or [one(variant, k) for k in sorted(variant.kinds)]
        return cut(" or ".join(_distinct(options)), 2000) or "nothing"


def _fields(variants: list[Variant]) -> dict[str, Any]:
    options: dict[str, list[tuple[Any, ...]]] = {}
    for variant in variants:
        for name, parts in variant.properties.items():
            options.setdefault(name, []).append(parts)
        for name, node in variant.conditional:
            if name not in variant.properties:
                options.setdefault(name, []).append((node,))
    return {name: _either(each) for name, each in options.items()}


def _either(options: list[tuple[Any, ...]]) -> Any:
    """One schema for a value that fits all the parts of any one option."""
    distinct = {tuple(map(id, parts)): parts for parts in options}.values()
    nodes = [parts[0] if len(parts) == 1 else {"allOf": list(parts)} for parts in distinct]
    return nodes[0] if len(nodes) == 1 else {"anyOf": nodes}


def _fixed_values(parts: tuple[Any, ...]) -> list[Any]:
    for part in reversed(parts):
        if isinstance(part, dict) and ("const" in part or isinstance(part.get("enum"), list)):
            return [part["const"]] if "const" in part else part["enum"]
    return []


def _free_name(name: str, taken: Collection[str]) -> str:
    stem = re.sub(r"[^A-Za-z0-9_]+", "_", name).strip("_")[:52]
    free = stem = stem if stem[:1].isalpha() else f"field_{stem}".rstrip("_")
    number = 1
    while free in taken:
        free = f"{stem}_{(number := number + 1)}"
    return free


def _described(text: str) -> dict[str, str]:
    return {"description": text.strip()} if text.strip() else {}


def _distinct(values: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(values))


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
