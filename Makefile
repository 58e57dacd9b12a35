PYTHON ?= python3
BIN := .venv/bin
KERNELS := $(wildcard mfistream/kernels/*/*.py mfistream/kernels/*/*.pxd)

.PHONY: demo test lint bench paper soak docs clean

demo: .venv/installed
	$(BIN)/mfistream gen T5.I4.D1000K | $(BIN)/mfistream mine --window 20000 --support 0.001 --every 1000 \
		--stats -o build/demo.txt --format fimi
	@head -n 6 build/demo.txt
	$(BIN)/mfistream mine data/baskets.csv --top 8 --min-size 2

test: .venv/test
	$(BIN)/pytest -q -n auto
	for build in $$($(BIN)/python -c 'from mfistream.kernels import usable_builds; print(*usable_builds()[1:])'); do \
		echo "$$build:"; MFISTREAM_BUILD=$$build $(BIN)/pytest -q -n auto tests/library || exit 1; \
	done

lint: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/bench
	MFISTREAM_BUILD=$${MFISTREAM_BUILD:-avx2} $(BIN)/python -m scripts.bench $(ROWS)

paper: .venv/bench
	$(BIN)/python -m scripts.paper

soak: .venv/test
	$(BIN)/python -m scripts.soak
	KILLS=200 $(BIN)/pytest -q --timeout 0 tests/command/test_state.py -k kills

docs: .venv/test
	$(BIN)/python -m scripts.reference > docs/reference/options.md
	$(BIN)/python -m scripts.examples
	$(BIN)/python -m scripts.picture

clean:
	rm -rf .venv build dist *.egg-info mfistream/kernels/builds

.venv/installed: pyproject.toml setup.py $(KERNELS)
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	$(BIN)/python -m compileall -q mfistream
	mkdir -p build
	touch $@

.venv/test .venv/bench: .venv/%: .venv/installed
	$(BIN)/python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["optional-dependencies"]["$*"], sep="\n")' > $@.txt
	$(BIN)/pip install --quiet --disable-pip-version-check --requirement $@.txt
	touch $@
