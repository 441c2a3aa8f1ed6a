"""Each format's request body, rewritten as Chat Completions' `messages`, `tools` and `tool_choice`.

Reasoning, signatures and cache marks are left out: they are only in the raw body.
"""

import json
from collections.abc import Callable
from typing import Any, Literal

Json = dict[str, Any]
Api = Literal["chat", "responses", "anthropic", "gemini", "bedrock"]


def blocks_of(content: Any) -> list[Json]:
    """Content as a list, where a string is short for one text block."""
    return [_text(content)] if isinstance(content, str) else list(content or ())


def camel_keys(value: Json) -> Json:
    """Google takes each field under two spellings, such as `mime_type` and `mimeType`."""
    return {key[0] + key.title().replace("_", "")[1:] if "_" in key else key: v for key, v in value.items()}


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _image(url: str) -> Json:
    return {"type": "image_url", "image_url": {"url": url}}


def _call(call_id: str, name: str, arguments: Any) -> Json:
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": text}}


def _result(call_id: str, parts: list[Json]) -> Json:
    return {"type": "result", "id": call_id, "parts": parts}


def _tool(tool: Json, schema: Json | None) -> Json:
    function = {key: tool[key] for key in ("name", "description", "strict") if tool.get(key) is not None}
    return {"type": "function", "function": function | ({} if schema is None else {"parameters": schema})}


def _content(parts: list[Json]) -> str | list[Json]:
    if any(part["type"] != "text" for part in parts):
        return parts
    return "\n".join(part["text"] for part in parts)


def _messages(role: str, parts: list[Json]) -> list[Json]:
    """One turn's parts as messages: each tool result, and then the rest."""
    messages = [
        {"role": "tool", "tool_call_id": part["id"], "content": _content(part["parts"])}
        for part in parts
        if part["type"] == "result"
    ]
    said = [part for part in parts if part["type"] in ("text", "image_url")]
    if calls := [part for part in parts if part["type"] == "function"]:
        messages.append({"role": role, "content": _content(said) or None, "tool_calls": calls})
    elif said:
        messages.append({"role": role, "content": _content(said)})
    return messages


def responses_items(body: Json) -> list[Json]:
    items = body.get("input") or []
    return [{"role": "user", "content": items}] if isinstance(items, str) else list(items)


def _responses(body: Json) -> Json:
    def parts(content: Any) -> list[Json]:
        return [
            _image(part.get("image_url", "")) if part["type"] == "input_image" else _text(part["text"])
            for part in blocks_of(content)
            if part["type"] == "input_image" or "text" in part
        ]

    messages = _messages("system", parts(body.get("instructions")))
    for item in responses_items(body):
        if item.get("type") == "function_call":
            if not messages or messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant", "content": None})
            call = _call(item["call_id"], item["name"], item["arguments"])
            messages[-1].setdefault("tool_calls", []).append(call)
        elif item.get("type") == "function_call_output":
            messages += _messages("user", [_result(item["call_id"], parts(item["output"]))])
        elif "role" in item:
            role = "system" if item["role"] == "developer" else item["role"]
            messages += _messages(role, parts(item["content"]))
    tools = [_tool(tool, tool.get("parameters")) for tool in body.get("tools") or () if "name" in tool]
    return {"messages": messages, "tools": tools, "tool_choice": body.get("tool_choice")}


def _anthropic(body: Json) -> Json:
    def parts(content: Any) -> list[Json]:
        found = []
        for block in blocks_of(content):
            if block["type"] == "text":
                found.append(_text(block["text"]))
            elif block["type"] == "image":
                source = block["source"]
                found.append(
                    _image(source.get("url") or f"data:{source['media_type']};base64,{source['data']}")
                )
            elif block["type"] == "tool_use":
                found.append(_call(block["id"], block["name"], block["input"]))
            elif block["type"] == "tool_result":
                found.append(_result(block["tool_use_id"], parts(block.get("content"))))
        return found

    messages = _messages("system", parts(body.get("system")))
    for message in body["messages"]:
        messages += _messages(message["role"], parts(message["content"]))
    tools = [_tool(tool, tool.get("input_schema")) for tool in body.get("tools") or ()]
    return {"messages": messages, "tools": tools, "tool_choice": (body.get("tool_choice") or {}).get("type")}


def gemini_declarations(body: Json) -> list[Json]:
    tools = map(camel_keys, body.get("tools") or ())
    return [camel_keys(function) for tool in tools for function in tool.get("functionDeclarations") or ()]


def _gemini(body: Json) -> Json:
    def parts(content: Json) -> list[Json]:
        found = []
        for part in map(camel_keys, content.get("parts") or ()):
            if call := part.get("functionCall"):
                found.append(_call(call.get("id") or call["name"], call["name"], call.get("args") or {}))
            elif result := part.get("functionResponse"):
                value = result.get("response") or {}
                if value.keys() in ({"output"}, {"error"}):  # how Google says to wrap a plain result
                    [value] = value.values()
                text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
                found.append(_result(result.get("id") or result["name"], [_text(text)]))
            elif blob := camel_keys(part.get("inlineData") or {}):
                found.append(_image(f"data:{blob['mimeType']};base64,{blob['data']}"))
            elif part.get("text") and not part.get("thought"):
                found.append(_text(part["text"]))
        return found

    body = camel_keys(body)
    messages = _messages("system", parts(body.get("systemInstruction") or {}))
    for content in body["contents"]:
        messages += _messages("assistant" if content.get("role") == "model" else "user", parts(content))
    tools = [_tool(f, f.get("parametersJsonSchema", f.get("parameters"))) for f in gemini_declarations(body)]
    calling = camel_keys(body.get("toolConfig") or {}).get("functionCallingConfig") or {}
    return {"messages": messages, "tools": tools, "tool_choice": calling.get("mode", "auto").lower()}


def _bedrock(body: Json) -> Json:
    def parts(blocks: list[Json]) -> list[Json]:
        found = []
        for block in blocks:
            if "text" in block:
                found.append(_text(block["text"]))
            elif "json" in block:
                found.append(_text(json.dumps(block["json"], ensure_ascii=False)))
            elif image := block.get("image"):
                found.append(_image(f"data:image/{image['format']};base64,{image['source'].get('bytes')}"))
            elif call := block.get("toolUse"):
                found.append(_call(call["toolUseId"], call["name"], call["input"]))
            elif result := block.get("toolResult"):
                found.append(_result(result["toolUseId"], parts(result["content"])))
        return found

    messages = _messages("system", parts(body.get("system") or []))
    for message in body["messages"]:
        messages += _messages(message["role"], parts(message["content"]))
    specs = [
        tool["toolSpec"] for tool in (body.get("toolConfig") or {}).get("tools", ()) if "toolSpec" in tool
    ]
    return {"messages": messages, "tools": [_tool(spec, spec["inputSchema"]["json"]) for spec in specs]}


AS_CHAT: dict[Api, Callable[[Json], Json]] = {
    "chat": lambda body: body,
    "responses": _responses,
    "anthropic": _anthropic,
    "gemini": _gemini,
    "bedrock": _bedrock,
}
