"""What each provider refuses in a list of tools. One bad tool fails the whole request.

Each function takes the tools in Chat Completions' shape, and gives the provider's complaints.
"""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from playground.model.reading import Json, camel_keys

NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")

_OPENAI_TOOLS = 128
_OPENAI_DESCRIPTION = 1024
_ANTHROPIC_NAME = re.compile(r"[a-zA-Z0-9_-]{1,128}")
_ANTHROPIC_PROPERTY = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
_GEMINI_TOOLS = 512
_GEMINI_NAME = re.compile(r"[a-zA-Z_][a-zA-Z0-9_.:-]{0,127}")
_GEMINI_TYPES = ("STRING", "NUMBER", "INTEGER", "BOOLEAN", "ARRAY", "OBJECT", "NULL")
_GEMINI_FIELDS = {
    *("type", "format", "title", "description", "nullable", "enum", "items", "minItems", "maxItems"),
    *("properties", "required", "minProperties", "maxProperties", "minimum", "maximum", "minLength"),
    *("maxLength", "pattern", "example", "anyOf", "propertyOrdering", "default"),
}

_COMBINATORS = {"anyOf", "oneOf", "allOf"}
_SCHEMA_MAPS = {"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}
_SCHEMA_LISTS = {*_COMBINATORS, "prefixItems"}
_SCHEMA_VALUES = {
    *("items", "additionalItems", "unevaluatedItems", "contains", "not", "if", "then", "else"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames"),
}


def openai_problems(tools: list[Json]) -> Iterator[str]:
    if not 1 <= len(tools) <= _OPENAI_TOOLS:
        yield f"Invalid 'tools': expected an array of 1 to {_OPENAI_TOOLS} items, but got {len(tools)}."
    for name in _repeated(tools):
        yield f"Invalid 'tools': duplicate function name '{name}'."
    for index, tool in enumerate(tools):
        function, at = tool["function"], f"tools[{index}].function"
        if not NAME.fullmatch(function["name"]):
            yield f"Invalid '{at}.name': string does not match pattern '^{NAME.pattern}$'."
        if (length := len(function.get("description") or "")) > _OPENAI_DESCRIPTION:
            yield (
                f"Invalid '{at}.description': string too long. Expected a string with maximum length "
                f"{_OPENAI_DESCRIPTION}, but got a string with length {length} instead."
            )
        schema = function.get("parameters")
        if schema and (problem := _openai_problem(json.dumps(schema), bool(function.get("strict")))):
            yield f"Invalid schema for function '{function['name']}': {problem}."


@lru_cache(maxsize=1024)  # every request repeats the same schemas
def _openai_problem(text: str, strict: bool) -> str | None:
    if problem := _invalid(text, with_patterns=True):
        return problem
    schema = json.loads(text)
    if schema.get("type") != "object" or schema.keys() & {*_COMBINATORS, "enum", "not"}:
        return "schema must have type 'object' and no oneOf, anyOf, allOf, enum or not at the top level"
    if not schema.keys() & {"properties", "additionalProperties"}:
        return "In context=(), object schema missing properties"
    for path, node in _walk(schema):
        if _is(node, "array") and "items" not in node:
            return f"In context={path}, array schema missing items"
        if strict and _is(node, "object"):
            if node.get("additionalProperties") is not False:
                return f"In context={path}, 'additionalProperties' is required to be supplied and to be false"
            if set(node.get("required", ())) != set(node.get("properties", ())):
                return f"In context={path}, 'required' is required to include every key in properties"
    return None


def anthropic_problems(tools: list[Json]) -> Iterator[str]:
    if _repeated(tools):
        yield "tools: Tool names must be unique."
    for index, tool in enumerate(tools):
        function, at = tool["function"], f"tools.{index}.custom"
        if not _ANTHROPIC_NAME.fullmatch(function["name"]):
            yield f"{at}.name: String should match pattern '^{_ANTHROPIC_NAME.pattern}$'"
        schema = function.get("parameters") or {}
        if schema.get("type") != "object":
            yield f"{at}.input_schema.type: Input should be 'object'"
        if schema.keys() & _COMBINATORS:
            yield f"{at}.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level"
        if _invalid(json.dumps(schema)):
            yield f"{at}.input_schema: JSON schema is invalid. It must match JSON Schema draft 2020-12"
        elif not all(map(_ANTHROPIC_PROPERTY.fullmatch, schema.get("properties", ()))):
            pattern = _ANTHROPIC_PROPERTY.pattern
            yield f"{at}.input_schema.properties: Property keys should match pattern '^{pattern}$'"


def bedrock_problems(tools: list[Json], model: str) -> Iterator[str]:
    for name in _repeated(tools):
        yield f"The tool {name} is already defined at toolConfig.tools."
    for index, tool in enumerate(tools):
        function, at = tool["function"], f"toolConfig.tools.{index}.toolSpec"
        if not NAME.fullmatch(function["name"]):
            yield f"Value at '{at}.name' failed to satisfy constraint: Member must match {NAME.pattern}"
        if function.get("description") == "":
            yield f"Value at '{at}.description' failed to satisfy constraint: Member must not be empty"
        if function["parameters"].get("type") != "object":
            yield f"The value at {at}.inputSchema.json.type must be one of the following: object."
    if "claude" in model:
        yield from (f"The model returned the following errors: {why}" for why in anthropic_problems(tools))


def gemini_problems(tools: list[Json], *, json_schema: bool | set[str]) -> Iterator[str]:
    """Google takes JSON Schema as `parametersJsonSchema`, and only a subset of OpenAPI as `parameters`.

    `json_schema` says whether the tools are sent the first way, or names those that are.
    """
    if len(tools) > _GEMINI_TOOLS:
        yield f"At most {_GEMINI_TOOLS} function declarations can be specified."
    for name in _repeated(tools):
        yield f"Duplicate function declaration found: {name}"
    for index, tool in enumerate(tools):
        function, at = tool["function"], f"tools[0].function_declarations[{index}]"
        if not _GEMINI_NAME.fullmatch(function["name"]):
            yield f"{at}.name: Invalid function name. Must start with a letter or an underscore."
        if not (schema := function.get("parameters")):
            continue
        if str(schema.get("type")).upper() != "OBJECT":
            yield f"{at}.parameters: functionDeclaration parameters schema should be of type OBJECT"
        if not (function["name"] in json_schema if isinstance(json_schema, set) else json_schema):
            yield from _openapi_problems(schema, f"{at}.parameters")
        elif problem := _invalid(json.dumps(schema)):
            yield f"{at}.parameters_json_schema: {problem}"


def _openapi_problems(schema: Any, at: str) -> Iterator[str]:
    if not isinstance(schema, dict):
        yield f"Invalid value at '{at}' (Schema), {json.dumps(schema)}"
        return
    schema = camel_keys(schema)
    for key in sorted(schema.keys() - _GEMINI_FIELDS):
        yield f"Invalid JSON payload received. Unknown name \"{key}\" at '{at}': Cannot find field."
    kind = str(schema.get("type", "")).upper()
    if kind and kind not in _GEMINI_TYPES:
        yield f"Invalid value at '{at}.type' (Type), {json.dumps(schema['type'])}"
    if kind == "ARRAY" and not schema.get("items"):
        yield f"{at}.items: missing field."
    for index, value in enumerate(schema.get("enum", ())):
        if not isinstance(value, str):
            yield f"Invalid value at '{at}.enum[{index}]' (TYPE_STRING), {json.dumps(value)}"
        elif not value:
            yield f"{at}.enum[{index}]: cannot be empty"
    for key, only in (("enum", "STRING"), ("properties", "OBJECT"), ("required", "OBJECT")):
        if schema.get(key) and kind != only:
            yield f"{at}.{key}: only allowed for {only} type"
    for index, name in enumerate(schema.get("required", ())):
        if name not in schema.get("properties", ()):
            yield f"{at}.required[{index}]: property is not defined"
    children = {f"properties[{name}]": child for name, child in schema.get("properties", {}).items()}
    children |= {f"any_of[{index}]": child for index, child in enumerate(schema.get("anyOf", ()))}
    for step, child in (children | ({"items": schema["items"]} if "items" in schema else {})).items():
        yield from _openapi_problems(child, f"{at}.{step}")


def _repeated(tools: list[Json]) -> list[str]:
    names = [tool["function"]["name"] for tool in tools]
    return [name for name in set(names) if names.count(name) > 1]


def _is(schema: Json, kind: str) -> bool:
    declared = schema.get("type", ())
    return kind == declared if isinstance(declared, str) else kind in declared


@lru_cache(maxsize=1024)
def _invalid(text: str, with_patterns: bool = False) -> str | None:
    """Why this is not JSON Schema, draft 2020-12."""
    # Slow to import, and only needed once a request has tools.
    from jsonschema import Draft202012Validator as Draft  # type: ignore[import-untyped, unused-ignore]

    checker = Draft(Draft.META_SCHEMA, format_checker=Draft.FORMAT_CHECKER if with_patterns else None)
    return next((str(error.message) for error in checker.iter_errors(json.loads(text))), None)


def _walk(schema: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Json]]:
    """A valid schema and every schema inside it."""
    if not isinstance(schema, dict):
        return
    yield path, schema
    for key, value in schema.items():
        if key in _SCHEMA_VALUES:
            yield from _walk(value, (*path, key))
        elif key in _SCHEMA_MAPS or key in _SCHEMA_LISTS:
            for name, child in value.items() if key in _SCHEMA_MAPS else enumerate(value):
                yield from _walk(child, (*path, key, str(name)))
