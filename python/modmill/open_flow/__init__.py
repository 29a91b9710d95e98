"""The open flow: a kernel's C++ as Verilog, simulated by CXXRTL and synthesized by Yosys."""
