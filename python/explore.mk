# `make measurements` regenerates the manual's figures. docs/measurements.md lists the PARTS; empty is all.
PARTS ?=

.PHONY: measurements
measurements: program .venv/test.installed .venv/explore.installed
	"$(BIN)/python" -m modmill.measurements $(PARTS)
