"""The replay and the sums of `benchmarks.forgetting_cost`, on logs that the tests write."""

import pytest
from click.testing import CliRunner

from benchmarks import forgetting_cost, irc
from benchmarks.forgetting_cost import Forget, cells, meets_target
from benchmarks.replay import erased_answers, world_for
from playground.model import Call

# Each line comes with those that it replies to.
LOG = [
    ("[23:40] <ann> printer jams?", [0]),
    ("[23:41] <bob> which model?", [0]),
    ("[23:41] <cat> wifi drops?", [2]),
    ("=== dan has joined", [3]),
    ("[23:42] <dan> restart the router", [1, 2]),
    ("[23:59] <ann> laptop overheats?", [5]),  # reads Ann's first question
    ("[00:31] <ann> keyboard sticks?", [6]),  # too late to read either
]


def write(folder, log):
    path = folder / f"chat{irc.LOG}"
    path.write_text("".join(f"{text}\n" for text, _ in log))
    links = [f"{parent} {child} - \n" for child, (_, parents) in enumerate(log) for parent in parents]
    (folder / f"chat{irc.LINKS}").write_text("".join(links))
    return path


async def replay(folder, calls):
    """The answers that go with each question of LOG. `calls` is by the line's number."""
    lines = irc.read(write(folder, LOG))
    questions = [line for line in lines if "?" in line.text]
    made = {line: calls[line.number] for line in lines if line.number in calls}
    async with world_for(lines) as world:
        return await erased_answers(world, lines, questions, made)


def test_a_log_is_read_as_threads_with_its_own_times(tmp_path):
    lines = irc.read(write(tmp_path, LOG))
    assert {line.number: line.root for line in lines} == {0: 0, 1: 0, 2: 2, 4: 2, 5: 5, 6: 6}
    assert [(line.second - lines[0].second) / 60 for line in lines] == [0, 1, 1.5, 2, 19, 51]
    assert irc.floor(lines) == [2, 1, 2, 1, 1, 1]


def test_replies_to_a_line_from_before_the_links_share_a_thread(tmp_path):
    log = [("[09:00] <ann> hello", []), ("[09:01] <bob> hi", [0]), ("[09:02] <cat> hey", [0])]
    assert {line.number: line.root for line in irc.read(write(tmp_path, log))} == {1: 1, 2: 1}


async def test_without_tools_only_the_askers_threads_of_the_next_half_hour_add_to_the_floor(tmp_path):
    assert await replay(tmp_path, {}) == [3, 1, 1, 1, 1]


async def test_a_recall_adds_its_answer_to_what_it_found(tmp_path):
    assert await replay(tmp_path, {6: Call("recall", {"query": "wifi"})}) == [3, 1, 2, 1, 1]


async def test_a_summary_adds_its_answer_to_every_earlier_question(tmp_path):
    assert await replay(tmp_path, {6: Call("summarize", {"scope": "channel"})}) == [4, 2, 2, 2, 1]


async def test_a_tool_that_fails_gives_no_figure(tmp_path):
    with pytest.raises(RuntimeError, match="`recall` failed at line 0"):
        await replay(tmp_path, {0: Call("recall", {})})


def test_a_fifth_of_the_turns_recall_and_one_other_summarizes():
    questions = [irc.Line(number, number, 0, "ann", "why?") for number in range(10)]
    calls = forgetting_cost.recalls_and_summary(questions)
    assert {line.number: call.name for line, call in calls.items()} == {
        4: "recall",
        5: "summarize",
        9: "recall",
    }


def test_the_figures_stand_beside_those_of_the_floor():
    forgets = [Forget(count / 100, 0.02, True) for count in (*range(2, 12), 23)]
    assert cells(forgets) == ["7.0% (2.0%), 3.50x", "11.0% (2.0%), 5.50x", "8.0% (2.0%), 4.00x"]


@pytest.mark.parametrize(
    ("shares", "meets"),
    [([0.05, 0.05, 0.5], True), ([0.06, 0.06, 0.4], False), ([0.04, 0.04, 0.6], False)],
)
def test_the_target_holds_for_both_the_median_and_the_90th_percentile(shares, meets):
    forgets = [Forget(*pair, True) for pair in zip(shares, [0.04, 0.04, 0.4], strict=True)]
    assert meets_target(forgets) is meets


def test_the_command_prints_its_table_and_fails_on_a_miss(tmp_path):
    write(tmp_path, [("[09:00] <ann> printer jams", [0]), ("[09:01] <ann> wifi drops", [1])])
    result = CliRunner().invoke(forgetting_cost.main, ["--logs", str(tmp_path)])
    assert "| Every line | none | all, 2 | 75.0% (50.0%), 1.50x |" in result.output
    assert "over 1.25 times the floor" in result.output
    assert result.exit_code == 1


def test_absent_logs_are_skipped_unless_they_were_named(tmp_path, monkeypatch):
    monkeypatch.setattr(forgetting_cost, "LOGS", tmp_path / "absent")
    skipped = CliRunner().invoke(forgetting_cost.main)
    assert (skipped.exit_code, skipped.output.split(":")[0]) == (0, "Skipped")
    named = CliRunner().invoke(forgetting_cost.main, ["--logs", str(tmp_path)])
    assert named.exit_code == 2
    assert "There are no logs in" in named.output
