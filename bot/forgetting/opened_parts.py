"""What tools have read of a post's files. It lies in answers alone, so the narrow rule looks for it there."""

from collections.abc import Collection

from bot.agent.file_results import part_in
from bot.agent.messages import all_text
from bot.forgetting.trace import Reach
from bot.memory import checkpoint
from bot.words import words_in
from storage.tables import reads
from storage.tables.ledger import Entry
from storage.tables.reads import Read
from storage.transaction import Tx


def of_posts(tx: Tx, posts: Collection[Read], reach: Reach) -> tuple[set[Entry], list[str]]:
    """The answers whose tools name a file of these posts, and the parts of those files that were opened."""
    carriers = {read.source.id for read in posts if read.source.kind == "post"}
    ids = {read.source.id for read in reads.of_files_in(tx, carriers)}
    if not ids:
        return set(), []
    answers = checkpoint.load(tx, reach.answers, erasing=True)
    as_words = {file_id.casefold() for file_id in ids}
    naming = {answer for answer, unit in answers.items() if not words_in(all_text(unit)).isdisjoint(as_words)}
    parts = (part_in(message) for answer in naming for message in answers[answer])
    return naming, [part.text for part in parts if part and part.id in ids]
