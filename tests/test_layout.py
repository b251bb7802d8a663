"""The direction of imports, what loads without NumPy, and the docs' lists."""

import ast
import re
import subprocess
import sys

import pytest

import morphograph
from morphograph.config import catalogue, parcel_measures
from morphograph.config.fields import schema_of
from morphograph.config.settings import DatasetSettings
from morphograph.io.files import PACKAGE
from morphograph.plan.code import imported_modules
from morphograph.plan.steps import STEPS
from running import ROOT

BASE = {"errors", "arrays", "io", "config"}
MAY_USE = {
    "errors": set(),
    "arrays": set(),
    "io": {"errors", "arrays"},
    "config": {"errors", "io"},
    "study": {"errors", "io", "config"},
    "plan": {"errors", "io", "config", "study"},
    "stats": BASE | {"study"},
    "learning": BASE | {"stats"},
    "graph": BASE,
    "readers": BASE | {"graph", "study"},
    "features": BASE | {"graph"},
    "reduction": BASE | {"graph", "stats"},
    "brain": BASE | {"study", "stats"},
    "demo": BASE | {"graph"},
    "sources": BASE | {"demo", "plan"},
    "report": BASE | {"graph", "study", "stats", "plan"},
    "cli": BASE | {"study", "plan", "brain", "demo"},  # `init` looks into NIfTI headers
    "interface": BASE | {"study", "plan", "stats", "learning", "graph", "readers", "features", "brain", "demo", "cli"},
}
MODULES = sorted(set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"})


def part_of(file):
    return file.relative_to(PACKAGE).parts[0].removesuffix(".py")


def test_imports_point_one_way():
    assert {part_of(file) for file in MODULES} == set(MAY_USE)
    wrong = [
        f"{file.relative_to(PACKAGE)} imports {name}"
        for file in MODULES
        for name in imported_modules(file.read_text())
        if name.split(".")[1] not in {*MAY_USE[part_of(file)], part_of(file), "__version__", "InputError"}
    ]
    assert wrong == []
    assert not [(part, used) for part in MAY_USE for used in MAY_USE[part] if part in MAY_USE[used]]
    assert not [file for file in MODULES if re.search(r"^\s*from \.", file.read_text(), re.MULTILINE)]


def test_planning_needs_no_scientific_library():
    files = [file for file in MODULES if part_of(file) in ("config", "io", "study", "plan") and file.stem != "__main__"]
    names = [".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts) for file in files]
    code = f"import sys; sys.modules.update(numpy=None, pandas=None, scipy=None); import {', '.join(names)}"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_public_names_are_listed_without_loading_them():
    code = "import sys; sys.modules.update(numpy=None); import morphograph; print(*dir(morphograph))"
    names = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout.split()
    assert [name for name in names if not name.startswith("__")] == morphograph.__all__
    # Importing a module of the same name would put it in a function's place.
    assert not set(MAY_USE) & set(morphograph.__all__)
    for_editors = {name.rpartition(".")[2] for name in imported_modules((PACKAGE / "__init__.py").read_text())}
    assert for_editors >= set(morphograph.__all__) and (PACKAGE / "py.typed").exists()


def test_no_function_takes_a_dict_of_settings():
    arguments = [
        (file.relative_to(PACKAGE), ast.unparse(node.annotation))
        for file in MODULES
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.arg) and node.arg == "settings" and node.annotation and part_of(file) != "config"
    ]
    assert len(arguments) > 30 and [found for found in arguments if re.search("dict|Mapping", found[1])] == []


def test_every_step_has_its_rule_and_its_script():
    rules = "".join(file.read_text() for file in (ROOT / "rules").glob("*.smk"))
    found = re.findall(r"^(?:rule|checkpoint) (\w+):.*?scripts/(\w+)/(\w+)\.py", rules, re.MULTILINE | re.DOTALL)
    assert sorted(found) == sorted((name, step.track, name) for name, step in STEPS.items())


@pytest.mark.parametrize(
    "table", [catalogue.FEATURE_SETS, catalogue.MODELS, catalogue.REDUCTION_METHODS, parcel_measures.PARCEL_MEASURES]
)
def test_every_registration_loads_and_is_documented(table):
    text = "".join(file.read_text() for file in (ROOT / "docs").glob("*.md"))
    for name, entry in table.items():
        assert f"`{name}`" in text
        assert getattr(entry, "neural", False) or callable(catalogue.load(entry.target))


@pytest.mark.parametrize("name", morphograph.__all__)
def test_exported_names_document_their_parameters(name):
    assert re.search("Parameters|Attributes", getattr(morphograph, name).__doc__)


def test_every_setting_is_documented():
    text = (ROOT / "config/README.md").read_text()
    keys = schema_of(DatasetSettings)["properties"]
    nested = [name for key, own in keys.items() if key != "source" for name in own.get("properties", [])]
    assert [name for name in [*keys, *nested] if not re.search(rf"[`.]{name}[`.:]", text)] == []
