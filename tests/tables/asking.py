"""The child's jobs, run in this process, since a child for each of a hundred spellings would take minutes."""

from bot.documents.tables import jobs
from bot.documents.tables.names import table_files
from bot.documents.tables.results import QueryFailure, result_from
from bot.ports.reading import SharedFile


def _ask(job, files, **arguments):
    named = table_files([SharedFile(f"F000{number}", name) for number, name in enumerate(files)]).values()
    contents = [data.encode() if isinstance(data, str) else data for data in files.values()]
    sizes = list(zip(named, map(len, contents), strict=True))
    return jobs.answer({"tables": job, "files": sizes, **arguments}, b"".join(contents))


def query(sql, files, max_rows=1000, seconds=10, timezone=""):
    """`files` has their contents by name, or is the content of t.csv."""
    files = files if isinstance(files, dict) else {"t.csv": files}
    reply = _ask("query", files, sql=sql, max_rows=max_rows, seconds=seconds, timezone=timezone)
    if "failure" in reply:
        raise QueryFailure(reply["failure"])
    return result_from(reply)


def preview(name, data):
    return _ask("preview", {name: data})
