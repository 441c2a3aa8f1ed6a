"""The model's script, and an MCP server on loopback that counts its calls."""

import asyncio
import json
import random
import re
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime

from aiohttp import web

from benchmarks.endurance.records import Fault, Question, Records
from playground.model import Call, Request, Say
from tests.forgetting.leaks import disguised, tokens_in
from tests.world import World

PROMISED_SECONDS = 5
QUARTER_HOURLY = "*/15 * * * *"

_RESULTS = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "counting", "version": "1"},
    },
    "tools/list": {"tools": [{"name": "deploy", "inputSchema": {"type": "object"}}]},
    "tools/call": {"content": [{"type": "text", "text": "deployed"}]},
    "ping": {},
}


class Script:
    """An answer begins and ends with its question's id, and repeats every marker of its prompt."""

    def __init__(self, world: World, records: Records, chance: random.Random) -> None:
        self._world, self._records, self._chance = world, records, chance

    def __call__(self, request: Request) -> Say | Call:
        self._world.model.requests.clear()
        id, kind = re.findall(r"(#\d+) (\w+) about", request.question)[-1]
        seen = {token if token[0] == "z" else "zq" + token[:1:-1] for token in tokens_in(request.text)}
        self._records.note(f"model asked for {id} {kind}, results: {[r[:40] for r in request.tool_results]}")
        self._look_for_deleted(seen, id)
        question = self._records.questions[id]
        if request.tool_results:
            question.is_scheduled |= request.tool_results[-1].startswith("Scheduled.")
        elif call := self._call(question, kind):
            question.read = seen
            return call
        echoes = [token if token in self._records.details else disguised(token) for token in sorted(seen)]
        words = [f"Re {id}:", *echoes, f"End of {id}."]
        question.written.add(" ".join(words))
        chunks = [" ".join(words[at * len(words) // 4 : (at + 1) * len(words) // 4]) for at in range(4)]
        return Say(
            chunks=[chunk + " " for chunk in chunks if chunk],
            delay=self._chance.uniform(0, 0.2),
            words_per_second=self._chance.uniform(6, 40),
        )

    def _look_for_deleted(self, seen: set[str], id: str) -> None:
        """A request may be on its way when a deletion arrives. One from a later process has no excuse."""
        records = self._records
        too_late = max(records.started_at, time.time() - PROMISED_SECONDS)
        for marker in seen:
            if records.gone_at.get(marker, too_late) < too_late:
                records.fault(Fault.IN_PROMPT, f"{marker} in the prompt for {id}")

    def _call(self, question: Question, kind: str) -> Call | None:
        about = f"about {disguised(question.marker)}"
        prompt = f"{question.id} run {about}"
        if kind == "deploy":
            return Call("ops__deploy", {"target": f"{question.id} {about}"})
        if kind == "remind":
            at = datetime.fromtimestamp(self._world.slack.now() + self._chance.uniform(2, 5), UTC)
            return Call("schedule", {"prompt": prompt, "at": at.isoformat(timespec="seconds")})
        if kind == "repeat":
            return Call("schedule", {"prompt": f"{question.id} run about it", "cron": QUARTER_HOURLY})
        if kind == "plain" and self._chance.random() < 0.05:
            return Call("recall", {"query": "about"})
        return None


@asynccontextmanager
async def tool_server(records: Records, chance: random.Random) -> AsyncIterator[str]:
    """Yields its URL. A call counts as soon as it arrives, and then takes a while."""

    async def serve(http: web.Request) -> web.Response:
        try:
            request = json.loads(await http.read())
        except ConnectionError:  # killed while it was sending
            return web.Response(status=400)
        if "id" not in request:
            return web.Response(status=202)
        if request["method"] == "tools/call":
            id = request["params"]["arguments"]["target"].split()[0]
            records.calls[id] += 1
            records.note(f"tool called for {id}")
            await asyncio.sleep(chance.uniform(0, 0.4))
        result = _RESULTS.get(request["method"])
        reply = {"error": {"code": -32601, "message": "Unknown"}} if result is None else {"result": result}
        return web.json_response({"jsonrpc": "2.0", "id": request["id"], **reply})

    app = web.Application()
    app.router.add_post("/mcp", serve)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}/mcp"
    finally:
        await runner.cleanup()
