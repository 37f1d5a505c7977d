# Both targets install PoCL if the machine has no OpenCL device.

KERNLIT := $(or $(CARGO_TARGET_DIR),target)/debug/kernlit

.PHONY: run test

run:
	cargo build --locked
	@scripts/ensure-device "$(KERNLIT)"
	"$(KERNLIT)" run tests/cl --junit target/junit.xml

# The tests that crash and hang on purpose need PoCL, whatever other devices there are.
test:
	cargo test --workspace --locked --no-run
	@scripts/ensure-device "$(KERNLIT)" "Portable Computing Language"
	cargo test --workspace --locked
