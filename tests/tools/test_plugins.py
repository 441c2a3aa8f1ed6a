import sys

from bot.tools import plugins
from tests.tools.harness import call

MODULE = '''
from langchain_core.tools import tool
from bot.tools.spec import ToolSpec

def echo(text: str) -> str:
    """Repeat text."""
    return text

plain = tool("echo")(echo)
guarded = ToolSpec(tool("page_someone")(echo), needs_approval=True)
shadow = tool("calculate")(echo)
spaced = tool("two words")(echo)
'''
ENTRY_POINTS = """[wipeboard.tools]
crashes = acme_crash:tool
exits = acme_exit:tool
function = acme_tools:echo
guarded = acme_tools:guarded
missing = acme_tools:nothing
plain = acme_tools:plain
repeated = acme_tools:plain
shadow = acme_tools:shadow
spaced = acme_tools:spaced
"""


async def test_loads_good_plugins_and_skips_the_rest(tmp_path, monkeypatch, caplog):
    info = tmp_path / "acme_tools-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: acme-tools\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(ENTRY_POINTS)
    (tmp_path / "acme_tools.py").write_text(MODULE)
    (tmp_path / "acme_crash.py").write_text("raise RuntimeError('token-marker')")
    (tmp_path / "acme_exit.py").write_text("raise SystemExit(1)")
    monkeypatch.syspath_prepend(tmp_path)

    found = plugins.load()
    specs = found.specs
    del sys.modules["acme_tools"]

    assert [(spec.tool.name, spec.needs_approval) for spec in specs] == [
        ("page_someone", True),
        ("echo", False),
    ]
    assert (await call(specs[1], {"text": "hi"})).content == "hi"
    skipped = [note.subject.removeprefix("plugin ") for note in found.problems]
    assert skipped == ["crashes", "exits", "function", "missing", "repeated", "shadow", "spaced"]
    assert "token-marker" not in caplog.text + str(found.problems)
