from tests.forgetting.conftest import secret, stopped_world  # noqa: F401 - the same leaking model
