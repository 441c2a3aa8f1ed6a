"""Wording that the readers' notices share."""

from itertools import groupby

_MAX_RUNS = 12


def numbered(noun: str, numbers: list[int]) -> str:
    """Such as "pages 2-4, 7"."""
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])]
    spans = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:_MAX_RUNS]]
    more = f" and {sum(map(len, runs[_MAX_RUNS:]))} more" if len(runs) > _MAX_RUNS else ""
    return f"{noun}{'' if len(numbers) == 1 else 's'} {', '.join(spans)}{more}"
