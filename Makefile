PYTHON ?= python3
CORES ?= all
CONFIG ?=
# A folder with the real data that `bench` and `check` read; see docs/performance.md.
DATA ?=
BENCH ?=

BIN := .venv/bin
INSTALL := -m pip install --quiet --disable-pip-version-check --no-deps
PIP := $(BIN)/python $(INSTALL)

.PHONY: run test install bench check lint docs pins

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

# Needs uv. Rewrites the pinned files from pyproject.toml.
PIN := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate
without_cuda = grep -Ev '^(nvidia-|cuda-|triton)' $(1) > $(1).new && mv $(1).new $(1)
pins:
	$(PIN) pyproject.toml --output-file envs/core.txt
	$(PIN) pyproject.toml --extra torch --constraint envs/core.txt --output-file envs/torch.txt
	$(call without_cuda,envs/torch.txt)
	for extra in catboost lightgbm; do \
		$(PIN) pyproject.toml --extra $$extra --constraint envs/core.txt --output-file envs/$$extra.txt; done
	$(PIN) pyproject.toml --all-extras --constraint envs/torch.txt --output-file envs/dev.txt
	$(call without_cuda,envs/dev.txt)
	$(PIN) --group alibi --output-file envs/alibi.txt

.venv/core.installed: envs/core.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "xai-audit needs Python 3.11 or newer: run make with PYTHON=python3.11")'
	@echo "Installing into .venv; this happens once."
	$(PYTHON) -m venv .venv
	$(PIP) --requirement envs/core.txt
	$(PIP) --editable .
	@touch $@

# torch pins its own CUDA libraries, which differ by platform, so this one is not --no-deps.
.venv/torch.installed: envs/torch.txt .venv/core.installed
	@echo "Installing torch and transformers into .venv; this happens once."
	$(filter-out --no-deps,$(PIP)) --requirement $<
	@touch $@

.venv/dev.installed: .venv/torch.installed

.venv/%.installed: envs/%.txt .venv/core.installed
	$(PIP) --requirement $<
	@touch $@

.venv-%/installed: envs/%.txt
	@echo "Installing into $(@D); this happens once."
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python $(INSTALL) --requirement $<
	@touch $@
