# The Python of an earlier install, or else the first of these that is new enough.
IS_NEW = -c 'import sys; sys.exit(sys.version_info < (3, 14))'
CANDIDATES = .venv/bin/python python$(shell cat .python-version) python3 python3.15
PYTHON ?= $(shell for p in $(CANDIDATES); do $$p $(IS_NEW) 2> /dev/null && echo $$p && break; done)
CORES ?= all
CONFIG ?=
# A folder with the real data that `bench` and `check` read; see docs/performance.md.
DATA ?=
BENCH ?=
# For the environment of an old model, which some tests and a benchmark use if it is there.
OLD_PYTHON ?= python3.9

BIN := .venv/bin
UV_VERSION := 0.14.0
# The system's certificates, which a proxy may have added to. pip reads those too.
UV := $(BIN)/uv --quiet --system-certs
# Compiled now, or else each job would do that again where Python may not write its bytecode.
INSTALL := $(UV) pip install --compile-bytecode --python $(BIN)/python

.PHONY: run test install bench check lint docs dag pins

run: .venv/core.installed
	@for target in $$($(BIN)/xai-audit installs $(if $(CONFIG),"$(CONFIG)")); do \
		$(MAKE) --silent $$target || exit; done
	@$(BIN)/xai-audit run $(if $(CONFIG),"$(CONFIG)") --cores $(CORES)

test: install
	$(BIN)/pytest --numprocesses auto --dist worksteal

install: .venv/dev.installed .venv-alibi/installed

bench: install
	PYTHONPATH=tests $(BIN)/python -m benchmarks $(if $(DATA),--data "$(DATA)") $(BENCH)

check: install
	$(BIN)/python tests/check_published.py $(if $(DATA),"$(DATA)")

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint

docs: .venv/dev.installed
	$(BIN)/python -m xai_audit.config.manual > config/README.md

dag: .venv/core.installed
	$(BIN)/snakemake --rulegraph --forceall | dot -Tsvg -Grankdir=LR > docs/dag.svg

# Rewrites the files in envs/ from pyproject.toml, with the latest release of each library.
# They leave out CUDA: XGBoost needs it only across GPUs, and torch names its own by platform.
pin = $(BIN)/uv --system-certs pip compile --universal --python $(BIN)/python --python-version 3.14 --no-header \
	--no-annotate $(2) | grep -Ev '^(nvidia-|cuda-|triton)' > envs/$(1).new && mv envs/$(1).new envs/$(1).txt
# Snakemake copies only the YAML file, so that must hold the pins itself.
conda = { printf 'channels: [conda-forge]\ndependencies:\n  - python=%s\n  - pip\n  - pip:\n' \
	"$$(cat .python-version)"; sed 's/^/      - /' envs/$(1).txt; } > envs/$(1).yaml
pins: $(BIN)/uv
	$(call pin,core,pyproject.toml)
	$(call pin,torch,pyproject.toml --extra torch --constraint envs/core.txt)
	$(call pin,catboost,pyproject.toml --extra catboost --constraint envs/core.txt)
	$(call pin,lightgbm,pyproject.toml --extra lightgbm --constraint envs/core.txt)
	$(call pin,dev,pyproject.toml --all-extras --constraint envs/torch.txt)
	$(call pin,alibi,--group alibi)
	$(call conda,core)
	$(call conda,torch)

$(BIN)/uv:
	@$(or $(PYTHON),false) $(IS_NEW) 2> /dev/null || { echo "xai-audit needs Python 3.14 or newer." \
		"Install one, or name it, as in: make run PYTHON=/opt/bin/python3.14" >&2; exit 1; }
	@! test -e $(BIN)/python || $(BIN)/python $(IS_NEW) || \
		{ echo ".venv holds an older Python. Remove that folder, and run make again." >&2; exit 1; }
	@command -v $(firstword $(CC)) > /dev/null || { echo "xai-audit needs a C compiler, such as" \
		"gcc, to build a library that Snakemake uses. Install one, or name it with CC=." >&2; exit 1; }
	@$(PYTHON) -c 'import os, sys, sysconfig; os.path.exists(sysconfig.get_path("include") + "/Python.h") \
		or sys.exit("xai-audit needs the headers of this Python, as in a package named python3-dev.")'
	@echo "Installing into .venv; this happens once."
	@test -e $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check uv==$(UV_VERSION)

.venv/core.installed: envs/core.txt pyproject.toml | $(BIN)/uv
	@$(INSTALL) --no-deps --requirement envs/core.txt --editable .
	@$(BIN)/python -m compileall -q workflow_scripts
	@touch $@

.venv/torch.installed: envs/torch.txt .venv/core.installed
	@echo "Installing torch and transformers into .venv; this happens once."
	@$(INSTALL) --requirement $<
	@touch $@

.venv/dev.installed: .venv/torch.installed

.venv/%.installed: envs/%.txt .venv/core.installed
	@$(INSTALL) --no-deps --requirement $<
	@touch $@

WITH = $(BIN)/python
.venv-old/installed: WITH = $(OLD_PYTHON)

.venv-%/installed: envs/%.txt | $(BIN)/uv
	@echo "Installing into $(@D); this happens once."
	@$(UV) venv --clear --python $(WITH) $(@D)
	@$(UV) pip install --compile-bytecode --python $(@D) --no-deps --requirement $<
	@touch $@
