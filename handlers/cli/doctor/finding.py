"""One line of the doctor's report."""

from collections.abc import Awaitable
from typing import Literal, NamedTuple

from storage.errors import SetupError, StorageFailure


class Finding(NamedTuple):
    verdict: Literal["ok", "FAIL", "skip"]
    part: str
    detail: str


async def check(part: str, trial: Awaitable[str]) -> Finding:
    try:
        return Finding("ok", part, await trial)
    except SetupError as error:
        return Finding("FAIL", part, str(error))
    except StorageFailure as failure:
        return Finding("FAIL", part, f"The database failed ({failure}). Check its permissions and the disk.")
