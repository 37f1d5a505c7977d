# `run` and `test` install PoCL if the machine has no OpenCL device.

TARGET := $(or $(CARGO_TARGET_DIR),target)
KERNLIT := $(TARGET)/debug/kernlit

.PHONY: run test test-windows check-systems check-apple-arm check-install check-fuzz check-scripts

run:
	cargo build --locked
	@scripts/ensure-device "$(KERNLIT)"
	"$(KERNLIT)" run tests/cl --junit target/junit.xml

# The tests that crash and hang on purpose need PoCL, whatever other devices there are.
test:
	cargo test --workspace --locked --no-run
	@scripts/ensure-device "$(KERNLIT)" "Portable Computing Language"
	cargo test --workspace --locked

# Builds for Windows, and runs that under Wine on PoCL. On Debian it installs what it needs,
# given Rust and micromamba.
test-windows:
	scripts/build-for-wine
	WINEPREFIX="$(CURDIR)/target/windows/wine" WINEDEBUG=-all wineboot --init >/dev/null 2>&1
	cargo test --locked --test windows

# Compiles for other systems, with the oldest Rust that Cargo.toml promises. Without a linker for
# Arm, the recorder is compiled but not linked, and the build warns of that.
check-systems: export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER = true
check-systems:
	RUSTFLAGS="-D warnings" scripts/cross-rust cargo check --locked --target aarch64-unknown-linux-gnu \
		--target x86_64-apple-darwin --target x86_64-pc-windows-msvc

# That Rust has no standard library for Apple's Arm, and checking it from its source is slow.
check-apple-arm:
	RUSTC_BOOTSTRAP=1 scripts/cross-rust cargo check --locked -Zbuild-std --target aarch64-apple-darwin

# Installs from the packages and from a git URL, and tries both outside the checkout.
check-install:
	scripts/check-install

# The fuzz targets are a workspace of their own, so no other check sees them. Their lock file starts
# from the project's, and the last line lints the library's own code for them.
check-fuzz:
	cp Cargo.lock fuzz/Cargo.lock
	cargo fmt --manifest-path fuzz/Cargo.toml --check
	RUSTFLAGS="--cfg fuzzing" cargo clippy --manifest-path fuzz/Cargo.toml \
		--target-dir "$(TARGET)/fuzz" --no-default-features -- -D warnings
	cargo clippy --lib --locked -- --cfg fuzzing -D warnings

# Needs shellcheck, ruff, mypy and pytest on PATH. `.ci/run` installs them under target/linters.
check-scripts:
	shellcheck .ci/run scripts/*
	ruff format --no-cache --config bench/ruff.toml --check bench integrations
	ruff check --no-cache --config bench/ruff.toml bench integrations
	mypy --strict --cache-dir "$(TARGET)/mypy" bench/*.py integrations/*.py
