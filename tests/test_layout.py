"""The direction of imports, and the docs' list of settings."""

import re

import pytest

from morphograph.config.schema import dataset_schema
from morphograph.io.files import PACKAGE
from running import ROOT

MAY_USE = {
    "graph": set(),
    "readers": {"graph"},
    "features": {"graph"},
    "reduction": {"graph"},
    "cohort": set(),
    "brain": set(),
    "neural": {"cohort"},
    "project": {"brain"},  # `init` looks into NIfTI headers
    "sources": set(),
    "report": {"graph"},
    "demo": {"graph"},
}


@pytest.mark.parametrize("part", MAY_USE)
def test_imports_point_one_way(part):
    used = {
        name
        for file in (PACKAGE / part).glob("*.py")
        for name in re.findall(r"from morphograph\.(\w+)", file.read_text())
    }
    assert used & set(MAY_USE) <= MAY_USE[part] | {part}


def test_every_setting_is_documented():
    text = (ROOT / "config/README.md").read_text()
    keys = dataset_schema()["properties"]
    nested = [name for key, own in keys.items() if key != "source" for name in own.get("properties", [])]
    assert [name for name in [*keys, *nested] if not re.search(rf"[`.]{name}[`.:]", text)] == []
