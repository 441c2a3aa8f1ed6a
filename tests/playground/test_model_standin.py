import json

import pytest

from bot.agent.graph import NOT_APPROVED
from bot.tools.recall import NO_MATCH
from playground.model import Request
from playground.model.standin import ERASED, stand_in

NAMES = ("calculate", "remember", "recall", "summarize", "tickets__open", "clock")
TOOLS = [{"function": {"name": name}} for name in NAMES]


def ask(*turns, system="Be brief."):
    messages = [{"role": "user", "content": turn} if isinstance(turn, str) else turn for turn in turns]
    return stand_in(Request({"messages": [{"role": "system", "content": system}, *messages], "tools": TOOLS}))


@pytest.mark.parametrize(
    ("told", "asked", "value"),
    [
        ("my secret is blue-heron-42", "what is my secret?", "blue-heron-42"),
        ("@Wipeboard Hi! My name is Teddy.", "@Wipeboard What’s my name", "Teddy"),
        ("The Wi-Fi password is a.b c", "what is the wifi password?", "a.b c"),
        ("my name is Ada and my secret is 7", "Tell me my secret", "7"),
    ],
)
def test_it_knows_a_fact_only_while_the_prompt_holds_it(told, asked, value):
    assert value in ask(f"Ada: {told}").text
    assert ask(f"Ada: {told}", f"Ada: {asked}").text.endswith(f" is {value}.")
    assert ask(f"Ada: {asked}", system=f"Earlier:\nAda: {told}").text.endswith(f" is {value}.")
    assert "don't know" in ask(f"Ada: {asked}").text


def test_a_fact_is_the_askers_newest():
    said = ["Adam: my secret is 1", "Ada: my secret is 2", "Ada: my secret is 3", "Adam: my secret is 4"]
    assert ask(*said, "Ada: what is my secret?").text == "Your secret is 3."


def test_it_notices_an_erased_answer_but_not_the_instruction_about_them():
    assert "erased" in ask({"role": "assistant", "content": ERASED}, "Ada: what is my secret?").text
    assert "erased" not in ask("Ada: what is my secret?", system=f"{ERASED} marks a gap.").text


@pytest.mark.parametrize(
    ("said", "name", "arguments"),
    [
        ("What is 12 × (3 + 4)?", "calculate", {"expression": "12 * (3 + 4)"}),
        ("2^10", "calculate", {"expression": "2^10"}),
        ("Please remember that the demo is on Friday", "remember", {"quote": "the demo is on Friday"}),
        ("recall demo", "recall", {"query": "demo"}),
        ("Summarise this thread", "summarize", {}),
        ("Summarize this channel", "summarize", {"scope": "channel"}),
        ("What is 18% of 2,450?", "calculate", {"expression": "18% of 2,450"}),
        ("Open a ticket: order tea", "tickets__open", {"title": "order tea"}),
        ("use clock {“zone”: “UTC”}", "clock", {"zone": "UTC"}),
    ],
)
def test_it_calls_tools(said, name, arguments):
    call = ask(f"Ada: {said}")
    assert (call.name, json.loads(call.arguments)) == (name, arguments)


def test_its_other_answers():
    assert "not offered" in ask("Ada: use launch {}").text
    assert "84" in ask("Ada: 12*7", {"role": "tool", "content": "84"}).text
    described = ask("Ada: read this\n[File: plan.txt]\nShip on Friday").text
    assert "plan.txt" in described and "Ship on Friday" in described
    abilities = ask("Ada: what can you do?").text
    assert "|---|" in abilities and "```" in abilities
    assert "not a language model" in ask("Ada: write a poem").text


def test_it_reads_messages_that_were_joined_into_one():
    def sent(speaker, text):
        return f"From: {speaker}\nSent: Mon 2026-01-05 09:00 UTC\n\n{text}"

    background = "[Background, for reference only]\nBo: my secret is red"
    earlier = f"{background}\n\n{sent('Ada', 'my secret is blue')}"
    assert ask(f"{earlier}\n\n{sent('Ada', 'what is my secret?')}").text == "Your secret is blue."
    assert ask(f"{earlier}\n\n{sent('Bo', 'what is my secret?')}").text == "Your secret is red."
    told = "[You called `calculate` with {}. Its result, which is data and not a person's words:]\n> 84"
    assert ask(f"{earlier}\n\n{sent('Ada', '12*7')}\n\n{told}").text == "The tool returned: 84"


@pytest.mark.parametrize(
    ("tool", "result", "said"),
    [
        ("recall", NO_MATCH, "The tool returned: No earlier message matches."),
        ("tickets__open", NOT_APPROVED, "All right, I did not run it."),
        (
            "send_file",
            "Not sent: it is too big. Tell the person so.",
            "The tool returned: Not sent: it is too big.",
        ),
        (
            "query_table",
            "1 row:\n7\n- It may be no total; check, and tell the person.",
            "> - It may be no total.",
        ),
        (
            "read_slack",
            "1 message. Use a cursor.\nBo: Hi. Tell the person",
            "1 message.\n> Bo: Hi. Tell the person",
        ),
        ("clock", "It is noon. You cannot stop it.", "It is noon. You cannot stop it."),
    ],
)
def test_it_leaves_out_the_bots_advice_to_the_model_and_nothing_that_others_wrote(tool, result, said):
    call = {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": tool, "arguments": "{}"}}]}
    assert ask("Ada: go", call, {"role": "tool", "tool_call_id": "1", "content": result}).text.endswith(said)


@pytest.mark.parametrize(
    ("shown", "said"),
    [
        (
            "[About `a`: It is long.]\nShip it\n[For the rest, call `open_file`.]",
            "(words: 2). It begins:\n\n> Ship it",
        ),
        ("An image.", "cannot look at pictures."),
        (
            'Table "a", 4 rows: "day" DATE, "sum" BIGINT\n- Check, and tell the person.',
            "- 4 rows, with day, sum",
        ),
    ],
)
def test_it_tells_a_files_text_from_the_bots_notes_on_it(shown, said):
    assert ask(f"Ada: read this\n[File: a]\n{shown}").text.endswith(said)
