"""Clocked C++ to Verilog. One call of step() is one clock; nothing is scheduled.

llvm, source    read clang's IR and its debug information
interpreter     runs a function on symbols, with `memory` for its variables and `logic` for their values
modules         finds registers, ports and instances
usage           drops what no output depends on
verilog         writes the result
"""

from modmill.translator.llvm import TranslationError
from modmill.translator.modules import Design

__all__ = ["Design", "TranslationError"]
