"""Markdown and Slack's markup as trees of text and tag names, and typed text as Slack's markup.

The page builds its elements from these trees, so nothing that anyone writes is ever parsed as HTML.
"""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from playground.slack.workspace import Workspace

Node = str | dict[str, Any]

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_MAX_DEPTH = 20  # the parser limits how deeply blocks nest, but not emphasis
_URL = r"https?://[^\s<>|`]*[^\s<>|`.,;:!?)\]*_'\"]"
_LINKABLE = re.compile(r"https?://|mailto:", re.I)
_IN_MARKDOWN = re.compile(rf"<(?P<token>[@#][A-Z0-9]+(?:\|[^<>]*)?)>|(?P<url>{_URL})")
_TOKEN = re.compile(r"<([^<>]+)>")
_BLOCKS = re.compile(r"```\n?(?P<pre>(?s:.+?))\n?```\n?|(?P<quote>(?:^(?:>|&gt;).*\n?)+)", re.M)
_INLINE = re.compile(
    r"`(?P<code>[^`\n]+)`|<(?P<token>[^<>\n]+)>"
    r"|(?<![^\W_])(?P<mark>[*_~])(?P<marked>(?!\s)(?:<[^<>\n]+>|[^\n<]){1,500}?)(?<!\s)(?P=mark)(?![^\W_])"
    r"|:(?P<emoji>[a-z0-9_+]+):"
)
_MARKS = {"*": "strong", "_": "em", "~": "s"}
_EMOJI = {"white_check_mark": "✅", "warning": "⚠️", "wave": "👋", "+1": "👍", "tada": "🎉", "lock": "🔒"}


def _tag(tag: str, children: Iterable[Node] = (), **more: Any) -> Node:
    return {"tag": tag, "children": list(children), **more}


def _link(url: str, children: Iterable[Node]) -> Node:
    return _tag("a", children, href=url) if _LINKABLE.match(url) else _tag("span", children)


def _unescape(markup: str) -> str:
    return markup.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _name(slack: Workspace, target: str) -> str:
    id = target[1:]
    if target.startswith("@") and id in slack.users:
        return f"@{slack.users[id]['real_name']}"
    if target.startswith("#") and id in slack.channels:
        return f"#{slack.channels[id].name}"
    return target


def _token(slack: Workspace, token: str) -> Node:
    target, _, label = map(_unescape, token.partition("|"))
    if date := re.match(r"!date\^(\d{1,10})\^([^^]*)", target):
        at = datetime.fromtimestamp(int(date[1]), UTC).isoformat()
        return _tag("time", [label], at=at, format=date[2])
    if target.startswith("!"):
        return _tag("mention", [label or f"@{target[1:]}"])
    if target.startswith(("@", "#")):
        return _tag("mention", [_name(slack, target)])
    return _link(target, [label or target])


def from_mrkdwn(slack: Workspace, markup: str) -> list[Node]:
    nodes: list[Node] = []
    done = 0
    for match in _BLOCKS.finditer(markup):
        nodes += _inline(slack, markup[done : match.start()].removesuffix("\n"))
        if match["pre"]:
            nodes.append(_tag("pre", [_tag("code", [as_typed(slack, match["pre"])])]))
        else:
            quoted = re.sub(r"^(?:>|&gt;) ?", "", match["quote"].removesuffix("\n"), flags=re.M)
            nodes.append(_tag("blockquote", _inline(slack, quoted)))
        done = match.end()
    return nodes + _inline(slack, markup[done:])


def _inline(slack: Workspace, markup: str) -> list[Node]:
    nodes: list[Node] = []
    done = 0
    for match in _INLINE.finditer(markup):
        nodes.append(_unescape(markup[done : match.start()]))
        if match["code"]:
            nodes.append(_tag("code", [as_typed(slack, match["code"])]))
        elif match["token"]:
            nodes.append(_token(slack, match["token"]))
        elif match["mark"]:
            nodes.append(_tag(_MARKS[match["mark"]], _inline(slack, match["marked"])))
        else:
            nodes.append(_EMOJI.get(match["emoji"], match[0]))
        done = match.end()
    return [node for node in (*nodes, _unescape(markup[done:])) if node]


def from_markdown(slack: Workspace, markdown: str) -> list[Node]:
    def children(parent: SyntaxTreeNode, linked: bool = False) -> list[Node]:
        return [node for child in parent.children for node in convert(child, linked)]

    def convert(node: SyntaxTreeNode, linked: bool) -> list[Node]:
        match node.type:
            case "text":
                return [node.content] if linked else _with_links(slack, node.content)
            case "softbreak" | "hardbreak":
                return [_tag("br")]
            case "code_inline":
                return [_tag("code", [node.content])]
            case "fence" | "code_block":
                return [_tag("pre", [_tag("code", [node.content.removesuffix("\n")])])]
            case "link" | "image":  # an image stays a link, since showing it would fetch it
                url = str(node.attrs.get("href") or node.attrs.get("src") or "")
                return [_link(url, children(node, True) or [url])]
        if node.type == "inline" or node.hidden:
            return children(node, linked)
        align = str(node.attrs.get("style", "")).removeprefix("text-align:")
        more = {key: value for key, value in (("align", align), ("start", node.attrs.get("start"))) if value}
        return [_tag(node.tag, children(node, linked), **more)]

    tokens = _MARKDOWN.parse(markdown)
    if any(inner.level > _MAX_DEPTH for token in tokens for inner in token.children or ()):
        return [markdown]
    return children(SyntaxTreeNode(tokens))


def _with_links(slack: Workspace, text: str) -> list[Node]:
    nodes: list[Node] = []
    done = 0
    for match in _IN_MARKDOWN.finditer(text):
        found = _token(slack, match["token"]) if match["token"] else _link(match[0], [match[0]])
        nodes += [text[done : match.start()], found]
        done = match.end()
    return [node for node in (*nodes, text[done:]) if node]


def as_markup(slack: Workspace, typed: str, *, labelled: bool = False) -> str:
    """What Slack's client sends for typed text. A command's mentions are `labelled`."""
    known = {f"@{user['name']}": f"@{id}" for id, user in slack.users.items()}
    known |= {f"#{place.name}": f"#{id}" for id, place in slack.channels.items() if place.kind == "channel"}

    def convert(match: re.Match[str]) -> str:
        if match["url"]:
            return f"<{match[0].replace('&', '&amp;')}>"
        if target := known.get(match[0].lower()):
            return f"<{target}|{match[0][1:].lower()}>" if labelled else f"<{target}>"
        return match[0].replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")

    return re.sub(rf"```(?s:.+?)```|`[^`\n]+`|(?P<url>{_URL})|(?<!\w)[@#]\w+|[&<>]", convert, typed)


def as_typed(slack: Workspace, markup: str) -> str:
    return _unescape(_TOKEN.sub(lambda token: _name(slack, token[1].partition("|")[0]), markup))
