# Both targets first install PoCL if the machine has no OpenCL device.

.PHONY: run test device

run: device
	cargo run --quiet --locked -- run tests/cl --junit target/junit.xml
	@echo "The JUnit report is target/junit.xml."

# The tests that crash and hang on purpose need PoCL, whatever other devices there are.
test: device
	@scripts/ensure-device pocl
	cargo test --workspace --locked

device:
	cargo build --locked
	@scripts/ensure-device
