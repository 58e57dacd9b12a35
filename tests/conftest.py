import os

import pytest
from hypothesis import HealthCheck, settings

from mfistream import kernels

EXAMPLES = int(os.environ.get("EXAMPLES", 25 if kernels.BUILD == kernels.UNCOMPILED else 120))
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=EXAMPLES, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
