from tests.forgetting.conftest import secret  # noqa: F401
from tests.memory.conftest import down  # noqa: F401
