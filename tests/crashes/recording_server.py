"""A stdio MCP server that starts at once and writes down each call. It never answers for "slow"."""

import json
import sys
from pathlib import Path

RESULTS = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "recording", "version": "1"},
    },
    "tools/list": {"tools": [{"name": "deploy", "inputSchema": {"type": "object"}}]},
    "tools/call": {"content": [{"type": "text", "text": "deployed"}]},
    "ping": {},
}

for line in sys.stdin:
    request, target = json.loads(line), None
    if request["method"] == "tools/call":
        target = request["params"]["arguments"]["target"]
        with Path(sys.argv[1]).open("a") as calls:
            calls.write(target + "\n")
    if "id" in request and target != "slow":
        result = RESULTS.get(request["method"])
        reply = {"error": {"code": -32601, "message": "Unknown"}} if result is None else {"result": result}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
