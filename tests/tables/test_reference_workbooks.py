"""Workbooks that other programs wrote, where a `shared/reference` folder lies beside the project."""

from decimal import Decimal

import pytest

from bot.documents.tables.results import QueryFailure
from tests.tables.asking import query
from tests.test_reference_data import REFERENCE

pytestmark = pytest.mark.skipif(not REFERENCE.exists(), reason="the reference data is not beside the project")


def total(path, column):
    return query(f'SELECT sum("{column}") FROM t', {"t.xlsx": (REFERENCE / "files" / path).read_bytes()})


@pytest.mark.parametrize(
    ("path", "column", "expected", "note"),
    [
        ("public/xlsx_05_table_with_title.xlsx", "Freshwater Ducks", 915, "Number of freshwater ducks"),
        ("public/currency-formats-xlsx.xlsx", "cost_CHF", Decimal("10000.5"), "is in CHF"),
        ("small/formula-without-result.xlsx", "Cost", 120, "=B2+B3"),
        ("small/hidden-row.xlsx", "Cost", 120, "hidden"),
    ],
)
def test_totals(path, column, expected, note):
    result = total(path, column)
    assert result.rows == [(expected,)] and note in result.notes[0]


def test_doubts():
    with pytest.raises(QueryFailure, match="mixes units"):
        total("public/currency-formats-xlsx.xlsx", "cost_mixed")
    with pytest.raises(QueryFailure, match="without a result"):
        total("public/missing-v-node-xlsx.xlsx", "A + B")
