import os
from pathlib import Path

import pytest

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("MORPHOGRAPH_DATA"):
        pytest.skip("MORPHOGRAPH_DATA is not set")
    return Path(os.environ["MORPHOGRAPH_DATA"])


@pytest.fixture(scope="session")
def studies(tmp_path_factory):
    from pages import run_studies

    return run_studies(tmp_path_factory.mktemp("pages"))
