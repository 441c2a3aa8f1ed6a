"""A call's result as text for the model. Binary data is named, and never passed on."""

import base64
import json
import re
from typing import Any

MAX_LEAD = 2000  # longer text goes after the data, which the cut of a long result would otherwise remove

_TEXT_TYPE = re.compile(r"text/|application/([\w.-]+\+)?(json|xml|yaml|x-ndjson)\b", re.IGNORECASE)
_BASE64 = re.compile(r"(?<=;base64,)[A-Za-z0-9+/]{64,}=*|(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{1000,}=*")

Json = dict[str, Any]


def as_text(result: Json) -> str:
    blocks = _blocks(result)
    parts = [part for part in map(_block, blocks) if part]
    data = result.get("structuredContent")
    if data is not None and not _is_told(data, parts, blocks):
        parts.insert(0 if sum(map(len, parts)) > MAX_LEAD else len(parts), _json(data))
    text = _BASE64.sub(_without_base64, "\n".join(parts))
    return text or (
        "The tool failed, and gave no reason." if result.get("isError") else "The tool returned nothing."
    )


def links(result: Json) -> list[tuple[str, str]]:
    """The label and URI of each resource that the result links to."""
    blocks = [block for block in _blocks(result) if isinstance(block, dict) and block.get("uri")]
    return [(_label(block), str(block["uri"])) for block in blocks if block.get("type") == "resource_link"]


def _blocks(result: Json) -> list[Any]:
    content = result.get("content")
    return content if isinstance(content, list) else [content] if content else []


def _label(link: Json) -> str:
    return str(link.get("title") or link.get("name") or "Link")


def _block(block: Any) -> str:
    if not isinstance(block, dict):
        return block if isinstance(block, str) else _json(block)
    match block:
        case {"type": "text", "text": text}:
            return text if isinstance(text, str) else _json(text)
        case {"type": "resource_link"}:
            facts = _facts(block.get("description"), block.get("mimeType"), _size(block.get("size")))
            return f"{_label(block)}: {block.get('uri')}{facts}"
        case {"type": "resource", "resource": dict(resource)}:
            if (text := _resource_text(resource)) is not None:
                return f"[{resource.get('uri', 'resource')}]\n{text}"
            return _left_out(
                f"file {resource.get('uri', '')}", resource.get("mimeType"), resource.get("blob")
            )
        case {"type": "image" | "audio" | "video" as kind}:
            return _left_out(kind, block.get("mimeType"), block.get("data"))
    return _json(block)  # of a later revision, or of the server's own making


def _resource_text(resource: Json) -> str | None:
    if isinstance(resource.get("text"), str):
        return str(resource["text"])
    if _TEXT_TYPE.match(str(resource.get("mimeType"))):
        try:
            return base64.b64decode(resource["blob"]).decode()
        except (KeyError, TypeError, ValueError):
            return None
    return None


def _left_out(what: str, media_type: Any, data: Any) -> str:
    size = _size(len(data.rstrip("=")) * 3 // 4) if isinstance(data, str) else ""
    return f"[{what}{_facts(media_type, size)} left out: only text is passed on]"


def _without_base64(match: re.Match[str]) -> str:
    run = match[0]
    # A long number, hex dump or gene sequence has letters of one case at most.
    is_text = run in (run.lower(), run.upper()) and not match.string.endswith(";base64,", 0, match.start())
    return run if is_text else f"[{_size(len(run) * 3 // 4)} of base64 left out]"


def _is_told(data: Any, parts: list[str], blocks: list[Any]) -> bool:
    """Servers should repeat the data as text. Many wrap a value or a list, and repeat what is inside."""
    told = [_parsed(part) for part in parts]
    if data in told:
        return True
    if not (isinstance(data, dict) and data.keys() in ({"result"}, {"content"}) and parts):
        return False
    [inner] = data.values()
    return inner in (*told, *parts, told, parts, blocks)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _facts(*facts: Any) -> str:
    known = ", ".join(str(fact) for fact in facts if fact)
    return f" ({known})" if known else ""


def _size(size: Any) -> str:
    return f"{size:,} bytes" if isinstance(size, int) else ""


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
