"""Random histories against the reference model, with every promise checked after every step.

The markers in the files must be exactly those that the reference holds, so erasing too much fails too.
"""

import itertools

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from bot.forgetting.large import portions
from tests.encryption import ciphertexts
from tests.forgetting.machine import ARGUMENTS, taken
from tests.forgetting.steps import Workspace
from tests.world import marker


@pytest.mark.timeout(1800)
def test_random_histories_keep_every_promise(request, encryption_key, tmp_path, monkeypatch):
    """`--long` searches further, from a new seed or that of `--hypothesis-seed`."""
    monkeypatch.setattr("storage.tables.packs.packing.PACK_MESSAGES", 1)  # or no pack would fill
    option = request.config.getoption
    server = request.getfixturevalue("postgres_server") if option("--database") == "postgres" else None
    monkeypatch.setattr(portions, "ROWS_PER_QUERY", 0)
    sizes = itertools.cycle([2, portions.ROWS_PER_COMMIT])

    def workspace():
        monkeypatch.setattr(portions, "ROWS_PER_COMMIT", next(sizes))  # so every other one has large erasures
        machine = Workspace(server, option("--transport"))
        if encryption_key:
            ciphertexts.record_in(tmp_path / marker())
            machine.world.options["encryption_key"] = encryption_key
        return machine

    search = settings(
        max_examples=40 if option("--long") else 5,
        stateful_step_count=50 if option("--long") else 35,
        derandomize=not option("--long"),
        phases=[Phase.generate],  # shrinking would replay a whole bot hundreds of times
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(workspace, settings=search)
    for number in range(5):  # which steps a seed reaches shifts with any change to the source
        if taken.keys() != ARGUMENTS.keys():
            again = seed(number)(lambda: workspace())
            run_state_machine_as_test(again, settings=settings(search, max_examples=2))
    print(taken.total(), dict(taken))
    assert taken.keys() == ARGUMENTS.keys()
