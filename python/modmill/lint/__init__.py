"""Checks the kernel source for what Vitis HLS would refuse or quietly slow down; see docs/kernel-rules.md."""
