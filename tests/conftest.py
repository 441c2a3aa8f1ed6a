import os
from unittest import mock

import pytest

from tests.encryption import ciphertexts
from tests.forgetting.leaks import tokens_in
from tests.postgres import running_server
from tests.quick_starts import EmptyStore, shared_between_starts
from tests.world import open_world

pytest_plugins = ["tests.slow"]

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
    parser.addoption("--encrypted", action="store_true", help="give `world` an encryption key")
    parser.addoption("--long", action="store_true", help="run the tests marked `long`, and longer searches")
    parser.addoption("--rewrite-docs", action="store_true", help="renew the prompt in docs/prompt.md")


def pytest_xdist_auto_num_workers():
    return (os.cpu_count() or 1) + 1  # a test spends part of its time waiting


def pytest_runtest_setup(item):
    option = item.config.getoption
    if item.get_closest_marker("sqlite_only") and option("--database") != "sqlite":
        pytest.skip("concerns SQLite only")
    if item.get_closest_marker("socket_only") and option("--transport") != "socket":
        pytest.skip("concerns Socket Mode only")
    if item.get_closest_marker("plain_only") and option("--encrypted"):
        pytest.skip("looks at the stored bytes itself")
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


@pytest.fixture(scope="session", autouse=True)
def quick_starts():
    with shared_between_starts():
        yield


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    return EmptyStore(tmp_path_factory.mktemp("empty"))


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
def encryption_key(request):
    return ciphertexts.new_key() if request.config.getoption("--encrypted") else None


@pytest.fixture
async def stopped_world(tmp_path, tmp_path_factory, database, transport, encryption_key, empty_store):
    # Its servers are local, and loading the public certificates takes 0.1 s at every start.
    os.environ.pop("SSL_CERT_FILE", None)
    os.environ["SSL_CERT_DIR"] = str(tmp_path / "no-certificates")
    if encryption_key:
        ciphertexts.record_in(tmp_path_factory.mktemp("sealed") / "record")
    async with open_world(tmp_path / "data", database, transport) as world:
        world.empty_store = empty_store
        world.options |= {"encryption_key": encryption_key} if encryption_key else {}
        yield world
    if encryption_key:
        assert not tokens_in(world.stored_bytes().decode("latin-1")), "a marker was stored in plain"


@pytest.fixture
async def world(stopped_world, request):
    """The running bot. `@pytest.mark.settings(keep=3)` changes its settings."""
    options = request.node.get_closest_marker("settings")
    await stopped_world.start(**(options.kwargs if options else {}))
    return stopped_world
