"""What tools have read of a post's files. It lies in answers alone, so the narrow rule looks for it there."""

from collections.abc import Collection

from bot.agent.file_results import part_in
from bot.agent.messages import all_text, tool_uses
from bot.forgetting.trace import Reach
from bot.memory import checkpoint
from storage.tables import reads
from storage.tables.ledger import Entry
from storage.tables.reads import Read
from storage.transaction import Tx


def of_posts(tx: Tx, posts: Collection[Read], reach: Reach) -> tuple[set[Entry], list[str]]:
    """The answers whose tools may have read a file of these posts, and what they got of it."""
    carriers = {read.source.id for read in posts if read.source.kind == "post"}
    ids = {read.source.id for read in reads.of_files_in(tx, carriers)}
    answers, texts = set(), []
    for answer, unit in checkpoint.load(tx, reach.answers if ids else (), erasing=True).items():
        parts = [part.text for part in map(part_in, unit) if part and part.id in ids]
        # A query does not name its files by id, so each one counts. Its first line is no data.
        rows = [
            (use["result"] or "").partition("\n")[2] for use in tool_uses(unit) if "sql" in use["arguments"]
        ]
        if rows or any(file_id in all_text(unit) for file_id in ids):
            answers.add(answer)
            texts += [*parts, *rows]
    return answers, texts
