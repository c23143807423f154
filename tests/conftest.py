import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of public instances and tables, which is not part of the repository."""
    if not (folder := os.environ.get("DEPNET_DATA")):
        pytest.skip("needs DEPNET_DATA, a folder of public data; see docs/development.md")
    return Path(folder).resolve(strict=True)
