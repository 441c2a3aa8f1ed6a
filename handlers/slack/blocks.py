"""Block Kit builders that keep Slack's limits.

`plain`, `plain_sections`, `header` and `button` show text literally, so anyone's text is safe in them.
`section` and `context` interpret markup, so other people's text must pass through `escape` first.
"""

import re
from datetime import UTC, datetime
from typing import Any, Literal

Block = dict[str, Any]

SECTION_LIMIT = 3000
MESSAGE_BLOCKS = 50


def escape(text: str) -> str:
    """Make text safe inside markup, where it could otherwise form a mention or a link."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def link(url: str, label: str) -> str:
    return f"<{escape(url).replace('|', '%7C')}|{escape(label)}>"


def when(at: float) -> str:
    """Markup for a time, which Slack shows in each reader's time zone."""
    fallback = f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M} UTC"
    return f"<!date^{int(at)}^{{date_short_pretty}} at {{time}}|{fallback}>"


def plain_text(text: str, limit: int = SECTION_LIMIT) -> Block:
    # Slack refuses an empty text object.
    return {"type": "plain_text", "text": clip(text, limit) or " ", "emoji": False}


def mrkdwn(markup: str, limit: int = SECTION_LIMIT) -> Block:
    if len(markup) > limit:  # cut before a link or an entity, since half of one shows as garbage
        markup = re.sub(r"<[^<>]*\Z|&\w{0,3}\Z", "", markup[: limit - 1]) + "…"
    return {"type": "mrkdwn", "text": markup or " ", "verbatim": True}


def plain(text: str, accessory: Block | None = None) -> Block:
    return _section(plain_text(text), accessory)


def plain_sections(text: str) -> list[Block]:
    """All of the text, in as many sections as it takes."""
    return [plain(text[start : start + SECTION_LIMIT]) for start in range(0, len(text), SECTION_LIMIT)]


def section(markup: str, accessory: Block | None = None) -> Block:
    return _section(mrkdwn(markup), accessory)


def _section(text: Block, accessory: Block | None) -> Block:
    return {"type": "section", "text": text} | ({"accessory": accessory} if accessory else {})


def header(text: str) -> Block:
    return {"type": "header", "text": plain_text(text, 150)}


def context(*markups: str) -> Block:
    elements = markups if len(markups) <= 10 else (*markups[:9], "  ".join(markups[9:]))
    return {"type": "context", "elements": [mrkdwn(markup) for markup in elements]}


def divider() -> Block:
    return {"type": "divider"}


def button(
    label: str, action_id: str, value: str = "", *, style: Literal["primary", "danger"] | None = None
) -> Block:
    if len(value) > 2000:  # a cut value would mean something else
        raise ValueError("A button's value holds at most 2,000 characters.")
    element = {"type": "button", "text": plain_text(label, 75), "action_id": action_id}
    return element | ({"value": value} if value else {}) | ({"style": style} if style else {})


def actions(*buttons: Block) -> Block:
    if not 1 <= len(buttons) <= 25:
        raise ValueError("An actions block holds 1 to 25 elements.")
    return {"type": "actions", "elements": list(buttons)}


def feedback_buttons() -> Block:
    buttons = {
        "type": "feedback_buttons",
        "action_id": "feedback",
        "positive_button": {"text": plain_text("Good answer"), "value": "up"},
        "negative_button": {"text": plain_text("Bad answer"), "value": "down"},
    }
    return {"type": "context_actions", "elements": [buttons]}


def option(label: str, value: str, description: str = "") -> Block:
    described = {"description": plain_text(description, 75)} if description else {}
    return {"text": plain_text(label, 75), "value": value} | described


def choice(label: str, action_id: str, *options: Block) -> Block:
    """Radio buttons, with the first one chosen."""
    element = {"type": "radio_buttons", "options": list(options), "initial_option": options[0]}
    return _input(label, action_id, element)


def checkbox(label: str, action_id: str, only: Block) -> Block:
    return _input(label, action_id, {"type": "checkboxes", "options": [only]}) | {"optional": True}


def text_box(label: str, action_id: str, text: str, *, limit: int, placeholder: str) -> Block:
    """It holds `text` at first, and may be submitted empty."""
    element = {
        "type": "plain_text_input",
        "multiline": True,
        "max_length": limit,
        "placeholder": plain_text(placeholder, 150),
    }
    return _input(label, action_id, element | ({"initial_value": text} if text else {})) | {"optional": True}


def _input(label: str, action_id: str, element: Block) -> Block:
    return {
        "type": "input",
        "block_id": action_id,
        "label": plain_text(label, 2000),
        "element": element | {"action_id": action_id},
    }


def dialog(title: str, *body: Block, submit: str = "", callback_id: str = "", metadata: str = "") -> Block:
    """A modal view. Without `submit` it has only a Close button."""
    view = {"type": "modal", "title": plain_text(title, 24), "blocks": list(body)}
    if not submit:
        return view | {"close": plain_text("Close")}
    return view | {
        "submit": plain_text(submit, 24),
        "close": plain_text("Cancel"),
        "callback_id": callback_id,
        "private_metadata": metadata,
    }
