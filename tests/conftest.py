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


@pytest.fixture
def read(tmp_path):
    """The graph of an SWC file with the given rows."""
    # Imported here: NumPy must load after the thread limits above are set.
    import numpy as np

    from morphograph import read_graph

    def read(rows, **settings):
        np.savetxt(tmp_path / "cell.swc", rows)
        return read_graph(tmp_path / "cell.swc", **settings)

    return read
