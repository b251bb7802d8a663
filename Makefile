PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --constraint $(VENV)/pins.txt
PYTEST = $(BIN)/python -m pytest
SOURCES = Snakefile rules

.PHONY: setup demo test test-folders test-report test-tutorials test-real test-deep test-conda test-slurm test-package lint lint-page format bench validate

setup: $(VENV)/.ready

# The conda environments hold the tested versions; the same ones are installed here, under their PyPI names.
# Their POT has no wheel for Python 3.14, which gets a newer one.
$(VENV)/.ready: pyproject.toml $(wildcard envs/*.yaml)
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv
	sed -nE 's/^ *- (python-)?([a-z0-9-]+)=+([0-9][^ ]*).*/\2==\3/p' envs/*.yaml | sort -u \
		| sed -e 's/-base==/==/' -e 's/^pot==.*/&; python_version < "3.14"/' > $(VENV)/pins.txt
	$(INSTALL) --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.ready
	$(INSTALL) --editable ".[dev]"
	touch $@

$(VENV)/.deep: $(VENV)/.dev
	$(BIN)/python -m pip install --quiet "torch==$$(sed -n 's/^pytorch==//p' $(VENV)/pins.txt)"
	touch $@

demo: setup
	@$(BIN)/morphograph demo

test: $(VENV)/.dev
	$(PYTEST) -n 2 --dist loadgroup

test-folders: $(VENV)/.dev
	$(PYTEST) -n 2 -m folders

test-report test-tutorials test-real test-conda test-slurm test-package: test-%: $(VENV)/.dev
	$(PYTEST) -m $*

test-deep: $(VENV)/.deep
	$(PYTEST) -m deep

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check --line-length 120 $(SOURCES)
	$(BIN)/snakemake --lint

lint-page:
	npx --yes @biomejs/biome@2.3.0 check --line-width=120 --indent-style=space --css-formatter-enabled=false resources/report/*.js resources/report/*.css

format: $(VENV)/.dev
	$(BIN)/python -m morphograph.config > resources/config.schema.yaml
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format .
	$(BIN)/snakefmt --line-length 120 $(SOURCES)

# Both need MORPHOGRAPH_DATA. ONLY picks parts by name.
bench: $(VENV)/.dev
	$(BIN)/python benchmarks/run.py $(ONLY)

validate: $(VENV)/.deep
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python benchmarks/validate.py $(ONLY)
