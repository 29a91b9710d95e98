# The stages of `modmill-hls build` as make targets: make xclbin KERNEL=batch BOARD=u250 BITS=2048
KERNEL ?= batch
BOARD ?= u250
BITS ?= 2048
TARGET ?= hw

# Values reach the shell as variables, unexpanded, so that a path stays a path. OPTIONS alone is shell text.
unexport KERNEL BOARD BITS TARGET OPTIONS
export VENDOR_KERNEL := $(value KERNEL)
export VENDOR_BOARD := $(value BOARD)
export VENDOR_BITS := $(value BITS)
export VENDOR_TARGET := $(value TARGET)

VENDOR_STAGES := csim csynth cosim xo xclbin route bitstream
.PHONY: $(VENDOR_STAGES) make-cases

$(VENDOR_STAGES): .venv/installed
	"$(BIN)/modmill-hls" build "$$VENDOR_KERNEL" --board "$$VENDOR_BOARD" --bits "$$VENDOR_BITS" \
	  --target "$$VENDOR_TARGET" --stage $@ $(value OPTIONS)

csim cosim: make-cases

make-cases: configure-tests
	$(BUILD) build -j $(JOBS) --target make_cases
