"""The inspector's "Not found" has to mean it."""

import json
import sqlite3
from contextlib import closing

import pytest

from playground.web.disk import search

SECRET = "Grüne-Reiher-42"


def matches(folder, text):
    return sum(file["matches"] for file in search(folder, text))


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_it_finds_text_wherever_a_page_boundary_cuts_it(tmp_path, journal):
    with closing(sqlite3.connect(tmp_path / "data.db", isolation_level=None)) as db:
        db.executescript(f"pragma page_size=512; pragma journal_mode={journal}; create table t(text)")
        db.execute("pragma wal_autocheckpoint=0")
        rows = [("." * (600 + shift) + SECRET + "." * (1400 - shift),) for shift in range(508)]
        db.execute("begin")
        db.executemany("insert into t values (?)", rows)
        db.execute("commit")
        assert sum(file["split"] for file in search(tmp_path, SECRET)) == len(SECRET.encode()) - 1
        assert matches(tmp_path, SECRET) == len(rows)
        assert matches(tmp_path, SECRET[:-1] + "3") == 0


def test_it_finds_a_row_that_sqlite_only_calls_deleted(tmp_path):
    with closing(sqlite3.connect(tmp_path / "data.db", isolation_level=None)) as db:
        db.executescript("pragma secure_delete=off; create table t(text)")
        db.execute("insert into t values (?)", [f"my secret is {SECRET}"])
        db.execute("delete from t where rowid = 1")
        assert matches(tmp_path, SECRET) == 1
        db.execute("vacuum")
        assert matches(tmp_path, SECRET) == 0


def test_it_finds_json_escapes_and_either_case_in_any_file(tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs" / "a").write_text(json.dumps(f'"{SECRET}"'))
    assert matches(tmp_path, f'"{SECRET.lower()}"') == 1
    assert matches(tmp_path, "") == 0
