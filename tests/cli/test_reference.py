"""What is written down about the settings, the tables with text and the pins stays true."""

import re
import shutil
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

from bot.settings import Settings
from handlers.configuration import VARIABLES, is_blank, load_settings
from storage.postgres.tables import columns_with_text

ROOT = Path(__file__).parents[2]


def assert_every_default(written):
    """Each setting is there once, and with a value exactly if it has a default."""
    assert sorted(name for name, _ in written) == sorted(VARIABLES)
    defaults = Settings()
    Path(".env").write_text("".join(f"{name}={value}\n" for name, value in written))
    loaded = load_settings()
    assert loaded.model_dump() == defaults.model_dump()
    with_default = {name for name, field in Settings.model_fields.items() if field.default not in (None, ())}
    assert loaded.model_fields_set == with_default - {"data_dir"}


def test_the_example_has_every_setting_and_its_default():
    assert_every_default(re.findall(r"^(?:# )?([A-Z_]+)=(.*)$", (ROOT / ".env.example").read_text(), re.M))


def test_the_manual_has_every_setting_and_its_default():
    manual = (ROOT / "docs/settings.md").read_text(encoding="utf-8")
    assert_every_default(re.findall(r"^\| `([A-Z_]+)` \| (?:`(.*?)`|[^|]*) \|", manual, re.M))


def test_the_manuals_vacuum_names_every_table_with_text():
    [named] = re.findall(
        r"^VACUUM FULL (.*);$", (ROOT / "docs/postgres.md").read_text(encoding="utf-8"), re.M
    )
    assert set(named.split(", ")) == {table for table, _ in columns_with_text()}


def test_a_fresh_copy_of_the_example_counts_as_not_set_up():
    shutil.copy(ROOT / ".env.example", ".env")
    assert is_blank(load_settings())


def test_every_dependency_has_an_exact_pin_that_it_allows():
    lines = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if not line.startswith("#")]
    pins = dict(re.fullmatch(r"([\w-]+)==([\w.]+)(?: ; .*)?", line).groups() for line in lines)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    groups = [
        project["project"]["dependencies"],
        *project["project"]["optional-dependencies"].values(),
        *project["dependency-groups"].values(),
    ]
    for needed in (Requirement(line) for group in groups for line in group):
        assert needed.name == "wipeboard" or pins[needed.name] in needed.specifier, needed
