# `make help` lists the targets; docs/install.md explains them.

PREFIX ?= /usr/local
CARGO_TARGET_DIR ?= target
SAMPLE ?= 300
SEED ?= 1
# Paths reach the recipes through the environment, where spaces and quotes are harmless.
export PREFIX LIBDIR DESTDIR CARGO_TARGET_DIR
# A dollar in the image's name is text too. Inner makes get their variables from the environment.
override IMAGE := $(value IMAGE)
export IMAGE
MAKEOVERRIDES =

# Tests and examples use the product as users do: installed, here under build/prefix.
STAGE = "$$PWD/build/prefix"
INSTALL_IN_STAGE = PREFIX=$(STAGE) LIBDIR= DESTDIR= scripts/install.sh --quiet
EXAMPLES = PKG_CONFIG_PATH=$(STAGE)/lib/pkgconfig:"$$PKG_CONFIG_PATH" \
	$(MAKE) --no-print-directory -C examples OUT=../build/examples
ON_POCL = scripts/on-pocl.sh
STRICT = -fsyntax-only -Iinclude -Wall -Wextra -Wpedantic -Werror

ifeq ($(shell uname),Darwin)
FEATURES = --features install-name
endif

# With this stamp up to date, `sudo make install` does not need root to have Rust.
BUILT = $(CARGO_TARGET_DIR)/release/up-to-date
SOURCES = Cargo.toml Cargo.lock build.rs $(shell find src kernels bench/*.txt)

.PHONY: all help demo examples install uninstall stage deb crate dist windows macos arm bench \
	test test-fused test-devices test-offline test-offline-quick \
	test-packaging test-clients test-clients-quick \
	test-windows test-arm mpi build-mpi install-mpi stage-mpi test-mpi bench-mpi lint clean
.NOTPARALLEL:

all: $(BUILT) ## build the libraries and the clfft tool

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-19s %s\n", $$1, $$2 }' Makefile

$(BUILT): $(SOURCES)
	@scripts/need.sh build
	cargo build --release --locked $(FEATURES)
	@touch $@

demo: ## set up, build and low-pass filter IMAGE=file, or a generated picture
	@scripts/need.sh build cmake driver examples
	@$(MAKE) --no-print-directory stage
	@$(EXAMPLES) -s ../build/examples/lowpass
	@build/examples/lowpass -o build/lowpass.png $${IMAGE:+"$$IMAGE"}

examples: stage ## build and run the C and C++ examples
	@scripts/need.sh driver examples c++
	@$(EXAMPLES) run

install: all ## install under PREFIX=/usr/local (also LIBDIR=, DESTDIR=)
	@scripts/need.sh cmake
	@scripts/install.sh

uninstall: ## undo an install, given the same variables
	@scripts/need.sh cmake
	@scripts/install.sh --undo

stage: all
	@scripts/need.sh cmake
	@$(INSTALL_IN_STAGE)

mpi: build-mpi install-mpi ## build libclFFT_mpi, and install it with libclFFT (PREFIX=, MPICC=)

build-mpi: stage
	@scripts/need.sh build mpi
	mpi/run.sh build $(STAGE)

install-mpi:
	@WITH_MPI=1 scripts/install.sh

stage-mpi: build-mpi
	@WITH_MPI=1 $(INSTALL_IN_STAGE)

deb: all ## build a Debian package that stands in for libclfft2 and libclfft-dev
	@scripts/need.sh cmake deb
	@scripts/deb.sh build

crate: ## build the source package, and check that it compiles
	@scripts/need.sh build
	cargo package --locked

dist: ## build a tarball for x86-64 Linux with glibc 2.17 or later
	scripts/cross.sh glibc-2.17 scripts/pack.sh

windows: ## build a zip for x86-64 Windows
macos: ## build a tarball for arm64 macOS
arm: ## build a tarball for aarch64 Linux
windows macos arm:
	scripts/cross.sh $@ scripts/pack.sh

bench: all ## time this library and its peers (CASES="case ...", ARGS="option ...")
	@scripts/need.sh driver pip fftw
	bench/get-peers.sh build/peers
	"$$CARGO_TARGET_DIR/release/clfft" bench --peers build/peers $(ARGS) $(CASES)

bench-mpi: stage-mpi ## time libclFFT_mpi against FFTW-MPI on two ranks
	@scripts/need.sh driver examples fftw-mpi
	mpi/run.sh bench $(STAGE)

test: ## set up and run the Rust and C tests on PoCL
	@scripts/need.sh build cmake pocl examples c++ test
	$(ON_POCL) cargo test --locked --no-fail-fast
	$(ON_POCL) $(MAKE) --no-print-directory examples
	$(ON_POCL) capi-tests/run.sh $(STAGE)

test-mpi: stage-mpi ## run libclFFT_mpi on 1 to 6 ranks on PoCL (MPICC=, MPIEXEC=)
	@scripts/need.sh pocl examples test
	$(ON_POCL) mpi/run.sh test $(STAGE)

test-fused: ## run corner cases, and the kernels that only NVIDIA gets, on Oclgrind
	@scripts/need.sh build
	PLANS_TIMEOUT=120 scripts/other-devices.sh oclgrind \
		cargo test --locked --test random_plans -- --include-ignored fused_kernels corner_cases

test-devices: ## run the random plans on Intel's CPU runtime, rusticl and Oclgrind
	@scripts/need.sh build
	scripts/other-devices.sh intel
	scripts/other-devices.sh rusticl
	scripts/other-devices.sh oclgrind

test-offline: all ## compile other GPUs' kernels with their vendors' compilers (SEED=1)
	tests/offline/run.sh "$$CARGO_TARGET_DIR/release/clfft" --seed $(SEED)

test-offline-quick: all ## the same for a sample of them
	tests/offline/run.sh "$$CARGO_TARGET_DIR/release/clfft" --seed $(SEED) --sample 12

test-packaging: all ## check the installed tree and the packages as their users do
	@scripts/need.sh pocl examples c++ cmake deb
	$(ON_POCL) tests/packaging/run.sh

test-windows: windows ## run the C tests (TESTS=pattern), examples and tool from the zip, under Wine
	@scripts/need.sh pocl wine
	$(ON_POCL) scripts/cross.sh windows tests/platforms/windows.sh

test-arm: arm ## run the examples and random plans (PLANS_COUNT=12) for aarch64, under QEMU
	@scripts/need.sh qemu
	scripts/cross.sh arm tests/platforms/arm.sh

test-clients-quick: stage ## run Debian's clFFT-client, gpyfft and ufo on this library, and our headers on clFFT
	@scripts/need.sh driver clients
	tests/clients/programs.sh $(STAGE)/lib
	capi-tests/run.sh --mixed

test-clients: test-clients-quick ## the same, then clFFT's own suite (SAMPLE=300, SEED=1)
	@scripts/need.sh c++ fftw suite
	tests/clients/build-suite.sh $(STAGE) build/suite
	tests/clients/run-suite.sh -n $(SAMPLE) -s $(SEED) $(STAGE)/lib build/suite

lint: ## check the Rust, shell, Python and example code
	@scripts/need.sh build examples c++ lint mpi
	cargo fmt --check
	cargo fmt --check --manifest-path fuzz/Cargo.toml
	cargo fmt --check --manifest-path mpi/Cargo.toml
	cargo clippy --locked --all-targets -- -D warnings
	cargo clippy --release --locked --manifest-path mpi/Cargo.toml \
		--target-dir "$$CARGO_TARGET_DIR/mpi" -- -D warnings
	@# Nothing is linked, so libFuzzer need not be compiled.
	CUSTOM_LIBFUZZER_PATH=./libnone.a cargo clippy --manifest-path fuzz/Cargo.toml -- -D warnings
	git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck -x
	git ls-files -z '*.py' | xargs -0 flake8 --max-line-length 100
	$(CC) -std=c99 $(STRICT) examples/*.c
	$(CXX) -std=c++11 $(STRICT) examples/*.cpp

clean: ## remove everything that was built or downloaded
	cargo clean
	rm -rf build
