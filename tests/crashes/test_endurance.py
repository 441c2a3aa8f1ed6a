"""Keeps the long run of docs/endurance.md in working order."""

import pytest

from benchmarks.endurance.__main__ import endure
from benchmarks.endurance.records import Fault


@pytest.mark.long
async def test_a_few_random_kills_break_no_promise_and_every_planted_fault_is_noticed(tmp_path):
    tally, wrong = await endure(tmp_path, kills=3, workspaces=1, seed=1)
    assert wrong == []
    assert tally["Questions and runs", "answered"]
    assert tally["Controls", "planted faults that were noticed"] == len(Fault)
