"""The Slack app's manifest."""

from pathlib import Path
from typing import Any

import yaml

EVENTS_PATH = "/slack/events"

_HERE = Path(__file__).parent
_PLACES = (_HERE / "manifest.yml", _HERE.parent / "manifest.yml")  # in a wheel, in a checkout


def load_manifest() -> dict[str, Any]:
    manifest: dict[str, Any] = yaml.safe_load(next(p for p in _PLACES if p.exists()).read_bytes())
    return manifest
