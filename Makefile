PYTHON ?= $(or $(shell command -v python$(file <.python-version)),python3)
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable
PACKAGING := pyproject.toml requirements.txt constraints.txt

# Set by another environment's ROS wheels, it would keep this one's from finding their libraries.
unexport _ROS_WHEELS_BOOTSTRAP_COMPLETE

.PHONY: run install test test-slow lint benchmarks

run: .venv/.play .venv/.compiled
	$(BIN)/goalie sim --shots 20

install: .venv/.all .venv/.compiled

# The real-time tests have the machine to themselves.
define run_tests
@$(BIN)/python -m compileall -q goalie src
OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -m '$1 and not realtime' --numprocesses 3 --dist loadfile
$(BIN)/pytest -m '$1 and realtime'
endef

test: lint
	$(call run_tests,not slow)

test-slow: install
	$(call run_tests,slow)

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

benchmarks: install
	$(INSTALL) '.[benchmarks]'
	$(BIN)/python -m benchmarks $(ONLY)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.play: $(PACKAGING) | $(BIN)/pip
	@echo "Installing what play needs into .venv"
	$(INSTALL) '.[ros]'
	@touch $@

.venv/.all: $(PACKAGING) | $(BIN)/pip
	@echo "Installing everything into .venv"
	$(INSTALL) '.[ros,train,gpio,mujoco,sb3,ray,dev]'
	@touch $@ .venv/.play

# Numba's cache does not notice a change to a function in another file.
.venv/.compiled: $(wildcard src/goalie_core/goalie_core/*.py src/goalie_sim/goalie_sim/*.py) | $(BIN)/pip
	@find src goalie -name '*.nb[ic]' -delete
	@touch $@
