"""Has the model call `open_file`, and shows what it got."""

from playground.model import Call

PNG = b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR" + bytes(17) + b"IEND"


def calls(*wanted):
    """One step that opens each: a name, or a name and a part."""
    arguments = [{"name": w} if isinstance(w, str) else {"name": w[0], "part": w[1]} for w in wanted]
    first, *others = [Call("open_file", each) for each in arguments]
    return Call(first.name, first.args, also=others)


async def opened(world, *wanted, **where):
    """The results, in the same order."""
    world.model.queue(calls(*wanted), "Done.")
    await world.ask("open it", **where)
    results = world.model.requests[-1].tool_results
    assert len(results) == len(wanted)
    return results


async def text_file(world, name, text, **more):
    return await world.slack.upload(name, text.encode(), "text/plain", **more)
