"""A database that cannot be used is refused in one line, which never shows the password."""

import socket
import sys

import pytest
from sqlalchemy import text

from storage.errors import SetupError
from storage.opening import open_store
from storage.postgres import connecting
from tests.process import bot_process

PASSWORD = "hunter2"


async def refusal(url, tmp_path):
    with pytest.raises(SetupError) as caught:
        async with open_store(tmp_path, url, owner=True):
            pass
    message = str(caught.value)
    assert "\n" not in message and PASSWORD not in message
    assert caught.value.__cause__ is None
    return message


@pytest.mark.parametrize(
    "url",
    [
        f"wipeboard:{PASSWORD}@127.0.0.1/wipeboard",
        f"mysql://wipeboard:{PASSWORD}@127.0.0.1/wipeboard",
        f"postgresql://wipeboard:100%{PASSWORD}@127.0.0.1/wipeboard",
        f"postgresql://wipeboard:at@{PASSWORD}@127.0.0.1/wipeboard",
        f"postgresql://wipeboard:slash/{PASSWORD}@127.0.0.1/wipeboard",
        f"postgresql://wipeboard:12/{PASSWORD}@127.0.0.1/wipeboard",
        f"postgresql://wipeboard:{PASSWORD}@127.0.0.1:port/wipeboard",
        f"postgresql://wipeboard:{PASSWORD}@127.0.0.1/wipeboard?no_such_option=1",
    ],
)
def test_a_malformed_url_is_refused_before_any_part_of_it_is_looked_up(url):
    with pytest.raises(SetupError, match="must look like") as caught:
        connecting.parameters(url)
    assert PASSWORD not in str(caught.value)


@pytest.mark.parametrize("scheme", ["postgres", "postgresql+psycopg", "postgresql+asyncpg", " POSTGRESQL"])
def test_a_url_is_taken_as_other_tools_write_it(scheme):
    found = connecting.parameters(f"{scheme}://me:a%40b%2Fc@127.0.0.1:5433/mine?sslmode=require\n")
    wanted = {"user": "me", "password": "a@b/c", "port": "5433", "dbname": "mine", "sslmode": "require"}
    assert wanted.items() <= found.items()


async def test_a_refusal_by_the_server_is_named(postgres, tmp_path):
    url, server = postgres.url, postgres.server
    assert "user name or password" in await refusal(url.replace(server.password, PASSWORD), tmp_path)
    assert "no such database" in await refusal(f"{url}_typo", tmp_path)
    assert "sslmode" in await refusal(f"{url}?sslmode=require", tmp_path)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        elsewhere = url.replace(f":{server.port}/", f":{deaf.getsockname()[1]}/")
        assert "Cannot reach" in await refusal(elsewhere, tmp_path)


async def test_a_missing_extra_is_named(postgres, tmp_path, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("storage.postgres.")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "psycopg", None)
    assert "postgres extra" in await refusal(postgres.url, tmp_path)


async def test_a_read_only_database_is_refused(postgres, tmp_path):
    postgres.sql(f"ALTER DATABASE {postgres.name} SET default_transaction_read_only = on")
    assert "writable" in await refusal(postgres.url, tmp_path)


@pytest.mark.parametrize(("configured", "used"), [("off", "on"), ("remote_apply", "remote_apply")])
async def test_a_commit_is_durable_whatever_the_servers_default(postgres, tmp_path, configured, used):
    postgres.sql(f"ALTER DATABASE {postgres.name} SET synchronous_commit = {configured}")
    async with open_store(tmp_path, postgres.url, owner=True) as store:
        assert await store.write(lambda tx: tx.connection.scalar(text("SHOW synchronous_commit"))) == used


@pytest.mark.long
async def test_too_few_connections_are_named(stopped_world, postgres):
    postgres.sql(f"ALTER DATABASE {postgres.name} CONNECTION LIMIT 1")
    with pytest.raises(SetupError, match="needs four"):
        await stopped_world.start()


@pytest.mark.parametrize("table", ["procrastinate_jobs", "alembic_version", "checkpoints", "messages"])
async def test_another_programs_database_is_refused_and_left_alone(postgres_server, tmp_path, table):
    with postgres_server.database(template="template0") as theirs:
        theirs.sql(f"CREATE TABLE {table} AS SELECT 'theirs' AS version_num")
        assert f"another program's table `{table}`" in await refusal(theirs.url, tmp_path)
        assert theirs.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == [(table,)]


async def test_a_newer_schema_stops_the_process_with_one_line(stopped_world, postgres):
    postgres.sql("UPDATE alembic_version SET version_num = '9999'")
    async with bot_process(stopped_world) as process:
        await process.spawn()
        assert await process.ended() == 1
    [line] = process.output.splitlines()
    assert "newer Wipeboard" in line and postgres.server.password not in line
