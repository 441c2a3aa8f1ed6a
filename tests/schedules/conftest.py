from tests.turns.conftest import deploys  # noqa: F401
