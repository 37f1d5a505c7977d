# `run` and `test` install PoCL if the machine has no OpenCL device.

TARGET := $(or $(CARGO_TARGET_DIR),target)
KERNLIT := $(TARGET)/debug/kernlit

.PHONY: run test check-fuzz check-scripts

run:
	cargo build --locked
	@scripts/ensure-device "$(KERNLIT)"
	"$(KERNLIT)" run tests/cl --junit target/junit.xml

# The tests that crash and hang on purpose need PoCL, whatever other devices there are.
test:
	cargo test --workspace --locked --no-run
	@scripts/ensure-device "$(KERNLIT)" "Portable Computing Language"
	cargo test --workspace --locked

# The fuzz targets are a workspace of their own, so no other check sees them. Their lock file starts
# from the project's, and the last line lints the library's own code for them.
check-fuzz:
	cp Cargo.lock fuzz/Cargo.lock
	cargo fmt --manifest-path fuzz/Cargo.toml --check
	RUSTFLAGS="--cfg fuzzing" cargo clippy --manifest-path fuzz/Cargo.toml \
		--target-dir "$(TARGET)/fuzz" --no-default-features -- -D warnings
	cargo clippy --lib --locked -- --cfg fuzzing -D warnings

# Needs shellcheck, ruff and mypy on PATH. `.ci/run` installs them under target/linters.
check-scripts:
	shellcheck .ci/run scripts/*
	ruff format --no-cache --check bench
	ruff check --no-cache bench
	mypy --strict --cache-dir "$(TARGET)/mypy" bench/*.py
