"""The virtual card: an xclbin whose bitstream is native code, for host/card/virtual to load under XRT."""
