# Targets round the device xrt.
