from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.agents.real.user import AGENTS, User


@pytest.fixture(params=AGENTS)
def user(request):
    with TemporaryDirectory(dir="/var/tmp", ignore_cleanup_errors=True) as folder:
        yield User(request.param, Path(folder))
