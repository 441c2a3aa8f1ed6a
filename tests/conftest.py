import os
from unittest import mock

import pytest

from tests.postgres import running_server
from tests.world import open_world

OUTSIDE = (
    "SLACK_",
    "OPENAI_",
    "ANTHROPIC_",
    "GOOGLE_",
    "GEMINI_",
    "AWS_",
    "WIPEBOARD_",
    "LANGSMITH_",
    "LANGCHAIN_",
    "PG",
)


def pytest_addoption(parser):
    parser.addoption("--database", choices=("sqlite", "postgres"), default="sqlite", help="for `world`")
    parser.addoption("--transport", choices=("socket", "http"), default="socket", help="for `world`")
    parser.addoption("--long", action="store_true", help="run the tests marked `long`, and longer searches")
    parser.addoption("--rewrite-docs", action="store_true", help="renew the prompt in docs/conversations.md")


def pytest_runtest_setup(item):
    option = item.config.getoption
    if item.get_closest_marker("sqlite_only") and option("--database") != "sqlite":
        pytest.skip("concerns SQLite only")
    if item.get_closest_marker("socket_only") and option("--transport") != "socket":
        pytest.skip("concerns Socket Mode only")
    if item.get_closest_marker("long") and not option("--long"):
        pytest.skip("runs with --long")


@pytest.fixture(scope="session", autouse=True)
def without_outside_settings():
    """A developer's own tokens, URLs and proxies never reach a test."""
    for name in list(os.environ):
        if name.startswith(OUTSIDE) or name.lower().endswith("_proxy"):
            del os.environ[name]
    # Or the AWS library would look for credentials in the home folder, and then on the network.
    os.environ["AWS_CONFIG_FILE"] = os.environ["AWS_SHARED_CREDENTIALS_FILE"] = os.devnull
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


@pytest.fixture(autouse=True)
def isolated_environment():
    """What a test's .env file adds does not reach the next."""
    with mock.patch.dict(os.environ):
        yield


@pytest.fixture(scope="session")
def postgres_server():
    with running_server() as server:
        yield server


@pytest.fixture
def postgres(postgres_server):
    """A new database with Wipeboard's tables and no rows."""
    with postgres_server.database() as database:
        yield database


@pytest.fixture
def database(request):
    return (
        request.getfixturevalue("postgres") if request.config.getoption("--database") == "postgres" else None
    )


@pytest.fixture
def transport(request):
    return request.config.getoption("--transport")


@pytest.fixture
async def stopped_world(tmp_path, database, transport):
    # Its servers are local, and loading the public certificates takes 0.1 s at every start.
    os.environ.pop("SSL_CERT_FILE", None)
    os.environ["SSL_CERT_DIR"] = str(tmp_path / "no-certificates")
    async with open_world(tmp_path / "data", database, transport) as world:
        yield world


@pytest.fixture
async def world(stopped_world, request):
    """The running bot. `@pytest.mark.settings(keep=3)` changes its settings."""
    options = request.node.get_closest_marker("settings")
    await stopped_world.start(**(options.kwargs if options else {}))
    return stopped_world
