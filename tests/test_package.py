"""The installed package, away from the checkout."""

import os
import sys
from pathlib import Path

import pytest

from morphograph.io.tables import read_table
from running import call, clone, environment_with, make_cohort, stamps

pytestmark = pytest.mark.package


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_runs_from_any_folder(tmp_path, origin):
    source = clone(tmp_path / "source")
    if origin == "wheel":
        call(Path(sys.executable).with_name("uv"), "build", "--wheel", cwd=source)
        requirement = next((source / "dist").glob("*.whl"))
    else:
        for command in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "test"],
        ):
            call("git", *command, cwd=source)
        requirement = f"git+{source.as_uri()}"
    binaries, variables = environment_with(tmp_path / "venv", requirement)
    source.rename(tmp_path / "gone")
    package = next((tmp_path / "venv").glob("lib/*/site-packages/morphograph"))
    work = tmp_path / "some wörk"
    make_cohort(work / "cells", "swc")
    (work / "cells/samples.tsv").unlink()
    call(binaries / "morphograph", "init", "cells", cwd=work, env=variables)
    call("chmod", "-R", "a-w", package, work / "cells", cwd=work)
    # root ignores permissions unless it gives that right up.
    unprivileged = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
    before = stamps(package, "**/*")
    command = ["demo"] if origin == "wheel" else ["run", "cells/config.yaml"]
    call(
        *unprivileged,
        binaries / "morphograph",
        *command,
        cwd=work,
        env=variables | {"XDG_CACHE_HOME": str(tmp_path / "cache")},
    )
    assert stamps(package, "**/*") == before
    call("chmod", "-R", "u+w", package, cwd=work)
    results = work / ("results/demo/neurons" if origin == "wheel" else "results/cells")
    assert len(read_table(results / "features/full/invariant.tsv")) == (36 if origin == "wheel" else 12)
    assert (results / "report.html").exists()
    if origin == "git":
        assert "Nothing to be done" in call(binaries / "morphograph", *command, "-n", cwd=work, env=variables)
        (package / "features/boxes.py").write_text((package / "features/boxes.py").read_text() + "# changed\n")
        planned = call(binaries / "morphograph", *command, "-n", cwd=work, env=variables)
        assert "measure_graphs" in planned and "read_graphs" not in planned
