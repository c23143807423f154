import shutil

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def table():
    from browsing import CLOSER, MATH, SCRIPT

    rng = np.random.default_rng(1)
    a, b = rng.random((2, 400)) < 0.5
    effect = rng.random(400) < 0.1 + 0.5 * a + 0.3 * b
    return pd.DataFrame({SCRIPT: effect * 1, MATH: a * 1, "b": np.where(b, CLOSER, "plain")})


@pytest.fixture(scope="session")
def server(table, tmp_path_factory):
    from browsing import running_explorer

    path = tmp_path_factory.mktemp("explore") / "odd names.csv"
    table.to_csv(path, index=False)
    with running_explorer(path) as process:
        yield process
    assert process.returncode in (130, 0)  # 0 in a background job, which ignores Ctrl-C


@pytest.fixture
def explorer(page, server):
    shutil.rmtree(server.state / "depnet", ignore_errors=True)
    page.goto(server.url)
    return page
