"""RSA on AMD/Xilinx FPGAs: the kernel catalogue, the open flow and the source checks."""
