# An older Go fetches this toolchain by itself.
export GOTOOLCHAIN = go1.27.3
export CGO_ENABLED = 0

GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

# CPUs without our kernels run on GoMLX's own backend, which is many times faster with this experiment.
ifneq ($(shell GOTOOLCHAIN=$(GOTOOLCHAIN) go env GOARCH),amd64)
export GOEXPERIMENT = simd
endif

TARGETS ?= $(foreach arch,amd64 arm64,linux-$(arch) linux-$(arch)-static darwin-$(arch) windows-$(arch))

.PHONY: build demo test lint bench dist dist-check gpu-check

build:
	go build -o bin/hsdiff ./cmd/hsdiff

demo: build
	bin/hsdiff demo --force

test:
	go test ./...

lint:
	go vet ./...
	$(GOLANGCI_LINT) run

bench: build
	$(MAKE) -C bench

dist:
	release/dist.sh $(TARGETS)

dist-check:
	release/check.sh

# The bundle keeps the layout of the repository, which is where the scripts look for the programs.
gpu-check: BUNDLE = bin/hsdiff-gpu-check
gpu-check:
	rm -rf $(BUNDLE)
	GOOS=linux go build -trimpath -o $(BUNDLE)/bin/hsdiff ./cmd/hsdiff
	GOOS=linux go build -trimpath -o $(BUNDLE)/bench/.work/networks ./bench/cmd/networks
	cp bench/gpu.py bench/networks.py bench/twin.py bench/common.py $(BUNDLE)/bench
	cp LICENSE docs/gpu.md $(BUNDLE)
	cp bench/gpu-check.sh $(BUNDLE)/run
	tar -czf $(BUNDLE).tar.gz -C bin hsdiff-gpu-check
	rm -r $(BUNDLE)
