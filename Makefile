PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
KERNELS := $(wildcard $(addprefix sklearn_rank/_kernels/*.,pyx pxd h))
ONE_THREAD := env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE TQDM_DISABLE=1 \
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 RAYON_NUM_THREADS=1

.PHONY: demo test lint docs bench clean

demo: $(VENV)/.built
	$(BIN)/sklearn-rank demo

test: $(VENV)/.dev
	$(BIN)/python -m pytest -q -n auto --maxprocesses 4 --dist loadgroup

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: $(VENV)/.docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --jobs auto docs build/site

bench: $(VENV)/.bench
	$(ONE_THREAD) $(BIN)/python -m benchmarks.speed $(ONLY)

clean:
	rm -rf $(VENV) build docs/reference *.egg-info sklearn_rank/_kernels/*.so

$(VENV)/.built: pyproject.toml setup.py $(KERNELS)
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# An extra's requirements are installed by name, since installing ".[extra]" would compile the kernels again.
$(VENV)/.dev $(VENV)/.docs $(VENV)/.bench: $(VENV)/.%: $(VENV)/.built
	$(BIN)/python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["optional-dependencies"]["$*"], sep="\n")' > $@.txt
	$(BIN)/python -m pip install --quiet --requirement $@.txt
	touch $@
