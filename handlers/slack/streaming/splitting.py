"""Cutting Markdown in two so that each half renders by itself."""

import re

from handlers.slack.markdown_regions import Region, regions


def best_cut(text: str, low: int, high: int) -> int:
    """The most natural place to end a message, from `low` to `high`."""
    blocks = regions(text)

    def ends(pattern: str) -> list[int]:
        matches = re.compile(pattern).finditer(text, max(0, low - 2), high)
        return [match.end() for match in matches if match.end() >= low]

    def between_blocks(places: list[int]) -> list[int]:
        return [at for at in places if not any(block.start < at < block.end for block in blocks)]

    lines = [at for at in ends(r"\n") if not any(block.start < at <= block.body for block in blocks)]
    choices = (
        between_blocks(ends(r"\n\n")),
        between_blocks(lines),
        lines,
        ends(r"[.!?] |[。！？]"),
        ends(" "),
    )
    return next((places[-1] for places in choices if places), high)


def cut(text: str, at: int) -> tuple[str, str]:
    """A code block that is cut is closed and reopened, and a table repeats its header."""
    head, rest = text[:at], text[at:]
    block = next(
        (each for each in regions(text) if each.body <= at < each.end and _repeatable(each, at)), None
    )
    if block is None:
        return head, rest
    opening = text[block.start : block.body]
    if not block.closing:
        return head, opening + rest if rest.strip() else rest
    is_closed = block.foot < block.end
    if at >= block.foot or (is_closed and not text[at : block.foot].strip()):
        return text[: block.end], text[block.end :]
    if head.endswith("\n"):
        return head + block.closing, opening + rest
    return f"{head}\n{block.closing}", opening + block.closing.rstrip("`~") + rest


def close_code_block(text: str) -> str:
    """Add the closing fence if the text ends inside a code block."""
    block = next((each for each in regions(text) if each.closing and each.foot > len(text)), None)
    if block is None:
        return text
    return text + block.closing if text.endswith("\n") else f"{text}\n{block.closing}"


def _repeatable(block: Region, at: int) -> bool:
    # A huge header is not repeated, or the rest would be as long as before and the cutting would never end.
    size = block.body - block.start
    return size <= 60 or size <= at // 3
