"""A stdio MCP server that says what a test's file tells it to, in either generation of the protocol.

`pages` maps a cursor to a page. A call is echoed, unless its arguments say how to answer it.
"""

import json
import sys
from pathlib import Path

SCRIPT = Path(sys.argv[1])
CAPABILITIES = {"tools": {"listChanged": True}}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def answer(method, params):
    script = json.loads(SCRIPT.read_text())
    if method == "server/discover" and script.get("modern"):
        offer = {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}
        return {"result": offer | {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}}
    if method == "initialize":
        info = {"name": "scripted", "version": "1"}
        return {"result": {"protocolVersion": "2025-11-25", "capabilities": CAPABILITIES, "serverInfo": info}}
    if method == "tools/list" and "pages" in script:
        cursor = params.get("cursor", "first")
        if script["pages"] == "endless":
            return {"result": {"tools": [{"name": "same", "inputSchema": {}}], "nextCursor": f"{cursor}+"}}
        if cursor not in script["pages"]:
            return {"error": {"code": -32602, "message": "Invalid cursor"}}
        return {"result": script["pages"][cursor]}
    if method == "tools/call":
        return call(params, params["arguments"])
    return {"error": {"code": -32601, "message": "Unknown method"}}


def call(params, arguments):
    if arguments.get("announce"):
        send(method="notifications/tools/list_changed")
    if "ask" in arguments:
        send(id="question", **arguments["ask"])
        arguments = json.loads(sys.stdin.readline())
    if "reply" in arguments and "requestState" not in params:
        return arguments["reply"]
    return {
        "result": {"content": [{"type": "text", "text": json.dumps(params.get("requestState", arguments))}]}
    }


while line := sys.stdin.readline():
    with SCRIPT.with_suffix(".log").open("a") as log:
        log.write(line)
    request = json.loads(line)
    if "id" in request and (reply := answer(request["method"], request.get("params") or {})):
        send(id=request["id"], **reply)
