import asyncio
import os
from unittest.mock import patch

import pytest
from click.testing import CliRunner

from handlers.cli.main import main
from tests.process import environment


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    """The working folder, without a developer's .env. What a test's own .env sets ends with the test."""
    folder = tmp_path / "cwd"
    folder.mkdir()
    monkeypatch.chdir(folder)
    with patch.dict(os.environ):
        yield folder


@pytest.fixture
def cli(stopped_world):
    """Runs a command with the world's settings. Keywords change variables, and None removes one."""

    async def run(*arguments, typed=None, **variables):
        with patch.dict(os.environ):
            return await asyncio.to_thread(
                CliRunner().invoke,
                main,
                [str(argument) for argument in arguments],
                input=typed,
                env=environment(stopped_world.settings()) | variables,
                catch_exceptions=False,
            )

    return run
