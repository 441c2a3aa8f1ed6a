"""A library that is imported before it is needed costs every start time, and every bot memory."""

import json
import subprocess
import sys

import pytest

ON_FIRST_USE = {
    *("alembic", "cryptography", "genai_prices", "betterleaks", "mcp", "jsonschema", "ddgs", "trafilatura"),
    *("duckdb", "lxml", "openpyxl", "pypdfium2", "python_calamine", "xlsxwriter"),
    *("psycopg", "procrastinate", "sqlalchemy.dialects.postgresql"),
    *("openai", "anthropic", "boto3", "langchain_google_genai", "playground"),
}
FOR_ANSWERS = {"aiohttp", "slack_sdk", "slack_bolt", "langgraph.graph", "langsmith.client"}
FOR_THE_STORE = {"sqlalchemy", "langchain_core"}
EVERYTHING = {"asyncio", "pydantic", *FOR_THE_STORE, *FOR_ANSWERS, *ON_FIRST_USE}

# Each step adds to those before it, so that one process serves them all.
STEPS = {
    "the bot": {
        "handlers.cli.main": EVERYTHING,
        "handlers.configuration": FOR_THE_STORE | FOR_ANSWERS | ON_FIRST_USE,
        "handlers.cli.audit_report": FOR_ANSWERS | ON_FIRST_USE,
        "handlers.cli.usage_report": FOR_ANSWERS | ON_FIRST_USE,
        "handlers.service": ON_FIRST_USE,
    },
    "the child that reads files": {
        "bot.documents.worker": EVERYTHING,
        "bot.documents.tables.jobs": EVERYTHING,
    },
}
PROBE = """
import gc, json, os, sys
gc.disable()
for name in sys.argv[1:]:
    __import__(name)
    print(json.dumps(list(sys.modules)), flush=True)
os._exit(0)
"""


@pytest.mark.parametrize("process", STEPS)
def test_no_heavy_library_is_imported_before_it_is_needed(process):
    steps = STEPS[process]
    output = subprocess.check_output([sys.executable, "-c", PROBE, *steps], text=True)
    loaded = dict(zip(steps, map(json.loads, output.splitlines()), strict=True))
    early = {name: found for name, heavy in steps.items() if (found := heavy.intersection(loaded[name]))}
    assert not early, "`python -X importtime -c 'import MODULE'` shows who imports them"
