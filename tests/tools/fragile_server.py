"""A stdio MCP server of the older protocol that starts at once, and dies or hangs on request."""

import json
import os
import sys
import time
from pathlib import Path

IMAGE = {"type": "image", "data": "AAAA", "mimeType": "image/png"}


def answer(method, params):
    if method == "initialize":
        info = {"name": "fragile", "version": "1"}
        return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}
    if method == "tools/list":
        names = ["die", "hang"] if params.get("cursor") else ["inspect"]
        page = {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in names]}
        return page if params.get("cursor") else page | {"nextCursor": "2"}
    if method != "tools/call":
        return None
    with Path(sys.argv[1]).open("a") as calls:
        calls.write(params["name"] + "\n")
    print(params, file=sys.stderr, flush=True)
    print(params["arguments"].get("config"), flush=True)  # stray output, which the SDK would log
    if params["name"] == "die":
        os._exit(1)
    if params["name"] == "hang":
        time.sleep(100)
    seen = {"env": dict(os.environ), "pid": os.getpid(), "arguments": params["arguments"]}
    return {"content": [{"type": "text", "text": json.dumps(seen)}, IMAGE]}


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        result = answer(request["method"], request.get("params") or {})
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "Unknown method"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
