PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint optional installs

demo: .venv/installed
	$(BIN)/polyad demo

test: .venv/installed-dev
	$(BIN)/pytest -rs --numprocesses 2 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

installs:
	for source in wheel git; do for python in python3.11 python3.13; do for extra in "" all; do \
		.ci/install $$source $$python $$extra || exit; done; done; done

# What a few tests need, and skip without: lambeq, and spaCy's pipelines from conda-forge.
optional: .venv/installed-dev
	$(BIN)/python -m pip install --quiet torch==2.13.0 lambeq==0.5.0
	micromamba create --quiet -y -p "$(CURDIR)/.venv/pipelines" -c conda-forge --no-deps \
		spacy-model-en_core_web_sm spacy-model-de_core_news_sm
	dirname "$$(find "$(CURDIR)/.venv/pipelines" -type d -name en_core_web_sm -prune)" \
		> "$$($(BIN)/python -c 'import site; print(site.getsitepackages()[0])')/pipelines.pth"
	$(BIN)/python -c "import de_core_news_sm, en_core_web_sm"

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e ".[dev]"
	touch $@
