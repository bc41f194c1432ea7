PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
ISOLATED := unshare --map-root-user --net $(BIN)/python -m tests.support.loopback_only

.PHONY: demo test test-slow test-kubernetes test-node lint sweep bench helm-charts rehearsals argo-cd argo-cd-sweep flux-sweep capture-sweep recording bundle pins clean

demo: $(READY)
	$(BIN)/gitops-tui demo

test: lint
	$(BIN)/python scripts/fetch_tools.py
	$(BIN)/python -m tests.helm.helm3
	$(BIN)/pytest -q -n 3 --dist worksteal -m "not slow" $(ARGS)

test-slow: $(READY)
	$(BIN)/python scripts/fetch_tools.py
	$(BIN)/pytest -q -n 2 --dist worksteal -m slow $(ARGS)

test-kubernetes: $(READY)
	TEST_KUBERNETES=$(or $(VERSION),1.25) $(BIN)/pytest -q $(or $(ARGS),tests/sync tests/plan tests/prune tests/approval)

# As root on Debian. The node and its control plane get a network that has loopback alone.
test-node: $(READY)
	command -v qemu-system-x86_64 && command -v ip || { apt-get update -q && apt-get install -qy --no-install-recommends qemu-system-x86 iproute2; }
	$(BIN)/python scripts/fetch_tools.py
	$(BIN)/python -m tests.node.image
	TEST_NODE=1 unshare --net sh -c 'ip link set lo up && exec "$$@"' - $(BIN)/pytest -v --timeout 600 $(or $(ARGS),tests/node)

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

sweep: $(READY)
	$(BIN)/python scripts/fetch_tools.py
	SWEEP_MINUTES=$(or $(MINUTES),20) $(BIN)/pytest -q -s --timeout 0 tests/sweeps tests/faults $(ARGS)

bench: $(READY)
	$(BIN)/python -m tests.bench.cluster
	$(BIN)/python -m tests.bench.applications
	$(BIN)/python scripts/fetch_tools.py
	unshare --map-root-user --net $(BIN)/python -m tests.bench.watcher
	unshare --map-root-user --net $(BIN)/python -m tests.bench.watcher --count 1000 --rounds 1 --no-peer
	$(BIN)/python -m tests.bench.build
	$(BIN)/python -m tests.bench.diff
	$(BIN)/python -m tests.bench.console

helm-charts: $(READY)
	CHECKOUTS=$(CHECKOUTS) $(BIN)/pytest -v tests/helm/public_charts.py $(ARGS)

rehearsals: $(READY)
	$(BIN)/python scripts/fetch_tools.py
	CHECKOUTS=$(CHECKOUTS) $(ISOLATED) -q -s tests/sandbox/public_projects.py $(ARGS)

argo-cd: $(READY)
	$(BIN)/python scripts/fetch_tools.py
	$(ISOLATED) -q $(or $(ARGS),tests/argo_cd)

argo-cd-sweep: $(READY)
	$(BIN)/python scripts/fetch_tools.py
	SWEEP_MINUTES=$(or $(MINUTES),20) $(ISOLATED) -q -s tests/argo_cd/test_differential.py

flux-sweep: $(READY)
	SWEEP_MINUTES=$(or $(MINUTES),20) $(BIN)/pytest -q -s --timeout 0 tests/expand/test_flux_differential.py

capture-sweep: $(READY)
	$(BIN)/python scripts/fetch_tools.py
	SWEEP_MINUTES=$(or $(MINUTES),10) $(BIN)/pytest -q -s --timeout 0 tests/edit/test_random_captures.py

recording: $(READY)
	$(BIN)/python scripts/record_demo.py

bundle: $(READY)
	$(BIN)/python scripts/bundle.py dist

pins:
	$(PYTHON) scripts/make_venv.py .venv/pins
	.venv/pins/bin/python -m pip install --quiet --upgrade '.[dev]'
	.venv/pins/bin/python -m pip freeze --exclude gitops-tui > requirements-dev.txt
	rm -rf .venv/pins

clean:
	rm -rf .venv dist .mypy_cache .ruff_cache .pytest_cache .import_linter_cache .hypothesis

$(READY): pyproject.toml requirements-dev.txt
	$(PYTHON) scripts/make_venv.py .venv
	$(BIN)/python -m pip install --quiet --constraint requirements-dev.txt --editable '.[dev]'
	touch $@
