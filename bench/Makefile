# `make bench` in the repository's root runs every timing here; docs/performance.md says what they need.
MAMBA ?= micromamba
PYTHON = .env/bin/python

.PHONY: all lint
all: .env
	go run ./cmd/commands ../bin/hsdiff
	$(PYTHON) vmf.py
	$(PYTHON) networks.py
	$(PYTHON) loading.py
	$(PYTHON) scaling.py
	$(PYTHON) shards.py
	$(PYTHON) cluster.py
	$(PYTHON) metrics.py
	$(PYTHON) extractors.py accuracy
	$(PYTHON) variants.py
	$(PYTHON) quality.py

.env: environment.yml
	$(MAMBA) create --yes --quiet --prefix $(CURDIR)/$@ --file $<
	touch $@

lint: .work/linters
	$</bin/ruff check
	$</bin/ruff format --check
	$</bin/mypy .

.work/linters:
	$(MAMBA) create --yes --quiet --prefix $(CURDIR)/$@ --channel conda-forge --override-channels ruff mypy
