"""Optuna's own tests of a sampler."""

import pytest

from eda import OptunaSampler

cases = pytest.importorskip("optuna.testing.pytest_samplers")


class TestOptunaSampler(
    cases.BasicSamplerTestCase, cases.RelativeSamplerTestCase, cases.MultiObjectiveSamplerTestCase
):
    @pytest.fixture
    def sampler(self):
        return lambda: OptunaSampler(seed=0)
