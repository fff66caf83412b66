PYTHON ?= python3
BIN := .venv/bin

BUILDAH := buildah --storage-driver vfs
# What rests most on the libraries: reading files and databases, whole runs, and what they write.
LOWEST_TESTS := tests/config tests/inputs/test_reading.py tests/inputs/test_other_sources.py tests/inputs/test_files.py \
	tests/inputs/test_dates.py tests/inputs/test_numbers.py tests/results/test_bulk.py tests/results/test_schema.py \
	tests/demand/test_holidays.py tests/project/test_api.py tests/forecasting/test_quantile_models.py \
	tests/job/test_announcing.py tests/job/test_cluster.py tests/report/test_spreadsheets.py tests/report/test_terminal.py
# SQLAlchemy 2.0 spells the scripts otherwise, and on SQLite takes %(a)s in a column's name for a parameter.
LOWEST_CHOICE := not postgresql and not mysql and not scripts_for_admin and not names_need_quoting and not killed
# What MySQL does otherwise than MariaDB: types, logins, rights, settings and changes to tables.
MYSQL_TESTS := tests/results tests/job/test_server_settings.py tests/job/test_databases.py \
	tests/inputs/test_reading.py tests/inputs/test_other_sources.py tests/inputs/test_import.py \
	tests/report/test_databases.py

.PHONY: demo test test-lowest test-mysql lint benchmark image base-image wheels

demo: .venv/.installed
	$(BIN)/restock demo

test: .venv/.installed-dev
	PATH="$$PATH:$(CURDIR)/.venv/gecko/bin" $(BIN)/pytest -n auto --dist worksteal

test-lowest: .venv/lowest/.installed
	.venv/lowest/bin/python -m pytest -n auto --dist worksteal -k "$(LOWEST_CHOICE)" \
		-W "error:The default of observed:FutureWarning" $(LOWEST_TESTS)

test-mysql: .venv/.installed-dev .venv/mysql/bin/mysqld
	.ci/with-mysql .venv/mysql $(BIN)/pytest -n auto --dist worksteal -k "mysql and not postgresql" $(MYSQL_TESTS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/.installed-dev .venv/peer/.installed
	$(BIN)/python -m benchmarks --peer .venv/peer/bin/python $(ARGS)

# Builds the image and runs the demo in it. Given BASE, and WHEELS as a folder, it needs no registry:
#   make base-image wheels && make image BASE=localhost/restock-base WHEELS=build/wheels
# That takes root, buildah and debootstrap.
image:
	$(BUILDAH) build --isolation chroot --format docker --tag restock $(if $(BASE),--build-arg BASE=$(BASE)) \
		$(if $(WHEELS),--volume "$(abspath $(WHEELS)):/wheels:ro" --build-arg "PIP_OPTIONS=--no-index --find-links /wheels") .
	container=$$($(BUILDAH) from --pull-never localhost/restock) && trap '$(BUILDAH) rm "$$container"' EXIT && \
		$(BUILDAH) run --isolation chroot --env RESTOCK_CONFIG=/data/restock-demo/config.yaml "$$container" -- \
		sh -c "restock demo && restock run && restock status"

base-image:
	container=$$($(BUILDAH) from scratch) && trap '$(BUILDAH) rm "$$container"' EXIT && \
		debootstrap --variant=minbase --include=python3-venv,libgomp1 bookworm "$$($(BUILDAH) mount "$$container")" && \
		$(BUILDAH) config --env PATH=/usr/sbin:/usr/bin:/sbin:/bin "$$container" && \
		$(BUILDAH) commit "$$container" restock-base

# PYTHON must be of the base's version.
wheels:
	$(PYTHON) -m pip download --quiet --only-binary :all: --dest $(or $(WHEELS),build/wheels) hatchling ".[postgresql,mysql]"

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[dev]"
	touch $@

.venv/lowest/.installed: .venv/.installed-dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/lowest
	$(BIN)/uv pip install --quiet --python .venv/lowest --resolution lowest-direct --editable ".[postgresql,mysql,duckdb,dask]"
	$(BIN)/uv pip install --quiet --python .venv/lowest hypothesis openpyxl pytest pytest-xdist selenium
	touch $@

.venv/mysql/bin/mysqld: | $(BIN)/python
	micromamba create --quiet --yes --prefix "$(CURDIR)/.venv/mysql" --channel conda-forge mysql-server=8.4

.venv/gecko/bin/geckodriver: | $(BIN)/python
	micromamba create --quiet --yes --prefix "$(CURDIR)/.venv/gecko" --channel conda-forge geckodriver

.venv/peer/.installed: | $(BIN)/python
	$(PYTHON) -m venv .venv/peer
	.venv/peer/bin/python -m pip install --quiet --disable-pip-version-check mlforecast lightgbm
	touch $@
