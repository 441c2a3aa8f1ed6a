"""Schemas that some provider or library refuses, with what a model writes and what the tool then gets."""

TEXT, COUNT = {"type": "string"}, {"type": "integer"}


def holding(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def one(schema, written, meant=..., **root):
    return holding(x=schema) | root, {"x": written}, {"x": written if meant is ... else meant}


def bomb(width, levels):
    definitions = {
        f"d{n}": holding(**{f"p{i}": {"$ref": f"#/$defs/d{n + 1}"} for i in range(width)})
        for n in range(levels)
    }
    return {"$ref": "#/$defs/d0", "$defs": definitions | {f"d{levels}": TEXT}}


def nested(levels, inner, wrap):
    return wrap(nested(levels - 1, inner, wrap)) if levels else inner


CIRCLE = holding("kind", "radius", kind={"const": "circle"}, radius=COUNT)
SQUARE = holding("kind", "side", kind={"const": "square"}, side=COUNT)
TREE = holding(name=TEXT, child={"$ref": "#/$defs/Tree"})
NAMES = {"$filter": TEXT, "filter": TEXT, "ids[]": TEXT, "名前": TEXT, "": TEXT, "$ref": TEXT, "n" * 70: TEXT}
KEYWORDS = dict.fromkeys(("type", "title", "properties", "required", "items", "description", "enum"), "v")
INJECTED = dict.fromkeys(
    ("config", "runtime", "self", "run_manager", "callbacks", "tool_call_id", "args"), "v"
)

ODD = {
    "no_items": one(
        {"type": "array"}, ["a", "7", '"7"', "1.10", '{"k": 1}', 2], ["a", 7, "7", "1.10", {"k": 1}, 2]
    ),
    "no_inner_items": one({"type": "array", "items": {"type": ["array", "null"]}}, [["a"]]),
    "tuple": one({"type": "array", "items": [TEXT, COUNT]}, ["a", "1"], ["a", 1]),
    "prefix_items": one({"type": "array", "prefixItems": [COUNT, COUNT], "items": False}, [1, 2]),
    "no_type": one({"description": "Anything."}, "[true]", [True]),
    "misspelt_type": one({"type": "Int"}, 3),
    "unknown_type": one({"type": "file"}, "a.txt"),
    "type_as_schema": one("string", "a"),
    "several_types": one({"type": ["string", "array"], "items": TEXT}, '["a"]', ["a"]),
    "not_among_the_types": one({"type": ["string", "array"]}, "12"),
    "nullable": one({"type": ["integer", "null"]}, None),
    "zod_optional": one({"anyOf": [{"not": {}}, TEXT]}, "12"),
    "boolean_schemas": (holding(x=True, y=False), {"x": "null"}, {"x": None}),
    "free_form": one({"type": "object", "additionalProperties": {}}, '{"a": [1]}', {"a": [1]}),
    "free_form_as_it_is": one({"type": "object"}, {"a": "1"}),
    "free_form_top": (
        {"type": "object", "additionalProperties": TEXT},
        {"other_fields": '{"a": "b"}'},
        {"a": "b"},
    ),
    "draft_04": one(
        {"type": "number", "minimum": 0, "exclusiveMinimum": True, "required": True}, 0.5, id="x"
    ),
    "number_enum": one({"enum": [1, 2, 3]}, 2),
    "mixed_enum": one({"enum": ["auto", 1, None, False]}, "false", False),
    "empty_choice": one({"type": "string", "enum": ["", "a"]}, ""),
    "enum_of_an_array": one({"type": "array", "enum": ["a", "b"]}, ["a"]),
    "patterns": one({"type": "string", "pattern": r"(?<n>\p{L}", "maxLength": 65536, "format": "uri"}, "a"),
    "odd_default": one({"type": "string", "default": {"$ref": "#/nowhere"}, "description": 7}, "a"),
    "required_unknown": (holding("x", "gone", x=TEXT), {"x": "a", "gone": "1"}, {"x": "a", "gone": 1}),
    "null_parts": ({"type": "object", "properties": None, "required": None}, {}, {}),
    "no_properties": ({"type": "object"}, {}, {}),
    "bare_properties": ({"x": TEXT}, {"x": "a"}, {"x": "a"}),
    "dangling_ref": one({"$ref": "#/definitions/Gone"}, '{"a": 1}', {"a": 1}),
    "remote_ref": one({"$ref": "http://127.0.0.1:9/schema.json"}, "a"),
    "sibling_ref": (holding(x=COUNT, y={"$ref": "#/properties/x"}), {"y": 1}, {"y": 1}),
    "own_ref": one({"$ref": "#/properties/x"}, "1", 1),
    "recursive": one(
        {"$ref": "#/$defs/Tree"},
        {"child": {"child": '{"name": "c"}'}},
        {"child": {"child": {"name": "c"}}},
        **{"$defs": {"Tree": TREE}},
    ),
    "bomb": (bomb(10, 30), {"p0": '{"p1": {}}'}, {"p0": {"p1": {}}}),
    "deep": (
        nested(40, TEXT, lambda inner: holding(x=inner)),
        nested(8, '{"x": {}}', lambda inner: {"x": inner}),
        nested(9, {}, lambda inner: {"x": inner}),
    ),
    "top_one_of": ({"oneOf": [CIRCLE, SQUARE]}, *[{"kind": "square", "side": 2}] * 2),
    "top_all_of": ({"allOf": [holding("x", x=TEXT), holding(y=COUNT)]}, *[{"x": "a", "y": 2}] * 2),
    "top_either": one(TEXT, "a", anyOf=[{"required": ["x"]}, {"required": ["y"]}]),
    "conditional": ({"if": CIRCLE, "then": holding(x=COUNT)}, {"x": 1}, {"x": 1}),
    "union_items": one(
        {"type": "array", "items": {"anyOf": [CIRCLE, SQUARE]}}, [{"kind": "circle", "radius": 1}]
    ),
    "odd_names": (
        holding("$filter", **NAMES),
        {"filter_2": "a", "filter": "b", "ids": "c", "field": "d", "field_2": "e", "ref": "f", "n" * 52: "g"},
        dict(zip(NAMES, "abcdefg", strict=True)),
    ),
    "keyword_names": (holding(**dict.fromkeys(KEYWORDS, TEXT)), KEYWORDS, KEYWORDS),
    "injected_names": (holding(**dict.fromkeys(INJECTED, TEXT)), INJECTED, INJECTED),
    "long_words": one(TEXT | {"description": "word " * 20_000}, "a"),
}
