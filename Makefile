PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LOCK := $(BIN)/uv pip compile --quiet --universal --generate-hashes --no-header --python-version 3.11

ENGINE ?= podman
VERSION := $(shell sed -n 's/^__version__ = "\(.*\)"/\1/p' app/wavegate/__init__.py)

.PHONY: image components demo practice test coverage lint benchmark sweep installs picture generate lock clean

# The tests' servers and tools are written in Go, and CPU is scarcer than memory.
test coverage sweep: export GOGC = 300

demo: $(VENV)/ready
	@$(BIN)/python -m lab.demo

# make image IMAGE=registry.example.com/wavegate [INTO=../gitops/wavegate]
image:
	$(if $(IMAGE),,$(error Name the image, without a tag: make image IMAGE=registry.example.com/wavegate))
	$(ENGINE) build --tag "$(IMAGE):$(VERSION)" $(BUILD_ARGS) .
	$(ENGINE) push $(PUSH_ARGS) "$(IMAGE):$(VERSION)"
	$(if $(INTO),@$(MAKE) --no-print-directory components)

components: $(VENV)/ready
	$(if $(and $(IMAGE),$(INTO)),,$(error Name the image and the folder: make components IMAGE=... INTO=...))
	@$(BIN)/wavegate init "$(INTO)" --image "$(IMAGE)"

practice: $(VENV)/ready
	@$(BIN)/python -m lab.practice

test: $(VENV)/ready
	$(BIN)/pytest --numprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)

coverage: $(VENV)/ready
	$(BIN)/coverage erase
	$(BIN)/coverage run -m pytest --numprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)
	$(BIN)/coverage combine --quiet
	$(BIN)/coverage report

lint: $(VENV)/ready
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# make benchmark BASELINE=path/to/bash-approver.yaml
benchmark: $(VENV)/ready
	$(BIN)/python -m benchmarks.hook $(BASELINE) $(ARGS)

benchmark-%: $(VENV)/ready
	$(BIN)/python -m benchmarks.$* $(ARGS)

sweep: $(VENV)/ready
	$(BIN)/python -m lab.sweep $(ARGS)

installs: $(VENV)/ready
	$(BIN)/python -m lab.installs

picture: $(VENV)/ready
	$(BIN)/python -m lab.picture > docs/demo.svg

generate: $(VENV)/ready
	$(BIN)/python -m lab.generate

lock: $(VENV)/ready
	$(BIN)/python -m pip install --quiet uv
	$(LOCK) pyproject.toml --extra drivers -o requirements/runtime.txt
	$(LOCK) --group build -o requirements/build.txt
	$(LOCK) pyproject.toml --extra drivers --group test --group lint --constraint requirements/runtime.txt -o requirements/dev.txt

clean:
	rm -rf $(VENV) .lab

$(VENV)/ready: pyproject.toml requirements/dev.txt
	@echo "Setting up $(VENV) (once)"
	@$(PYTHON) lab/bootstrap.py $(VENV)
	@$(BIN)/python -m pip install --quiet --require-hashes --requirement requirements/dev.txt
	@$(BIN)/python -m pip install --quiet --no-deps --editable .
	@touch $@
